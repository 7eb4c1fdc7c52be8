package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Disputes is Overlaps for settling. Each covers all that one version must replace of another: in JSON and TOML
// a key, as a line may hold several, and otherwise the later writers' hunks whole.
func (w *Weave) Disputes() []Overlap {
	if byKey, parted := w.keyOverlaps(); parted {
		return byKey
	}
	return w.widened(w.Overlaps())
}

// A dispute is an overlap while it is being widened.
type dispute struct {
	lineGroup
	lines    []*line
	from     int  // the index of the first step that keeping some side would take back
	absorbed bool // another dispute has taken it in
}

// A widening extends overlaps until each later hunk lies wholly inside one or wholly outside. To put back what an
// overlap held at some time then takes back whole hunks only, and so cannot leave half of a block.
type widening struct {
	*Weave
	pending  map[*line][]toggle
	hunks    hunkFinder
	holder   map[*line]*dispute
	isLive   map[*[]*line]bool // whether a hunk has a line with pending toggles
	versions versionFinder
	steps    []*Step // those whose hunks count, in order
}

// widened returns the overlaps as they are after a widening. Those that one hunk joins become one.
func (w *Weave) widened(overlaps []Overlap) []Overlap {
	if len(overlaps) == 0 {
		return nil
	}
	s := widening{
		Weave: w, pending: w.notUndone(), hunks: w.hunkFinder(),
		holder: map[*line]*dispute{}, isLive: map[*[]*line]bool{},
	}
	s.steps, s.versions = s.uncommittedSteps(), w.versionFinder(s.hunks, s.pending)
	disputes := make([]*dispute, len(overlaps))
	for i, overlap := range overlaps {
		disputes[i] = &dispute{lineGroup: lineGroup{steps: overlap.Steps()}, from: overlap.Sides[1].first()}
		for _, l := range overlap.lines {
			s.include(disputes[i], l)
		}
	}
	for _, d := range disputes {
		if !d.absorbed {
			s.spread(d)
		}
	}
	return s.asOverlaps()
}

// notUndone returns the uncommitted toggles of each line, less those that an undo has taken back.
// A line that its own writer has deleted by hand was still there for the writers in between.
func (w *Weave) notUndone() map[*line][]toggle {
	pending, superseded := map[*line][]toggle{}, map[**line]bool{}
	for _, l := range w.lines {
		counted := w.uncommitted(l, superseded)
		for _, t := range l.toggles {
			isAfterHead := t.step.index > w.window.anchor && l.marks == nil && !l.reunited
			if !isAfterHead && !slices.Contains(counted, t) {
				continue
			}
			if top := len(pending[l]) - 1; top >= 0 && t.step.undoes() {
				pending[l] = pending[l][:top]
			} else {
				pending[l] = append(pending[l], t)
			}
		}
	}
	return pending
}

// uncommittedSteps leaves out pulls, whose lines are nobody's to dispute.
func (s widening) uncommittedSteps() []*Step {
	isPending := map[int]bool{}
	for _, toggles := range s.pending {
		for _, t := range toggles {
			isPending[t.step.index] = true
		}
	}
	return lists.Filter(s.window.steps, func(step *Step) bool {
		isUncommitted := isPending[step.index] || s.isOpenOrUndo(step)
		return isUncommitted && step.Kind != journal.Pull
	})
}

func (w *Weave) isOpenOrUndo(step *Step) bool {
	isRecentUndo := step.undoes() && step.index > w.window.base
	return isRecentUndo || w.isOpen(step)
}

// spread widens a dispute. That may add an earlier side, and with it more steps that could be taken back.
func (s widening) spread(d *dispute) {
	for from := -1; from != d.from; {
		from = d.from
		later := lists.Filter(s.steps, func(step *Step) bool { return step.index >= from })
		seen := map[*[]*line]bool{}
		for at := 0; at < len(d.lines); at++ { // the list grows meanwhile
			for _, step := range later {
				if hunk := s.hunks.find(step, d.lines[at]); hunk != nil && !seen[hunk] {
					seen[hunk] = true
					s.include(d, lists.Filter(*hunk, s.isInPlay)...)
				}
			}
		}
		for _, side := range d.sides() {
			d.from = min(d.from, side.last()+1)
		}
	}
}

// isInPlay reports whether a ruling may change a line. It leaves alone a hunk that was committed or undone whole.
func (s widening) isInPlay(l *line) bool {
	if len(s.pending[l]) > 0 {
		return true
	}
	return l.marks == nil && slices.ContainsFunc(l.toggles, func(t toggle) bool {
		if t.step.undoes() || t.step.Kind == journal.Pull {
			return false
		}
		hunk := s.hunks.find(t.step, l)
		isBuiltOn := s.isOpen(t.step) && s.hasPending(hunk, t.step)
		return isBuiltOn || s.versions.isPending(t.step, l)
	})
}

// hasPending reports whether some line that a step changed in a hunk has pending toggles.
func (s widening) hasPending(hunk *[]*line, step *Step) bool {
	if _, known := s.isLive[hunk]; !known && hunk != nil {
		s.isLive[hunk] = slices.ContainsFunc(*hunk, func(l *line) bool {
			return len(s.pending[l]) > 0 && l.toggledBy(step)
		})
	}
	return s.isLive[hunk]
}

// include adds lines and their steps to a dispute, with any other dispute that has one of them.
func (s widening) include(d *dispute, group ...*line) {
	for _, l := range group {
		switch other := s.holder[l]; other {
		case d:
		case nil:
			s.holder[l], d.lines, d.steps = d, append(d.lines, l), union(d.steps, s.changersOf(l))
		default:
			for _, theirs := range other.lines {
				s.holder[theirs] = d
			}
			d.lines, d.steps = append(d.lines, other.lines...), union(d.steps, other.steps)
			d.from, other.absorbed = min(d.from, other.from), true
		}
	}
}

// changersOf lists the pending steps that changed what a line says.
func (s widening) changersOf(l *line) (steps []*Step) {
	for _, t := range s.pending[l] {
		addsForm := l.cosmetic && t == l.toggles[0]
		if !t.restyled && !addsForm && !lines.IsBlank(l.text) && t.step.Kind != journal.Pull {
			steps = append(steps, t.step)
		}
	}
	return steps
}

func (s widening) asOverlaps() (result []Overlap) {
	places, number := map[*dispute]int{}, 0
	for _, l := range s.lines {
		if d := s.holder[l]; d != nil {
			if _, known := places[d]; !known {
				places[d] = len(result)
				result = append(result, Overlap{First: number + 1, Last: number, Sides: d.sides(), pending: s.pending})
			}
			result[places[d]].add(l, number)
		}
		if l.alive() {
			number++
		}
	}
	s.complete(result)
	for _, overlap := range result {
		for i, side := range overlap.Sides {
			overlap.Sides[i].Lines = plainTexts(lists.Filter(overlap.lines, s.versions.of(overlap, side)))
		}
	}
	return result
}
