package rules

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Undoing returns the changes that only a stale index can explain: nobody was seen
// staging them, the disk does not have them, and they put back what a recent commit replaced.
// The last is enough for those that came with the whole of another commit's tree.
func Undoing(ctx context.Context, w *workspace.Workspace, head string, changes []git.Change) ([]git.Change, error) {
	stagings := w.Journal.Stagings()
	var suspects []git.Change
	for _, change := range changes {
		staging, seen := stagings.Of(change)
		onPurpose := seen && staging.How != journal.FromTree
		if onPurpose || head == "" || change.Unmerged || change.New.Mode == git.ModeSubmodule {
			continue
		}
		if onDisk, err := OnDisk(ctx, w, change); err != nil {
			return nil, err
		} else if seen || !onDisk {
			suspects = append(suspects, change)
		}
	}
	recent, err := w.Repo.RecentChangesTo(ctx, head, git.ChangedPaths(suspects), 10)
	if err != nil {
		return nil, err
	}
	undoing := slices.DeleteFunc(suspects, func(change git.Change) bool {
		return !slices.ContainsFunc(recent[change.Path], func(earlier git.Change) bool {
			return earlier.Old == change.New
		})
	})
	return withoutTakenBack(ctx, w, head, undoing)
}

// takenBack returns the changes that git reset --soft took back from later commits. No hook sees those staged.
func takenBack(ctx context.Context, w *workspace.Workspace, head string) ([]git.Change, error) {
	tip, _ := w.Repo.Resolve(ctx, "ORIG_HEAD")
	if tip == "" || head == "" {
		return nil, nil
	}
	if behind, _ := w.Repo.IsAncestor(ctx, head, tip); !behind {
		return nil, nil
	}
	return w.Repo.Diff(ctx, head, tip)
}

func withoutTakenBack(
	ctx context.Context, w *workspace.Workspace, head string, changes []git.Change,
) ([]git.Change, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	committed, err := takenBack(ctx, w, head)
	return slices.DeleteFunc(changes, func(change git.Change) bool { return slices.Contains(committed, change) }), err
}

// OnDisk reports whether the working tree has what a change stages.
func OnDisk(ctx context.Context, w *workspace.Workspace, change git.Change) (bool, error) {
	now, err := snapshot.Read(w.Repo.Named(change.Path))
	tooLargeToCompare := now.Oversized() && change.New.Exists()
	if err != nil || now.ID == change.New.ID || tooLargeToCompare {
		return true, nil //nolint:nilerr // what cannot be read is no ground for a refusal
	}
	if now.Exists() != change.New.Exists() || now.ID == change.Old.ID {
		return false, nil
	}
	staged, err := w.CheckedOut(ctx, change.Path, change.New)
	return staged.ID == now.ID, err
}

// StillFresh is the one rule that Commit's caller must apply again when the branch is about to move,
// as an index can go stale after the pre-commit hook.
func StillFresh(ctx context.Context, w *workspace.Workspace, parent string, changes []git.Change) error {
	p := pending{w, Proposal{Parent: parent, Changes: changes, Stagings: w.Journal.Stagings()}}
	return withOutcome(p.checkUndoing(ctx), nothingCommitted)
}

// unseen returns the changes that nobody was seen staging, which is how a stale index shows.
func (p pending) unseen() []git.Change {
	// With no hook to see it, a forecast cannot tell what the command has staged so far.
	cannotTell := p.Forecast != nil && p.Unwatched
	if cannotTell || p.merging() { // a merge stages by itself
		return nil
	}
	return lists.Filter(p.Changes, func(change git.Change) bool { _, seen := p.Stagings.Of(change); return !seen })
}

// checkUndoing refuses an index that would take back what newer commits did.
func (p pending) checkUndoing(ctx context.Context) error {
	unseen := p.unseen()
	if p.Unwatched { // git rm --cached cannot be told from a stale index then
		unseen = lists.Filter(unseen, func(change git.Change) bool { return change.New.Exists() })
	}
	fromTree := lists.Filter(p.Changes, func(change git.Change) bool {
		staging, seen := p.Stagings.Of(change)
		return seen && staging.How == journal.FromTree && !p.merging()
	})
	if len(unseen)+len(fromTree) == 0 {
		return nil
	}
	undoing, err := Undoing(ctx, p.w, p.Parent, slices.Concat(unseen, fromTree))
	if err != nil || len(undoing) == 0 {
		return err
	}
	paths := git.ChangedPaths(undoing)
	problem := "the index is stale: this commit would undo newer commits' changes, " +
		"or delete files that are still on disk"
	if slices.Contains(fromTree, undoing[0]) {
		problem = "this commit would undo newer commits' changes to files that came with an older tree, " +
			"and that nobody named"
	}
	return refuse("%s", problem).About(paths...).
		Show(text.List(p.w.Paths.AllTyped(paths))).
		Fix("bring the index up to date, then commit again: %s", p.unstaging(paths)).
		Fix("if they are meant to go back, name them: %s", p.w.Paths.Offer("commit -m MESSAGE", paths...))
}

// checkDeletions refuses an index that has lost files which are still on disk.
func (p pending) checkDeletions(ctx context.Context) error {
	deleted, err := withoutTakenBack(ctx, p.w, p.Parent, lists.Filter(p.unseen(), func(change git.Change) bool {
		file := p.w.Repo.Abs(change.Path)
		return !change.New.Exists() && !change.Unmerged && disk.Exists(file) && !disk.IsDir(file)
	}))
	if err != nil || len(deleted) == 0 {
		return err
	}
	if p.Unwatched { // they may have been named, so only a vanished index is refused
		if left, err := p.w.Repo.IndexBlobs(ctx); err != nil || len(left) >= len(deleted) {
			return err
		}
	}
	paths := git.ChangedPaths(deleted)
	return refuse("this commit would delete %s that nobody named and that are still on disk",
		text.Count(len(paths), "file")).
		About(paths...).Show(text.List(p.w.Paths.AllTyped(paths))).
		Fix("put them back in the index: git reset -q").
		Fix("to stop tracking one, do that and then: git rm --cached FILE")
}

// unstaging is the command that unstages paths. A long list goes into a file,
// because a bare git reset would unstage others' files too, and end a merge.
func (p pending) unstaging(paths []string) string {
	if len(paths) > 20 && p.Forecast == nil {
		const literal = ":(top,literal)"
		list := filepath.Join(p.w.StateDir, "unstage-"+record.Name(p.w.Writer))
		if disk.Publish(list, []byte(literal+strings.Join(paths, "\x00"+literal))) == nil {
			return "git reset -q --pathspec-file-nul --pathspec-from-file " + text.Quote(list)
		}
	}
	return "git reset -q " + p.w.Paths.Pathspecs(paths...)
}
