package overlaps

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// checkBranches refuses to hand over lines that their writer has committed to its branch. They would stay there,
// so the winner's commit would conflict with the branch, and its discard would undo a part of it.
func (d Decision) checkBranches(
	ctx context.Context, w *workspace.Workspace, path string, rulings []weave.Ruling,
) error {
	for _, branch := range w.Journal.Branches() {
		isItsWriters := func(side weave.Side) bool { return side.Writer == branch.Writer }
		losing := lists.Filter(rulings, func(r weave.Ruling) bool {
			return slices.ContainsFunc(r.Yielding, isItsWriters)
		})
		if branch.Writer == d.Winner || len(losing) == 0 || !branch.Touches(path) {
			continue
		}
		open, err := overlapsBeyond(ctx, w, branch, path)
		if err != nil {
			return err
		}
		for _, ruling := range losing {
			here := Place{path, ruling.First, max(ruling.First, ruling.Last)}
			isUncommitted := func(o weave.Overlap) bool { return here.covers(o) && o.VersionOf(branch.Writer) != nil }
			if !slices.ContainsFunc(open, isUncommitted) {
				return refuseCommitted(w, branch, path, ruling.Overlap)
			}
		}
	}
	return nil
}

// AreAllStacked reports whether writers have changed the same lines of a file, but only by building on a stack.
func AreAllStacked(ctx context.Context, file *attribution.File) (bool, error) {
	found, err := ignoringBranches(ctx, file)
	if err != nil || len(found.Overlaps) == 0 {
		return false, err
	}
	left, err := withoutStacked(ctx, file.Workspace(), file.Path, found.Overlaps)
	return len(left) == 0, err
}

// withoutStacked leaves out the overlaps that the last writer does not have, as the earlier lines are in its stack.
func withoutStacked(
	ctx context.Context, w *workspace.Workspace, path string, all []weave.Overlap,
) (left []weave.Overlap, err error) {
	beyond := map[string][]weave.Overlap{} // by the branch on top
	for _, overlap := range all {
		stack := w.Journal.StackOf(overlap.OnDisk().Writer)
		if len(stack) < 2 || !stack[:len(stack)-1].Touches(path) {
			left = append(left, overlap)
			continue
		}
		top := stack[len(stack)-1]
		if _, known := beyond[top.Name]; !known {
			if beyond[top.Name], err = overlapsBeyond(ctx, w, top, path); err != nil {
				return nil, err
			}
		}
		here := Place{path, overlap.First, max(overlap.First, overlap.Last)}
		if slices.ContainsFunc(beyond[top.Name], here.covers) {
			left = append(left, overlap)
		}
	}
	return left, nil
}

// overlapsBeyond returns the overlaps that a file still has if a branch's changes count as committed.
func overlapsBeyond(
	ctx context.Context, w *workspace.Workspace, branch journal.Branch, path string,
) ([]weave.Overlap, error) {
	head, err := w.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	view, err := branches.View(ctx, w, branch, head)
	if err != nil {
		return nil, err
	}
	blobs, err := w.Repo.BlobsAt(ctx, head, []string{path})
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(view, func(change git.Change) bool { return change.Path == path }); at >= 0 {
		blobs = map[string]git.Blob{path: view[at].New}
	}
	inspected, err := attribution.InspectAgainst(ctx, w, path, blobs[path])
	if err != nil {
		return nil, err
	}
	file, err := ignoringBranches(ctx, inspected)
	return file.Overlaps, err
}

func refuseCommitted(w *workspace.Workspace, branch journal.Branch, path string, overlap weave.Overlap) error {
	label := writer.Label(branch.Writer)
	return failure.New(failure.Conflict, "%s has committed its version of %s of %s to %s; nothing was changed",
		label, Lines(overlap.First, overlap.Last), w.Paths.Shown(path), branch.Name).About(path).
		Fix("to have %s commit the lines there as they are on disk: %s --give %s",
			label, rules.ResolveCommand(w, path, []weave.Overlap{overlap}), text.Quote(branch.Writer)).
		Fix("or wait until %s is merged and pulled, which ends the overlap", branch.Name)
}
