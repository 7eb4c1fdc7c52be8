package vanished

import (
	"slices"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A comparison lines a third text up with both sides of a change.
type comparison struct {
	change
	text            []string
	fromOld, toNext []int  // for each line of old and of next, its place in text or -1
	isNew, isOurs   []bool // for each line of text, whether old lacks it, and whether next has it
	// below and above give, for each line of next, the nearest places in text that are matched before and after it.
	below, above []int
	gained       map[string]bool // the new lines of text, squeezed
	place        place           // the last one that was looked at
}

// A place is the new lines that a text has where a hunk belongs.
type place struct {
	start, end int
	squeezed   string
	lines      map[string]int // how many of each, squeezed
	words      map[string]bool
	hasForeign bool // some of them say something that the change does not
}

func newComparison(c change, text []string) *comparison {
	m := &comparison{change: c, text: text, fromOld: match(c.old, text), toNext: match(c.next, text)}
	m.isNew, m.isOurs = slices.Repeat([]bool{true}, len(text)), make([]bool, len(text))
	for _, at := range m.fromOld {
		if at >= 0 {
			m.isNew[at] = false
		}
	}
	m.below, m.above = make([]int, len(c.next)+1), make([]int, len(c.next)+1)
	m.below[0], m.above[len(c.next)] = -1, len(text)
	for i, at := range m.toNext {
		if m.below[i+1] = max(m.below[i], at); at >= 0 {
			m.isOurs[at] = true
		}
	}
	for i, at := range slices.Backward(m.toNext) {
		if m.above[i] = at; at < 0 {
			m.above[i] = m.above[i+1]
		}
	}
	m.gained = map[string]bool{}
	for at, line := range text {
		if m.isNew[at] {
			m.gained[squeeze(line)] = true
		}
	}
	return m
}

// match returns, for each line of one text, its place in another, or -1.
func match(from, to []string) []int {
	places := slices.Repeat([]int{-1}, len(from))
	a, b := 0, 0
	for _, h := range append(lines.Diff(from, to), lines.Hunk{OldStart: len(from)}) {
		for ; a < h.OldStart; a, b = a+1, b+1 {
			places[a] = b
		}
		a, b = h.OldEnd, h.NewEnd
	}
	return places
}

func (m *comparison) placeOf(h lines.Hunk) place {
	start, end := m.below[h.NewStart]+1, m.above[h.NewEnd]
	if m.place.words != nil && m.place.start == start && m.place.end == end {
		return m.place
	}
	m.place = place{start: start, end: end, lines: map[string]int{}, words: map[string]bool{}}
	var squeezed strings.Builder
	for at := start; at < end; at++ {
		if m.isNew[at] {
			squeezed.WriteString(squeeze(m.text[at]))
			m.place.lines[squeeze(m.text[at])]++
			for _, word := range words(m.text[at]) {
				m.place.words[word] = true
			}
			m.place.hasForeign = m.place.hasForeign || !m.isOurs[at] && lines.IsTelling(m.text[at])
		}
	}
	m.place.squeezed = squeezed.String()
	return m.place
}

// withHeld returns a hunk's old lines, with as much of the hunk made as the text holds.
func (m *comparison) withHeld(h lines.Hunk, lenient leniency) []string {
	removed, added, there := m.old[h.OldStart:h.OldEnd], m.next[h.NewStart:h.NewEnd], m.placeOf(h)
	var stillThere, held []string
	for i, line := range removed {
		if m.fromOld[h.OldStart+i] >= 0 {
			stillThere = append(stillThere, line)
		}
	}
	holdsNew, holdsNewWords := false, false
	for i, line := range added {
		if at := m.toNext[h.NewStart+i]; at >= 0 {
			held, holdsNew = append(held, line), holdsNew || m.isNew[at]
			holdsNewWords = holdsNewWords || m.isNew[at] && lines.IsTelling(line)
		}
	}
	// Where equal lines stand side by side, a diff may pick either. So a match counts if it is new, or in its context.
	inContext := there.end-there.start == len(added) && m.isMatched(h.NewStart-1) && m.isMatched(h.NewEnd)
	switch {
	case len(held) == len(added) && (holdsNew || inContext):
		return added
	case len(added) == 0:
		return stillThere
	case isReformatted(removed, added, there):
		return added
	case lenient == lineByLine:
		return append(stillThere, there.among(added)...)
	case lenient >= reworded && m.isReworded(added, there) && !isReverted(removed, added, there):
		return added
	case holdsNewWords && !there.hasForeign: // else the lines in common may be another block's brackets
		return append(stillThere, held...)
	case lenient == rewritten && len(stillThere) < len(removed):
		return added
	}
	return removed
}

func (m *comparison) isMatched(line int) bool {
	return line < 0 || line == len(m.next) || m.toNext[line] >= 0
}

// isReformatted reports whether a place has the lines that a hunk adds, in another form.
// A hunk that changes only their form needs that very form.
func isReformatted(removed, added []string, there place) bool {
	whole := squeeze(strings.Join(added, ""))
	if whole == "" || whole == squeeze(strings.Join(removed, "")) {
		return false
	}
	return whole == there.squeezed || len(there.among(added)) == len(added)
}

// among returns those of some lines that the place has, in any form. A blank line counts as there.
func (p place) among(wanted []string) (found []string) {
	used := map[string]int{}
	for _, line := range wanted {
		key := squeeze(line)
		if used[key]++; key == "" || used[key] <= p.lines[key] {
			found = append(found, line)
		}
	}
	return found
}

// isReworded reports whether each of some lines has moved, or has most of its words in its place.
func (m *comparison) isReworded(added []string, there place) bool {
	telling := lists.Filter(added, lines.IsTelling)
	return len(telling) > 0 && !slices.ContainsFunc(telling, func(line string) bool {
		all := words(line)
		kept := lists.Filter(all, func(word string) bool { return there.words[word] })
		return !m.gained[squeeze(line)] && 2*len(kept) < len(all)
	})
}

// isReverted reports whether a place has each word that a hunk takes out, and none of those that it brings in.
func isReverted(removed, added []string, there place) bool {
	old, next := words(strings.Join(removed, " ")), words(strings.Join(added, " "))
	isOld := map[string]bool{}
	for _, word := range old {
		if isOld[word] = true; !there.words[word] {
			return false
		}
	}
	fresh := lists.Filter(next, func(word string) bool { return !isOld[word] })
	return len(old) > 0 && len(fresh) > 0 && !slices.ContainsFunc(fresh, func(word string) bool { return there.words[word] })
}

// squeeze leaves out what formatters change: spaces, separators and the kind of quotes.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) || r == ',' || r == ';':
			return -1
		case r == '\'':
			return '"'
		}
		return r
	}, text)
}

func words(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	})
}
