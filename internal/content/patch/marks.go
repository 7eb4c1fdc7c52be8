package patch

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/content/lines"
)

// markMoves finds the blocks that are deleted in one place and added, unchanged, in another.
func markMoves(rows []Row) {
	const leastLetters, mostCandidates = 20, 8 // the first is git's rule for --color-moved
	added := map[string][]int{}
	for i, row := range rows {
		if row.Kind == Added && len(added[row.Text]) < mostCandidates {
			added[row.Text] = append(added[row.Text], i)
		}
	}
	match := func(from, to int) bool {
		if max(from, to) >= len(rows) {
			return false
		}
		gone, come := &rows[from], &rows[to]
		return gone.Kind == Deleted && come.Kind == Added && come.Moved == 0 && gone.Text == come.Text
	}
	for from := 0; from < len(rows); from++ {
		best, longest := 0, 0
		for _, to := range added[rows[from].Text] {
			length, letters := 0, 0
			for ; match(from+length, to+length); length++ {
				letters += countLetters(rows[from+length].Text, leastLetters)
			}
			// A last line that only gains or loses its newline stays where it is.
			if letters >= leastLetters && length > longest && !inOneRun(rows, from, to) {
				best, longest = to, length
			}
		}
		for i := range longest {
			rows[from+i].Moved, rows[best+i].Moved = rows[best+i].New, rows[from+i].Old
		}
		from += max(0, longest-1)
	}
}

// inOneRun reports whether only changed lines lie between a deleted line and an added one below it.
func inOneRun(rows []Row, from, to int) bool {
	for i := from; i < to; i++ {
		if rows[i].Kind == Context || rows[i].Kind == Heading {
			return false
		}
	}
	return from < to
}

func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

func countLetters(text string, enough int) (count int) {
	for _, r := range text {
		if isLetter(r) {
			if count++; count == enough {
				break
			}
		}
	}
	return count
}

// markWords marks what differs between the deleted and the added lines of each run of changes that a page shows.
func markWords(rows []Row, page Span) {
	for start := 0; start < page.End; start++ {
		var deleted, added []*Row
		for ; start < len(rows) && rows[start].Kind != Context && rows[start].Kind != Heading; start++ {
			switch row := &rows[start]; {
			case row.Moved != 0:
			case row.Kind == Deleted:
				deleted = append(deleted, row)
			case row.Kind == Added:
				added = append(added, row)
			}
		}
		if start > page.Start {
			pairUp(deleted, added)
		}
	}
}

// pairUp compares each deleted line with the next added one that is like it.
func pairUp(deleted, added []*Row) {
	const lookAhead = 8
	isOneForOne := len(deleted) == 1 && len(added) == 1
	for i, gone := range deleted {
		// Lines that are as many as before have most likely been changed one by one.
		skip := len(added) == len(deleted)-i
		for j, come := range added[:min(len(added), lookAhead)] {
			oldSpans, newSpans, same := compare(gone.Text, come.Text)
			if isOneForOne && same > 0 || 4*same >= len(gone.Text)+len(come.Text) {
				gone.Words, come.Words, added, skip = oldSpans, newSpans, added[j+1:], false
				break
			}
			if skip {
				break
			}
		}
		if skip {
			added = added[1:]
		}
	}
}

// compare returns the words that differ between two lines, and how many bytes they share.
func compare(old, next string) (oldSpans, newSpans []Span, same int) {
	const mostCompared = 20_000 // bytes; of more, all between the first and the last difference is marked
	start, end := sharedEnds(old, next)
	oldWords, newWords := []string{old[start : len(old)-end]}, []string{next[start : len(next)-end]}
	if len(oldWords[0])+len(newWords[0]) <= mostCompared {
		oldWords, newWords = words(oldWords[0]), words(newWords[0])
	}
	oldOffsets, newOffsets := offsets(start, oldWords), offsets(start, newWords)
	same = len(old)
	for _, hunk := range lines.Diff(oldWords, newWords) {
		gone := Span{oldOffsets[hunk.OldStart], oldOffsets[hunk.OldEnd]}
		oldSpans = appendSpan(oldSpans, gone, old)
		newSpans = appendSpan(newSpans, Span{newOffsets[hunk.NewStart], newOffsets[hunk.NewEnd]}, next)
		same -= gone.End - gone.Start
	}
	return oldSpans, newSpans, same
}

// sharedEnds counts the bytes that two lines share at their start and at their end, in whole words where those are short.
func sharedEnds(old, next string) (start, end int) {
	const longestWord = 32
	shorter := min(len(old), len(next))
	for start < shorter && old[start] == next[start] {
		start++
	}
	for start+end < shorter && old[len(old)-1-end] == next[len(next)-1-end] {
		end++
	}
	// splits reports whether a cut lies inside a character, or inside a word near the difference.
	splits := func(text string, at, moved int) bool {
		if at <= 0 || at >= len(text) {
			return false
		}
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		return !utf8.RuneStart(text[at]) || moved < longestWord && isLetter(before) && isLetter(after)
	}
	for moved := 0; splits(old, start, moved) || splits(next, start, moved); moved++ {
		start--
	}
	for moved := 0; splits(old, len(old)-end, moved) || splits(next, len(next)-end, moved); moved++ {
		end--
	}
	return start, end
}

// words cuts a text into runs of letters, and single other characters.
func words(text string) (all []string) {
	for text != "" {
		length := strings.IndexFunc(text, func(r rune) bool { return !isLetter(r) })
		if length < 0 {
			length = len(text)
		} else if length == 0 {
			_, length = utf8.DecodeRuneInString(text)
		}
		all, text = append(all, text[:length]), text[length:]
	}
	return all
}

func offsets(start int, words []string) []int {
	all := []int{start}
	for i, word := range words {
		all = append(all, all[i]+len(word))
	}
	return all
}

// appendSpan joins spans that only a space parts.
func appendSpan(spans []Span, span Span, text string) []Span {
	if span.Start == span.End {
		return spans
	}
	if last := len(spans) - 1; last >= 0 && strings.TrimPrefix(text[spans[last].End:span.Start], " ") == "" {
		spans[last].End = span.End
		return spans
	}
	return append(spans, span)
}

// Against returns some lines as rows, with the words marked that other lines in the same place lack.
func Against(other, own []string) []Row {
	rowsOf := func(texts []string) []*Row {
		rows := make([]*Row, len(texts))
		for i, text := range texts {
			rows[i] = &Row{Kind: Context, Text: strings.TrimSuffix(text, "\n")}
		}
		return rows
	}
	theirs, ours := rowsOf(other), rowsOf(own)
	for _, hunk := range lines.Diff(other, own) {
		changed := ours[hunk.NewStart:hunk.NewEnd]
		for _, row := range changed {
			row.Kind, row.Words = Added, []Span{{0, len(row.Text)}}
		}
		pairUp(theirs[hunk.OldStart:hunk.OldEnd], changed)
	}
	rows := make([]Row, len(ours))
	for i, row := range ours {
		rows[i] = *row
	}
	return rows
}
