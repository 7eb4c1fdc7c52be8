package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
)

// Disputes is Overlaps for settling. Each covers all that one version must replace of another: in JSON and TOML
// a key, as a line may hold several, and otherwise the later writers' hunks whole.
func (w *Weave) Disputes() []Overlap {
	if byKey, parted := w.keyOverlaps(); parted {
		return byKey
	}
	return w.widened(w.Overlaps())
}

// A hunkFinder finds the lines that a step changed together with a given one. Half of a hunk may be half of a block.
type hunkFinder struct {
	all    []*line
	byStep map[int]map[*line]*[]*line
}

func (w *Weave) hunkFinder() hunkFinder { return hunkFinder{w.lines, map[int]map[*line]*[]*line{}} }

// take returns the hunk of a step that holds a line. It returns each hunk once, so that a search ends.
func (f hunkFinder) take(step *Step, l *line) (hunk []*line) {
	if f.byStep[step.index] == nil {
		f.byStep[step.index] = f.hunksOf(step.index)
	}
	if found := f.byStep[step.index][l]; found != nil {
		hunk, *found = *found, nil
	}
	return hunk
}

func (f hunkFinder) hunksOf(index int) map[*line]*[]*line {
	hunks := map[*line]*[]*line{}
	var removed, added []*line
	start, end := -1, 0
	finish := func() {
		groups := [][]*line{f.all[max(start, 0):end]} // with what has been put between its lines since
		if isLineForLine(removed, added) {
			groups = nil
			for i := range removed {
				groups = append(groups, []*line{removed[i], added[i]})
			}
		}
		for _, group := range groups {
			for _, l := range group {
				hunks[l] = &group
			}
		}
		removed, added, start, end = nil, nil, -1, 0
	}
	for at, l := range f.all {
		was, is := stateAfter(l.toggles, index-1), stateAfter(l.toggles, index)
		if index == 0 {
			was = l.inHead
		}
		switch {
		case was && is:
			finish()
			continue
		case was:
			removed = append(removed, l)
		case is:
			added = append(added, l)
		default:
			continue
		}
		if end = at + 1; start < 0 {
			start = at
		}
	}
	finish()
	return hunks
}

// isLineForLine reports whether each added line takes the place of one removed line, and so can stand alone.
func isLineForLine(removed, added []*line) bool {
	joinsSeveral := func(l *line) bool { return l.shifted || len(l.replaced) > 1 }
	return len(removed) == len(added) && !slices.ContainsFunc(added, joinsSeveral)
}

// toggledBy reports whether a step added or removed a line.
func (l *line) toggledBy(step *Step) bool {
	return slices.ContainsFunc(l.toggles, func(t toggle) bool { return t.step.index == step.index })
}

// widened extends overlaps over the hunks of their later steps, and over whatever else has happened within those.
// A version of the result is then a stretch of text as it really stood. Overlaps that one hunk joins become one.
func (w *Weave) widened(overlaps []Overlap) []Overlap {
	if len(overlaps) == 0 {
		return nil
	}
	search := widening{hunks: w.hunkFinder(), holder: map[*line]*lineGroup{}, pending: w.notUndone()}
	for _, overlap := range overlaps {
		group := &lineGroup{steps: overlap.Steps()}
		for _, l := range overlap.lines {
			search.holder[l] = group
		}
	}
	for _, overlap := range overlaps {
		search.spread(overlap)
	}
	var result []Overlap
	places, number := map[*lineGroup]int{}, 0
	for _, l := range w.lines {
		if group := search.holder[l]; group != nil {
			at, known := places[group.root()]
			if !known {
				at, places[group.root()] = len(result), len(result)
				result = append(result, Overlap{
					First: number + 1, Last: number, Sides: group.root().sides(), pending: search.pending,
				})
			}
			result[at].add(l, number)
		}
		if l.alive() {
			number++
		}
	}
	w.complete(result)
	return result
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

type widening struct {
	pending map[*line][]toggle
	hunks   hunkFinder
	holder  map[*line]*lineGroup
}

func (s widening) spread(overlap Overlap) {
	group, queue := s.holder[overlap.lines[0]].root(), slices.Clone(overlap.lines)
	reached := lineSet{}
	for _, l := range queue {
		reached.add(l)
		s.include(group, l, s.pending[l])
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, t := range s.pending[queue[0]] {
			if t.step.index < overlap.Sides[1].first() || t.step.Kind == journal.Pull {
				continue
			}
			for _, l := range s.hunks.take(t.step, queue[0]) {
				if !reached[l] && len(s.pending[l]) > 0 {
					reached[l], queue = true, append(queue, l)
					s.include(group, l, s.pending[l])
				}
			}
		}
	}
	for l := range reached {
		s.holder[l] = group
	}
}

// include adds a line's steps to a group, and merges in any other group that has the line.
func (s widening) include(group *lineGroup, l *line, pending []toggle) {
	if other := s.holder[l]; other != nil && other.root() != group {
		other = other.root()
		other.merged, group.steps = group, union(group.steps, other.steps)
	}
	for _, t := range pending {
		addsForm := l.cosmetic && t == l.toggles[0]
		if !t.restyled && !addsForm && !lines.IsBlank(l.text) && t.step.Kind != journal.Pull {
			group.steps = union(group.steps, []*Step{t.step})
		}
	}
}
