package overlaps

import (
	"slices"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Decision says whose some overlapping lines become.
type Decision struct {
	Winner string
	Keep   bool // they get the winner's version; otherwise they stay as on disk
	Take   bool // an agent may overrule active writers
}

// Writers lists who has a side in some files' overlaps. The unknown side counts as the person's.
func Writers(files []File) []string {
	var names []string
	for _, file := range files {
		for _, overlap := range file.Overlaps {
			for _, side := range overlap.Sides {
				names = append(names, side.Name())
			}
		}
	}
	return lists.Distinct(names)
}

// Narrow leaves out the overlaps that are other writers' business: those in which the winner has no side, and then
// those in which a named caller has none. Either step is skipped if it would leave nothing.
func (d Decision) Narrow(w *workspace.Workspace, files []File) ([]File, error) {
	switch winners := withSideOf(files, d.Winner); {
	case len(winners) > 0:
		files = winners
	case d.Keep:
		return nil, failure.New(failure.General, "%s has no version of those lines, only %s; nothing was changed",
			writer.Label(d.Winner), writer.Labels(Writers(files))).
			Fix("see them side by side: %s", w.Paths.Offer("resolve", pathsOf(files)...))
	}
	if own := withSideOf(files, w.Writer); w.Named() && len(own) > 0 {
		return own, nil
	}
	return files, nil
}

func withSideOf(files []File, name string) (found []File) {
	for _, file := range files {
		file.Overlaps = lists.Filter(file.Overlaps, func(o weave.Overlap) bool { return o.VersionOf(name) != nil })
		if len(file.Overlaps) > 0 {
			found = append(found, file)
		}
	}
	return found
}

func pathsOf(files []File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// rule applies the decision to each of a file's overlaps, or refuses if the caller may not.
func (d Decision) rule(w *workspace.Workspace, file File) ([]weave.Ruling, error) {
	var rulings []weave.Ruling
	for _, overlap := range file.Overlaps {
		ruling := weave.Ruling{Overlap: overlap, Yielding: overlap.Sides}
		if d.Keep {
			ruling.Version = overlap.VersionOf(d.Winner)
		}
		guarded := d.guardedSides(w, ruling)
		if overruled := d.overruled(w, ruling, guarded); len(overruled) > 0 {
			return nil, d.refuse(w, file, overlap, overruled)
		}
		ruling.Yielding = lists.Filter(overlap.Sides, func(side weave.Side) bool {
			return !slices.ContainsFunc(guarded, func(other weave.Side) bool { return other.Writer == side.Writer })
		})
		rulings = append(rulings, ruling)
	}
	return rulings, nil
}

// guardedSides lists the losing sides that are not the caller's to decide on: an active writer's, and the person's.
func (d Decision) guardedSides(w *workspace.Workspace, ruling weave.Ruling) []weave.Side {
	if !w.Named() || d.Take {
		return nil
	}
	// The person has picked the winner by editing the lines. Any of their writers may accept that.
	if len(ruling.Undone()) == 0 && ruling.IsCorrected() && hasOwnSide(w, ruling.Overlap) {
		return nil
	}
	return lists.Filter(ruling.Sides, func(side weave.Side) bool {
		isPresent := side.Name() == writer.Person || w.IsActive(side.Writer)
		return isPresent && side.Name() != d.Winner && !w.ActsFor(side.Name())
	})
}

func hasOwnSide(w *workspace.Workspace, overlap weave.Overlap) bool {
	return slices.ContainsFunc(overlap.Sides, func(side weave.Side) bool { return w.ActsFor(side.Name()) })
}

// overruled returns the guarded sides that stand in the way. A caller who only yields its own side leaves them be.
func (d Decision) overruled(w *workspace.Workspace, ruling weave.Ruling, guarded []weave.Side) []weave.Side {
	if w.ActsFor(d.Winner) || !hasOwnSide(w, ruling.Overlap) {
		return guarded
	}
	return lists.Filter(guarded, func(side weave.Side) bool {
		return slices.ContainsFunc(side.Steps, func(step *weave.Step) bool {
			return slices.Contains(ruling.Undone(), step)
		})
	})
}

func (d Decision) refuse(w *workspace.Workspace, file File, overlap weave.Overlap, overruled []weave.Side) error {
	var names []string
	for _, side := range overruled {
		names = append(names, side.Name())
	}
	who := writer.Labels(lists.Distinct(names))
	if !slices.Contains(names, writer.Person) {
		who = writer.StillActive(names...)
	}
	problem := failure.New(failure.Refused, "that would overrule %s, at %s of %s; nothing was changed",
		who, Lines(overlap.First, overlap.Last), w.Paths.Shown(file.Path)).About(file.Path)
	if hasOwnSide(w, overlap) {
		problem.Fix("to yield your own side, and leave the lines as they are: %s --give %s",
			rules.ResolveCommand(w, file.Path, []weave.Overlap{overlap}), text.Quote(overlap.RivalOf(w.Writer)))
	}
	return problem.Fix("the person can run the same command; if they have told you to, repeat it with --take")
}
