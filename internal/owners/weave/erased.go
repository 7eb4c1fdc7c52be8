package weave

import (
	"slices"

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
