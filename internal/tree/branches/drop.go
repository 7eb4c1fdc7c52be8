package branches

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/workspace"
)

// MayDrop reports whether a remote's branch may lose the commit old and its history, where the commit stays is kept.
// Every commit that is dropped must be the caller's own, have its changes in what stays, or have been left behind by an
// update of the caller's stacked branch.
func MayDrop(ctx context.Context, w *workspace.Workspace, old, stays string) (bool, error) {
	taken, _ := w.Journal.BranchOf(w.Writer)
	selection := []string{"--ignore-missing", old, "--not", stays}
	if stays == taken.Tip {
		selection = append(selection, taken.Replaced...)
	}
	dropped, err := w.Repo.Log(ctx, append(selection, "--")...)
	if err != nil {
		return false, err
	}
	copied, err := w.Repo.SamePatchIn(ctx, stays, old)
	if err != nil {
		return false, err
	}
	// A reviewer's amend keeps the trailer that names its writer, but not its committer.
	madeHere, err := w.Repo.CommittedHere(ctx, old, stays)
	if err != nil {
		return false, err
	}
	foreign := false
	for i, name := range w.Journal.WritersOf(dropped) {
		own := w.ActsFor(name) && slices.Contains(madeHere, dropped[i].ID)
		if !own && !slices.Contains(copied, dropped[i].ID) {
			foreign = true
		}
	}
	if !foreign {
		return true, nil
	}
	fork, err := w.Repo.MergeBase(ctx, old, stays)
	if fork == "" {
		return false, err
	}
	return Contains(ctx, w, stays, fork, old)
}
