package branches

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// NoteLeaving remembers what has been swept up of each branch that leaves the disk.
// It must run while they are on disk: later, a swept change looks like a neighbour's equal one.
func NoteLeaving(ctx context.Context, w *workspace.Workspace, shift Shift) error {
	for _, branch := range shift.Before {
		if shift.After.OnDisk().Has(branch.Name) || !isAncestor(ctx, w, branch.Fork, branch.Tip) { // git may have pruned it
			continue
		}
		_, left, err := noteSweeps(ctx, w, branch)
		if err != nil {
			return err
		}
		entries, err := sweptEntries(ctx, w, branch)
		if err != nil {
			return err
		}
		for _, s := range entries {
			left.Swept = append(left.Swept, journal.SweptChange{Commit: s.commit.ID, Path: s.path})
		}
		if err := w.Journal.PutLeftBranch(left); err != nil {
			return err
		}
	}
	return nil
}

// leftSteps returns the swept changes to some paths that the upstream has gained since fork from branches now left.
func leftSteps(
	ctx context.Context, w *workspace.Workspace, paths []string, local []git.Commit, fork, upstream string,
) ([]step, error) {
	var swept []step
	for _, left := range w.Journal.LeftBranches() {
		isWanted := func(change journal.SweptChange) bool { return slices.Contains(paths, change.Path) }
		if w.Journal.Branches().Has(left.Name) || !slices.ContainsFunc(left.Swept, isWanted) {
			continue
		}
		merged, err := newlyMerged(ctx, w, left.Tip, fork, upstream, IsSaidToContain)
		if err != nil {
			return nil, err
		}
		steps, err := stepsOf(ctx, w, merged, paths)
		if err != nil {
			return nil, err
		}
		if err := placeSweeps(ctx, w, steps, left, local); err != nil {
			return nil, err
		}
		for _, s := range steps {
			isThis := func(change journal.SweptChange) bool { return change.Commit == s.commit.ID && change.Path == s.path }
			if slices.ContainsFunc(left.Swept, isThis) {
				swept = append(swept, s)
			}
		}
	}
	return swept, nil
}
