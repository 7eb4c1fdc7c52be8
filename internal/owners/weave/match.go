package weave

import (
	"iter"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// runs yields each stretch of neighbouring lines that have the same history.
func runs(region []*line) iter.Seq[[]*line] {
	return func(yield func([]*line) bool) {
		for start, end := 0, 0; start < len(region); start = end {
			for end < len(region) && slices.Equal(region[end].toggles, region[start].toggles) {
				end++
			}
			if !yield(region[start:end]) {
				return
			}
		}
	}
}

// matchPreferring is match that tries the probable lines first, and any possible one for what is left.
func matchPreferring(region []*line, texts []string, probable map[*line]bool, possible func(*line) bool) []int {
	matches := match(region, texts, func(l *line) bool { return possible(l) && probable[l] })
	for start, from := 0, 0; start < len(texts); {
		if matches[start] >= 0 {
			from, start = matches[start]+1, start+1
			continue
		}
		end, to := start, len(region)
		for end < len(texts) && matches[end] < 0 {
			end++
		}
		if end < len(texts) {
			to = matches[end]
		}
		for i, place := range match(region[from:to], texts[start:end], possible) {
			if place >= 0 {
				matches[start+i] = from + place
			}
		}
		start = end
	}
	return matches
}

// match finds, for each text in order, the place in region of an eligible line that has it, or -1.
func match(region []*line, texts []string, eligible func(*line) bool) []int {
	var candidates []string
	var places []int
	for place, l := range region {
		if eligible(l) {
			candidates, places = append(candidates, l.text), append(places, place)
		}
	}
	matches := slices.Repeat([]int{-1}, len(texts))
	eachCommon(candidates, texts, func(candidate, text int) { matches[text] = places[candidate] })
	return matches
}

// eachCommon visits the pairs of lines that a diff leaves alone, and returns its hunks.
func eachCommon(old, next []string, visit func(oldAt, nextAt int)) []lines.Hunk {
	hunks := lines.Diff(old, next)
	oldAt, nextAt := 0, 0
	for _, h := range append(slices.Clip(hunks), lines.Hunk{OldStart: len(old)}) {
		for ; oldAt < h.OldStart; oldAt, nextAt = oldAt+1, nextAt+1 {
			visit(oldAt, nextAt)
		}
		oldAt, nextAt = h.OldEnd, h.NewEnd
	}
	return hunks
}
