package weave

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// farthestSlide bounds the search in a long run of equal lines.
const farthestSlide = 100

// slide picks the place of each pure insertion or deletion where equal lines allow several.
// A diff may well give a new function the closing brace of the one above it.
// A hunk stays within its span, if an edit tool gave any.
func (w *Weave) slide(step *Step, hunks, spans []lines.Hunk, places []int, old, next []string) []lines.Hunk {
	for i, h := range hunks {
		up, down := leeway(hunks, i, old, next)
		for _, span := range spans {
			if span.OldStart <= h.OldStart && h.OldStart <= span.OldEnd {
				up, down = max(up, span.OldStart-h.OldStart), min(down, span.OldEnd-h.OldEnd)
			}
		}
		var best []int
		for by := up; by <= down && up < down; by++ {
			moved := shifted(h, by)
			texts, start, end := blockOf(moved, old, next)
			cost := []int{
				min(len(next)-moved.NewEnd, moved.NewEnd-moved.NewStart, 1), // an append puts its block at the very end
				depth(texts[start:]) + depth(texts[end:]),
				cutsInParagraphs(texts, start, end),
				endsUnlikeParagraph(texts, end),
				w.blocksParted(places, moved.OldStart) + w.blocksParted(places, moved.OldEnd),
				leadingBlanks(texts[start:end]),
				trailingComments(texts[start:end]),
				w.intrusion(step, places, moved),
			}
			if best == nil || slices.Compare(cost, best) <= 0 {
				hunks[i], best = moved, cost
			}
		}
	}
	return hunks
}

func shifted(h lines.Hunk, by int) lines.Hunk {
	return lines.Hunk{
		OldStart: h.OldStart + by, OldEnd: h.OldEnd + by, NewStart: h.NewStart + by, NewEnd: h.NewEnd + by,
	}
}

// blockOf locates the lines that a hunk adds, or else those that it deletes.
func blockOf(h lines.Hunk, old, next []string) (texts []string, start, end int) {
	if h.NewStart == h.NewEnd {
		return old, h.OldStart, h.OldEnd
	}
	return next, h.NewStart, h.NewEnd
}

// leeway tells how far a hunk can slide without meeting its neighbours. up is not positive.
func leeway(hunks []lines.Hunk, i int, old, next []string) (up, down int) {
	h := hunks[i]
	if h.OldStart != h.OldEnd && h.NewStart != h.NewEnd {
		return 0, 0
	}
	floor, ceiling := 0, len(old)
	if i > 0 {
		floor = hunks[i-1].OldEnd + 1
	}
	if i+1 < len(hunks) {
		ceiling = hunks[i+1].OldStart - 1
	}
	texts, start, end := blockOf(h, old, next)
	for up > -farthestSlide && h.OldStart+up > floor && texts[start+up-1] == texts[end+up-1] {
		up--
	}
	for down < farthestSlide && h.OldEnd+down < ceiling && texts[start+down] == texts[end+down] {
		down++
	}
	return up, down
}

// blocksParted is 1 if a cut before a living line is between two that one uncommitted step wrote.
// Blank lines do not count.
// A block that is cut in two comes out in the wrong order when either side is taken alone.
func (w *Weave) blocksParted(places []int, at int) int {
	above, below := at-1, at
	for above >= 0 && lines.IsBlank(w.lines[places[above]].text) {
		above--
	}
	for below < len(places) && lines.IsBlank(w.lines[places[below]].text) {
		below++
	}
	if above < 0 || below == len(places) {
		return 0
	}
	adder := w.firstForm(w.lines[places[above]]).toggles[0].step
	if adder.index > w.window.base && adder == w.firstForm(w.lines[places[below]]).toggles[0].step {
		return 1
	}
	return 0
}

// endsUnlikeParagraph is 0 if a block's last line is like that of its paragraph. Where entries follow each other
// without blank lines, this cuts them all at the same place as one that is appended.
func endsUnlikeParagraph(texts []string, end int) int {
	const longestParagraph = 10_000
	last := end - 1
	for last+1 < min(len(texts), end+longestParagraph) && !lines.IsBlank(texts[last]) && !lines.IsBlank(texts[last+1]) {
		last++
	}
	if texts[last] == texts[end-1] {
		return 0
	}
	return 1
}

// cutsInParagraphs counts the ends of a block that have neither a blank line nor the edge of the file beside them.
func cutsInParagraphs(texts []string, start, end int) (cuts int) {
	for _, at := range []int{start, end} {
		inside := at > 0 && at < len(texts)
		if inside && !lines.IsBlank(texts[at-1]) && !lines.IsBlank(texts[at]) {
			cuts++
		}
	}
	return cuts
}

// depth tells how far inside a block the first of some lines lies.
func depth(texts []string) int {
	for _, text := range texts[:min(len(texts), farthestSlide)] {
		if bare := strings.TrimLeft(text, " \t"); strings.TrimSpace(bare) != "" {
			indent := len(text) - len(bare)
			if strings.ContainsAny(bare[:1], "})]") || strings.HasPrefix(bare, "</") ||
				slices.Contains([]string{"end", "fi", "done", "esac"}, strings.TrimSpace(bare)) {
				indent++
			}
			return indent
		}
	}
	return 0
}

// leadingBlanks counts the blank lines that open a hunk. Giving them to the block above
// by the text alone makes every replay agree, however far back it starts.
func leadingBlanks(texts []string) int {
	return max(0, slices.IndexFunc(texts, func(text string) bool { return strings.TrimSpace(text) != "" }))
}

// trailingComments counts the comments that end a hunk, which belong to the code after it.
func trailingComments(texts []string) int {
	count := 0
	for count < len(texts) && lines.IsComment(texts[len(texts)-1-count]) {
		count++
	}
	return count
}

// intrusion tells how much a hunk disturbs other work, by deleting that work or by landing in the middle of it.
func (w *Weave) intrusion(step *Step, places []int, h lines.Hunk) int {
	adder := func(at int) *Step { return w.lines[places[at]].toggles[0].step }
	insertsBetweenLines := h.OldStart == h.OldEnd && h.OldStart > 0 && h.OldStart < len(places)
	if at := h.OldStart; insertsBetweenLines && adder(at).index > w.window.base && adder(at) == adder(at-1) {
		return 1
	}
	cost := 0
	for at := h.OldStart; at < h.OldEnd; at++ {
		if adder(at).index <= w.window.base {
			cost++
		} else if !slices.Equal(adder(at).Writers(), step.Writers()) {
			cost += 2
		}
	}
	return cost
}
