package rules

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// OfferResolve adds the commands that settle the caller's overlaps in a file. contested are those that caused the
// refusal.
// The first command that changes anything is one that the caller may run without --take.
func OfferResolve(
	w *workspace.Workspace, problem *failure.Error, file *attribution.File, contested []weave.Overlap,
) *failure.Error {
	if file.Woven() == nil {
		return problem
	}
	overlaps := file.Woven().NextDisputes(w.Writer, contested)
	if len(overlaps) == 0 {
		return problem
	}
	first := overlaps[0]
	rival, ownOnDisk := first.RivalOf(w.Writer), first.OnDisk().Name() == w.Writer
	resolve := ResolveCommand(w, file.Path, overlaps)
	own, other, label := text.Quote(w.Writer), text.Quote(rival), writer.Label(rival)
	problem.Fix("see the versions side by side: %s", resolve)
	switch {
	case !w.Named():
		problem.Fix("to keep your version, as yours: %s --keep %s", resolve, own)
		return problem.Fix("to keep the version of %s, as theirs: %s --keep %s", label, resolve, other)
	case first.IsCorrected():
		problem.Fix("to accept the lines as they are on disk, as yours: %s --give %s", resolve, own)
		return problem.Fix("to leave them to the person: %s --give %s", resolve, other)
	}
	problem.Fix("to leave those lines to %s, as they are on disk: %s --give %s", label, resolve, other)
	if ownOnDisk {
		problem.Fix("to put back the version of %s: %s --keep %s", label, resolve, other)
	}
	return problem.Fix("to overrule %s, if the person tells you to: %s --keep %s --take", label, resolve, own)
}

// ContestedIn returns the overlaps for which the weave has refused, if any.
func ContestedIn(err error) []weave.Overlap {
	if contested := (*weave.Contested)(nil); errors.As(err, &contested) {
		return contested.Overlaps
	}
	return nil
}

// OfferStack puts first the way to build on the earlier lines of some overlaps, if their writer has a branch.
func OfferStack(w *workspace.Workspace, problem *failure.Error, path string, overlaps []weave.Overlap) *failure.Error {
	own := w.Journal.StackOf(w.Writer)
	for _, overlap := range overlaps {
		theirs, has := w.Journal.BranchOf(overlap.Sides[0].Writer)
		isAbove := len(own) > 0 && w.Journal.Branches().Stack(theirs).Has(own[len(own)-1].Name)
		if !has || own.Has(theirs.Name) || isAbove {
			continue
		}
		command := "cotenant branch NAME --from " + text.Quote(theirs.Name)
		if len(own) > 0 {
			command = "cotenant branch --update --from " + text.Quote(theirs.Name)
		}
		if !theirs.Touches(path) {
			return problem.Fix("once they are committed to %s, build on that: %s", theirs.Name, command)
		}
		problem.Fixes = slices.Insert(problem.Fixes, 0, "to build on "+theirs.Name+": "+command)
		break
	}
	return problem
}

// DescribeWait says what must happen before the caller can commit a file as it wrote it. err is the weave's refusal.
// A later change that is only likely its writer's may be the person's correction. It holds up the earlier writer, and
// the later one waits for that, so neither can go first until it is confirmed.
func DescribeWait(w *workspace.Workspace, path string, err error) string {
	for _, overlap := range ContestedIn(err) {
		for _, step := range overlap.After(overlap.Sides[0].Writer) {
			switch {
			case !step.Likely || step.Unsure || step.Writer == "":
			case step.Writer == w.Writer:
				return "if that change is yours, say so, and then have theirs committed first: " +
					w.Paths.Offer("adopt", path)
			default:
				return fmt.Sprintf("the change is only likely by %s, and may be the person's correction; "+
					"it stops holding this up once they have run: cotenant adopt %s",
					writer.Label(step.Writer), w.Paths.Arguments(path))
			}
		}
	}
	return "have theirs committed first"
}

// ResolveCommand returns the command that shows some overlaps of a file. With --keep or --give after it, it settles
// them.
func ResolveCommand(w *workspace.Workspace, path string, overlaps []weave.Overlap) string {
	const mostPlaces = 20
	var places []string
	for _, overlap := range overlaps[:min(len(overlaps), mostPlaces)] {
		place := fmt.Sprintf("%s:%d", path, overlap.First)
		if disk.Exists(w.Repo.Abs(place)) { // that would name another file
			place += fmt.Sprint("-", overlap.First)
		}
		places = append(places, place)
	}
	if len(overlaps) > mostPlaces {
		places = []string{fmt.Sprintf("%s:%d-%d", path, overlaps[0].First, overlaps[len(overlaps)-1].First)}
	}
	return w.Paths.Offer("resolve", slices.Compact(places)...)
}
