package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Erased lists the overlaps that leave no trace on disk, as a later writer has put back what HEAD has there.
func (w *Weave) Erased() []Overlap {
	cameAndWent := func(l *line) bool {
		return l.alive() == l.inHead && len(l.toggles) > 1 && w.isOpen(l.last().step)
	}
	if !slices.ContainsFunc(w.lines, cameAndWent) { // this spares most files the search for overlaps
		return nil
	}
	shows := func(l *line) bool { return l.alive() != l.inHead }
	return lists.Filter(w.Overlaps(), func(o Overlap) bool { return !slices.ContainsFunc(o.lines, shows) })
}

// ErasedWriters names the writers whose uncommitted work an erasure has taken off the disk.
// It is for a file that is as in HEAD, where all work but the last writer's is such.
func (w *Weave) ErasedWriters() (names []string) {
	if !w.endsInErasure() {
		return nil
	}
	standing := w.standingSteps(func(*Step) bool { return false })
	for i, step := range standing {
		isOthers := func(later *Step) bool { return later.owner() != step.owner() }
		if step.owner() != "" && slices.ContainsFunc(standing[i:], isOthers) {
			names = append(names, step.owner())
		}
	}
	return lists.Distinct(names)
}

func (w *Weave) endsInErasure() bool { return w.window.steps[len(w.window.steps)-1].Erases }

// LastStep returns the step that came last here. In an erased overlap it is the one that erased.
func (o Overlap) LastStep() *Step {
	return slices.MaxFunc(o.Steps(), func(a, b *Step) int { return a.index - b.index })
}

// Unerased returns the file with the lines of some erased overlaps back, and names their writers.
func (w *Weave) Unerased(erased []Overlap) (file snapshot.File, writers []string, err error) {
	rulings := make([]Ruling, len(erased))
	for i, o := range erased {
		others := lists.Filter(o.Sides, func(side Side) bool { return side.Writer != o.LastStep().owner() })
		latest := slices.MaxFunc(others, func(a, b Side) int { return a.last() - b.last() })
		rulings[i], writers = Ruling{Overlap: o, Version: &latest}, append(writers, latest.Writer)
	}
	file, err = w.Ruled(rulings)
	return file, lists.Distinct(writers), err
}
