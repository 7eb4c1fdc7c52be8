package rules

import (
	"context"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Undoing returns the changes that only a stale index can explain: nobody was seen
// staging them, the disk does not have them, and they put back what a recent commit replaced.
func Undoing(ctx context.Context, w *workspace.Workspace, head string, changes []git.Change) ([]git.Change, error) {
	stagings := w.Journal.Stagings()
	var undoing []git.Change
	for _, change := range changes {
		if _, seen := stagings.Of(change); seen || head == "" || change.Unmerged || change.New.Mode == git.ModeSubmodule {
			continue
		}
		if onDisk, err := OnDisk(ctx, w, change); err != nil {
			return nil, err
		} else if onDisk {
			continue
		}
		recent, err := w.Repo.RecentChanges(ctx, head, change.Path, 10)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(recent, func(earlier git.Change) bool { return earlier.Old == change.New }) {
			if undoing = append(undoing, change); len(undoing) == 50 { // enough to refuse, and each costs a git call
				break
			}
		}
	}
	return WithoutUncommitted(ctx, w, head, undoing)
}

// WithoutUncommitted leaves out the changes that git reset --soft took back from later commits, which no hook sees staged.
func WithoutUncommitted(ctx context.Context, w *workspace.Workspace, head string, changes []git.Change) ([]git.Change, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	tip, _ := w.Repo.Resolve(ctx, "ORIG_HEAD")
	if tip == "" {
		return changes, nil
	}
	if behind, _ := w.Repo.IsAncestor(ctx, head, tip); !behind { // which an unborn branch is not
		return changes, nil
	}
	uncommitted, err := w.Repo.Diff(ctx, head, tip)
	return slices.DeleteFunc(changes, func(change git.Change) bool { return slices.Contains(uncommitted, change) }), err
}

// OnDisk reports whether the working tree has what a change stages.
func OnDisk(ctx context.Context, w *workspace.Workspace, change git.Change) (bool, error) {
	now, err := snapshot.Read(w.Repo.Abs(change.Path))
	if err != nil || now.ID == change.New.ID || now.Oversized() && change.New.Exists() {
		return true, nil //nolint:nilerr // what cannot be read is no ground for a refusal
	}
	if now.Exists() != change.New.Exists() || now.ID == change.Old.ID {
		return false, nil
	}
	staged, err := w.CheckedOut(ctx, change.Path, change.New)
	return staged.ID == now.ID, err
}

// Repairs returns the entries that set right an index which went stale after one of cotenant's own landings.
func Repairs(ctx context.Context, w *workspace.Workspace, staged []git.Change) ([]git.Change, error) {
	if len(staged) == 0 {
		return nil, nil
	}
	replaced := map[git.Change]bool{}
	for _, landing := range w.Journal.Landings() {
		for _, change := range landing.Changes {
			if time.Since(landing.Time) < 24*time.Hour {
				replaced[git.Change{Path: change.Path, New: change.Old}] = true
			}
		}
	}
	stagings := w.Journal.Stagings()
	var repairs []git.Change
	for _, change := range staged {
		if _, seen := stagings.Of(change); seen || change.Unmerged || !replaced[git.Change{Path: change.Path, New: change.New}] {
			continue
		}
		if onDisk, err := OnDisk(ctx, w, change); err != nil {
			return nil, err
		} else if !onDisk {
			repairs = append(repairs, git.Change{Path: change.Path, Old: change.New, New: change.Old})
		}
	}
	if len(repairs) > 0 {
		w.Console.Note("the index had gone stale and was repaired for %s", text.Some(w.Paths.AllTyped(git.ChangedPaths(repairs)), 5))
	}
	return repairs, nil
}
