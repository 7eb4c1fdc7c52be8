package merge

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// An order is a text that holds what both sides of a merge added, and so says which goes first. It may be nil.
type order struct {
	lines  []string         // without their line ends
	places map[string][]int // of each line
}

func newOrder(content []byte) *order {
	if content == nil {
		return nil
	}
	o := &order{lines: bare(lines.Split(content)), places: map[string][]int{}}
	for place, line := range o.lines {
		o.places[line] = append(o.places[line], place)
	}
	return o
}

// A run is some lines of an addition that stand together in an order.
type run struct {
	place, end int
	text       string
}

// join makes one text of two additions at one place.
// Two that start alike, and do not stand apart, are versions of one text.
func (o *order) join(a, b string) (string, bool) {
	if o == nil {
		return "", false
	}
	first, second := o.runs(a), o.runs(b)
	if first != nil && second != nil {
		runs := slices.Concat(first, second)
		slices.SortFunc(runs, func(x, y run) int { return x.place - y.place })
		var joined strings.Builder
		for i, run := range runs {
			if i > 0 && run.place < runs[i-1].end { // they have lines in common
				return "", false
			}
			joined.WriteString(run.text)
		}
		return joined.String(), true
	}
	if firstLine(a) == firstLine(b) {
		return "", false
	}
	if o.roughPlace(b) < o.roughPlace(a) {
		return b + a, true
	}
	return a + b, true
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// roughPlace finds a text by the first of its lines that occurs once.
// One that has none is on its way in, and goes first.
func (o *order) roughPlace(text string) int {
	for _, line := range bare(lines.Split([]byte(text))) {
		if o.isLandmark(line) {
			return o.places[line][0]
		}
	}
	return -1
}

func (o *order) isLandmark(line string) bool {
	return len(o.places[line]) == 1 && strings.ContainsFunc(line, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r)
	})
}

// runs cuts an addition where other lines stand between its own. It returns nil unless each piece is found for certain.
func (o *order) runs(text string) []run {
	whole := lines.Split([]byte(text))
	own := bare(whole)
	var runs []run
	for at, from := 0, 0; at < len(own); {
		place, length := o.longestMatch(own[at:], from)
		// Pieces tend to open alike, as with a blank line, so this one may have run on into a neighbour's opening.
		for opening := min(length-1, mostOpeningLines); opening > 0 && at+length < len(own); opening-- {
			if slices.Equal(own[at+length-opening:at+length], own[:opening]) {
				length -= opening
				break
			}
		}
		if !slices.ContainsFunc(own[at:at+length], o.isLandmark) {
			return nil
		}
		runs = append(runs, run{place, place + length, strings.Join(whole[at:at+length], "")})
		at, from = at+length, place+length
	}
	return runs
}

const mostOpeningLines = 3

// longestMatch finds where, from a place on, the most of some lines' start stands.
func (o *order) longestMatch(sought []string, from int) (place, length int) {
	for _, start := range o.places[sought[0]] {
		n := 0
		for start >= from && n < len(sought) && start+n < len(o.lines) && o.lines[start+n] == sought[n] {
			n++
		}
		if n > length {
			place, length = start, n
		}
		if length == len(sought) {
			break
		}
	}
	return place, length
}

// BestOrder returns the first of some contents that has the most of the lines that the sides added. It is never nil.
func BestOrder(sides Sides, contents iter.Seq[[]byte]) []byte {
	added := map[string]bool{}
	for _, side := range [][]byte{sides.Theirs, sides.Ours} {
		for line, count := range lines.Gained(sides.Base, side) {
			if count > 0 {
				added[strings.TrimRight(line, "\r\n")] = true
			}
		}
	}
	best, fewestMissing := []byte{}, len(added)+1
	for content := range contents {
		missing := maps.Clone(added)
		for line := range strings.Lines(string(content)) {
			delete(missing, strings.TrimRight(line, "\r\n"))
		}
		if len(missing) < fewestMissing && len(content) > 0 {
			best, fewestMissing = content, len(missing)
		}
		if fewestMissing == 0 {
			break
		}
	}
	return best
}
