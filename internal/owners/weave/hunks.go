package weave

import "slices"

// A hunkFinder finds the lines that a step changed together with a given one. Half of a hunk may be half of a block.
type hunkFinder struct {
	all    []*line
	byStep map[int]map[*line]*[]*line
}

func (w *Weave) hunkFinder() hunkFinder { return hunkFinder{w.lines, map[int]map[*line]*[]*line{}} }

// find returns the hunk of a step that holds a line, or nil.
func (f hunkFinder) find(step *Step, l *line) *[]*line {
	if f.byStep[step.index] == nil {
		f.byStep[step.index] = f.hunksOf(step.index)
	}
	return f.byStep[step.index][l]
}

// take is find, but returns each hunk once, so that a search ends.
func (f hunkFinder) take(step *Step, l *line) (hunk []*line) {
	if found := f.find(step, l); found != nil {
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
		if isLineForLine(removed, added, index) {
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

// isLineForLine reports whether each line that a step added takes the place of one removed line, and so can stand
// alone. A line that only came back may belong to another block of the same length, unless the two are linked.
func isLineForLine(removed, added []*line, index int) bool {
	if len(removed) != len(added) {
		return false
	}
	for i, l := range added {
		joinsSeveral := l.shifted || len(l.replaced) > 1
		cameBack := l.toggles[0].step.index != index
		isLinked := slices.Contains(l.replaced, removed[i]) || slices.Contains(removed[i].replaced, l)
		isStranger := cameBack && !isLinked
		if joinsSeveral || isStranger {
			return false
		}
	}
	return true
}

// toggledBy reports whether a step added or removed a line.
func (l *line) toggledBy(step *Step) bool {
	return slices.ContainsFunc(l.toggles, func(t toggle) bool { return t.step.index == step.index })
}
