package branches

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Contains reports whether a commit has all of some changes, which were made to the commit fork.
// They count if it has changed the same lines again since.
func Contains(ctx context.Context, w *workspace.Workspace, commit, fork string, changes []git.Change) (bool, error) {
	blobs, err := w.Repo.BlobsAt(ctx, commit, git.ChangedPaths(changes))
	if err != nil {
		return false, err
	}
	for _, change := range changes {
		found, err := holds(ctx, w, blobs[change.Path], change)
		if err == nil && !found {
			found, err = onceHeld(ctx, w, fork+".."+commit, change)
		}
		if !found {
			return false, err
		}
	}
	return true, nil
}

func onceHeld(ctx context.Context, w *workspace.Workspace, span string, change git.Change) (bool, error) {
	const mostCommits = 30
	history, err := w.Repo.RecentChanges(ctx, span, change.Path, mostCommits)
	for _, earlier := range history[min(1, len(history)):] {
		if found, err := holds(ctx, w, earlier.New, change); found || err != nil {
			return found, err
		}
	}
	return false, err
}

// holds reports whether a version of a file has a change already, so that making it would alter nothing.
func holds(ctx context.Context, w *workspace.Workspace, version git.Blob, change git.Change) (bool, error) {
	if version == change.Old || version == change.New {
		return version == change.New, nil
	}
	merged, clean, err := Transplant(ctx, w, change, version)
	return clean && merged == version, err
}

// IsMerged reports whether a commit has a branch's work, by a merge, a squash or a rebase. A branch without any is not merged.
func IsMerged(ctx context.Context, w *workspace.Workspace, branch journal.Branch, commit string) (bool, error) {
	if len(branch.Changes) == 0 || commit == "" {
		return false, nil
	}
	if merged, err := w.Repo.IsAncestor(ctx, branch.Tip, commit); merged || err != nil {
		return merged, err
	}
	return Contains(ctx, w, commit, branch.Fork, branch.Changes)
}

// MayDrop reports whether a remote's branch may lose the commit old and its history, where the commit stays is kept.
// Every commit that is dropped must be the caller's own, or have its changes in what stays.
func MayDrop(ctx context.Context, w *workspace.Workspace, old, stays string) (bool, error) {
	dropped, err := w.Repo.Log(ctx, old, "^"+stays, "--")
	if err != nil {
		return false, err
	}
	copied, err := w.Repo.SamePatchIn(ctx, stays, old)
	if err != nil {
		return false, err
	}
	foreign := false
	for i, name := range w.Journal.WritersOf(dropped) {
		foreign = foreign || name != w.Writer && !slices.Contains(copied, dropped[i].ID)
	}
	if !foreign {
		return true, nil
	}
	fork, err := w.Repo.MergeBase(ctx, old, stays)
	if fork == "" {
		return false, err
	}
	changes, err := w.Repo.Diff(ctx, fork, old)
	if err != nil || len(changes) == 0 {
		return false, err
	}
	return Contains(ctx, w, stays, fork, changes)
}
