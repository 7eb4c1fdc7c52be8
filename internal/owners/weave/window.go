package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
)

// A window is the part of a chain to replay, and how HEAD lines up with it.
type window struct {
	steps   []*Step
	base    int          // the steps up to this one are settled, and replayed only for their lines' authors
	anchor  int          // HEAD is compared with the content after this step
	hunks   []lines.Hunk // how they differ, if exact
	flipped []string     // the moves that HEAD lacks, if exact
	exact   bool
	since   journal.Position // the steps before it are committed
}

// window starts at the last content that equals HEAD's and comes before step limit.
func (c *Chain) window(limit int) window {
	if renames := c.renames(); len(renames) > 0 {
		limit = min(limit, slices.Index(c.steps, renames[0]))
	}
	headAt := -1
	for i, step := range c.steps[:min(limit, len(c.steps))] {
		// A change of mode alone comes after HEAD, unless no step had HEAD's mode.
		if step.After == c.head || step.After.ID == c.head.ID && (headAt < 0 || c.steps[headAt].After != c.head) {
			headAt = i
		}
	}
	for _, anchor := range slices.Backward(c.anchors) {
		if anchor.Before.ID != c.head.ID {
			continue
		}
		at, first := -1, 0
		for i, step := range c.steps {
			if step.After == anchor.After && (step.Position() <= anchor.Position() || at < 0) {
				at = i
			}
		}
		for i, step := range c.steps[:max(at, 0)] {
			if step.Position() != 0 && step.Position() < anchor.CommittedBefore() {
				first = i
			}
		}
		if at > headAt || at >= 0 && at == headAt && c.steps[at].After != c.head {
			return window{steps: c.steps[first:], anchor: at - first, hunks: anchor.Hunks, flipped: anchor.Flipped, exact: true, since: anchor.CommittedBefore()}
		}
		break
	}
	if headAt < 0 {
		return window{steps: c.steps, anchor: len(c.steps) - 1}
	}
	if slices.ContainsFunc(c.steps[headAt+1:], func(s *Step) bool { return s.Kind == journal.Rewind }) {
		return window{steps: c.steps, base: headAt, anchor: headAt, exact: true} // it may have brought back another writer's line
	}
	found := window{steps: c.steps[headAt:], exact: true}
	for _, step := range c.steps[:headAt+1] {
		if step.Position() != 0 && step.Kind != journal.Adopt {
			found.since = step.Position() + 1
		}
	}
	return found
}

// KnowsHead reports whether the history ever held HEAD's content.
func (c *Chain) KnowsHead() bool { return c.window(len(c.steps)).exact }

// Sole returns the steps since HEAD if they all have one author, which needs no contents read.
func (c *Chain) Sole() ([]*Step, bool) {
	found := c.window(len(c.steps))
	if !found.exact || found.anchor != 0 || found.steps[0].After != c.head || len(found.hunks) > 0 {
		return nil, false
	}
	steps := found.steps[1:]
	for _, step := range steps {
		if len(step.appends) > 0 || step.From != "" || step.Likely != steps[0].Likely || !slices.Equal(step.Writers(), steps[0].Writers()) {
			return nil, false
		}
	}
	return steps, true
}
