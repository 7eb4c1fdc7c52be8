package undo

import (
	"context"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
)

// checkBranch refuses a discard in files where the caller's branch conflicts with head. The lines that are committed to
// the branch would pass for uncommitted there.
func (b *batch) checkBranch(ctx context.Context, head string, files []*attribution.File, take bool) error {
	w := b.w
	affected := lists.Filter(files, func(file *attribution.File) bool { return take || file.ChangedBy(w.Writer, true) })
	conflicts, err := branches.Viewless(ctx, w, head, attribution.Paths(affected))
	if err != nil || len(conflicts) == 0 {
		return err
	}
	branch, _ := w.Journal.BranchOf(w.Writer)
	shown := text.Some(w.Paths.AllTyped(conflicts), 5)
	if take {
		b.gap("%s: the lines that are committed to %s leave the disk too, as it conflicts with HEAD",
			shown, branch.Name)
		return nil
	}
	return failure.New(failure.Conflict,
		"%s conflicts with HEAD in %s, so its committed lines would go too; nothing was discarded", branch.Name, shown).
		About(conflicts...).
		Fix("settle that conflict first: cotenant branch --update").
		Fix("or take your uncommitted lines out by editing the file").
		Fix("or go back to HEAD, after a snapshot: cotenant discard --take %s", w.Paths.Arguments(conflicts...))
}
