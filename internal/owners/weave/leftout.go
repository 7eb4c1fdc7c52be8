package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
)

// findOpen looks up the steps that an anchor's commit left out. A name counts the returns to its content, and one that
// is journalled late shifts it. So names decide only for the steps that no position or gap has found.
func (w *window) findOpen(anchor journal.Event) {
	if len(anchor.Open) == 0 {
		return
	}
	names := namesOf(w.steps[:w.anchor+1])
	w.open = make([]bool, len(names))
	unfound := map[string]int{} // by content, how many of the listed steps that led to it
	for _, name := range anchor.Open {
		unfound[journal.ContentIn(name)]++
	}
	for at, name := range names {
		content := journal.ContentIn(name)
		if at > 0 && unfound[content] > 0 && slices.Contains(anchor.OpenSeqs, w.steps[at].madeAt()) {
			w.open[at] = true
			unfound[content]--
		}
	}
	isNamed := func(at int) bool { return slices.Contains(anchor.Open, names[at]) }
	for _, gap := range anchor.OpenGaps {
		if first, last := w.findGap(gap, isNamed); first > 0 {
			for at := first; at <= last; at++ {
				w.open[at] = true
			}
			unfound[journal.ContentIn(names[last])]--
		}
	}
	for _, name := range anchor.Open {
		switch at := slices.Index(names, name); {
		case unfound[journal.ContentIn(name)] <= 0:
		case at > 0:
			w.open[at] = true
		default:
			w.lacksSteps = true
		}
	}
}

// findGap returns the first and last of the steps that now stand for a gap, or zeros. Later events may have cut it into
// several. If the file made the same change twice, the gap is the one that the anchor names, or else the later one.
func (w *window) findGap(gap journal.OpenGap, isNamed func(at int) bool) (first, last int) {
	end := 0 // the nearest step from here on that leads to the gap's end, with none between that is found already
	for at := w.anchor; at > 0; at-- {
		if w.open[at] {
			end = 0
		} else if w.steps[at].After == gap.After {
			end = at
		}
		if end == 0 || w.steps[at-1].After != gap.Before {
			continue
		}
		if isNamed(end) {
			return at, end
		} else if first == 0 {
			first, last = at, end
		}
	}
	return first, last
}
