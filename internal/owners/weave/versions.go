package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/system/lists"
)

// A versionFinder tells which lines of a dispute each side's version has. They are those of the content that was
// stored after the side's last step, with what has been committed since, and without hunks that were undone whole.
type versionFinder struct {
	*Weave
	hunks   hunkFinder
	pending map[*line][]toggle
	isVoid  map[*[]*line]bool // whether a hunk was undone whole
	isOwed  map[*[]*line]bool // whether some of a hunk is uncommitted
}

func (w *Weave) versionFinder(hunks hunkFinder, pending map[*line][]toggle) versionFinder {
	return versionFinder{w, hunks, pending, map[*[]*line]bool{}, map[*[]*line]bool{}}
}

// of returns the test for one side. The latest side's version is the disk.
func (f versionFinder) of(o Overlap, side Side) func(*line) bool {
	at := side.last()
	if at == o.OnDisk().last() {
		return (*line).alive
	}
	return func(l *line) bool {
		committedSince := lists.Filter(l.toggles, func(t toggle) bool {
			return t.step.index > at && !f.isOpenOrUndo(t.step) && !f.isPending(t.step, l)
		})
		if len(committedSince)%2 == 1 { // two toggles cancel out
			return o.holds(l, at)
		}
		return f.stateAt(l, at)
	}
}

// isPending reports whether any of a step's hunk at a line is uncommitted. All of the hunk then counts so.
func (f versionFinder) isPending(step *Step, l *line) bool {
	isUncommitted := func(l *line) bool {
		return slices.ContainsFunc(f.pending[l], func(t toggle) bool { return t.step.index == step.index })
	}
	hunk := f.hunks.find(step, l)
	if _, known := f.isOwed[hunk]; !known && hunk != nil {
		f.isOwed[hunk] = slices.ContainsFunc(*hunk, isUncommitted)
	}
	return f.isOwed[hunk]
}

// stateAt reports whether a line was there after a step, had the hunks that were undone whole never been made.
func (f versionFinder) stateAt(l *line, at int) bool {
	for _, pair := range slices.Backward(f.undoneToggles(l)) { // an outer pair comes after those within it
		stoodThen := pair.made.step.index <= at && at < pair.undo.index
		if stoodThen && f.isUndoneWhole(pair.made.step, l) {
			return !pair.made.alive
		}
	}
	return stateAfter(l.toggles, at)
}

// isUndoneWhole reports whether all of a step's hunk at a line has been undone.
// Where lines repeat, an undo may seem to take back half of one hunk and half of another.
func (f versionFinder) isUndoneWhole(step *Step, l *line) bool {
	stands := func(l *line) bool {
		isOfStep := func(pair undoneToggle) bool { return pair.made.step.index == step.index }
		return l.toggledBy(step) && !slices.ContainsFunc(f.undoneToggles(l), isOfStep)
	}
	hunk := f.hunks.find(step, l)
	if _, known := f.isVoid[hunk]; !known && hunk != nil {
		f.isVoid[hunk] = !slices.ContainsFunc(*hunk, stands)
	}
	return f.isVoid[hunk]
}

// An undoneToggle is an uncommitted toggle, with the step that took it back.
type undoneToggle struct {
	made toggle
	undo *Step
}

func (w *Weave) undoneToggles(l *line) (pairs []undoneToggle) {
	var standing []toggle
	for _, t := range l.toggles {
		top := len(standing) - 1
		if top >= 0 && t.step.undoes() && w.isOpenOrUndo(standing[top].step) {
			pairs, standing = append(pairs, undoneToggle{standing[top], t.step}), standing[:top]
		} else {
			standing = append(standing, t)
		}
	}
	return pairs
}
