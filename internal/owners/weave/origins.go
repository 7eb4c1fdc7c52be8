package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/system/lists"
)

// An Origin is where a line came from.
type Origin struct {
	Step *Step  // it is Unknown for a line that was there before the chain
	Text string // as it was written, before any formatter
	// Reformatted is set if a later step has given the line its present form.
	Reformatted bool
}

// Origins replays the whole chain, whatever has been committed, and returns the origin of each line of
// contents.Current.
func (c *Chain) Origins(contents Contents) []Origin {
	w := c.weave(window{steps: c.steps, anchor: -1}, contents)
	var origins []Origin
	for _, l := range lists.Filter(w.lines, (*line).alive) {
		reformatted := l.cosmetic
		for l.cosmetic {
			// Of several lines that were joined, the last one written decides.
			l = slices.MaxFunc(l.replaced, func(a, b *line) int {
				return a.toggles[0].step.index - b.toggles[0].step.index
			})
		}
		origins = append(origins, Origin{l.toggles[0].step, l.text, reformatted})
	}
	return origins
}
