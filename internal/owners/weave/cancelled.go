package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// Steps that cancel out, as when a function is added and deleted again, drop out of the window once a neighbour
// commits. Yet that commit took none of them, and a rewind to a turn between them must bring the function back.

// withCancelled extends a window back to the first step to undo, if that and the next ones cancelled earlier work.
// It also returns the index up to which all other steps are settled.
func (c *Chain) withCancelled(found window, first int, pastHeads []snapshot.File, selected selection) (window, int) {
	start := len(c.steps) - len(found.steps)
	settled := start + found.base
	if first > settled || !found.isRecorded(c.head) || !c.onlyOthersCommitted(c.steps[first], pastHeads) {
		return found, found.base
	}
	last := -1
	for at := first; at <= settled && selected(c.steps[at]); at++ {
		heldIt := func(step *Step) bool { return step.After == c.steps[at].After }
		if slices.ContainsFunc(c.steps[:first], heldIt) {
			last = at
		}
	}
	if last < 0 {
		return found, found.base
	}
	from := min(start, first-1)
	wider := found
	wider.steps, wider.base, wider.anchor = c.steps[from:], first-1-from, found.anchor+start-from
	wider.open = make([]bool, wider.anchor+1)
	for i := range wider.open {
		at := from + i
		cancels := first <= at && at <= last
		wider.open[i] = cancels || at > settled && found.isOpen(at-start)
	}
	return wider, settled - from
}

// onlyOthersCommitted reports whether HEAD has left each of its past contents by another writer's partial commit.
func (c *Chain) onlyOthersCommitted(step *Step, pastHeads []snapshot.File) bool {
	isOthersPart := func(head snapshot.Version) bool {
		anchor := lastAnchor(c.anchors, head)
		return anchor.Kind == journal.Anchor && anchor.Writer != step.Writer
	}
	madeSince := pastHeads[:len(pastHeads)-1]
	return isOthersPart(c.head) &&
		!slices.ContainsFunc(madeSince, func(head snapshot.File) bool { return !isOthersPart(head.Version) })
}
