// Package lines compares texts line by line.
package lines

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Split cuts content into lines that keep their terminators.
func Split(content []byte) []string {
	return slices.AppendSeq(make([]string, 0, bytes.Count(content, []byte("\n"))+1), strings.Lines(string(content)))
}

// IsBinary applies git's test: a NUL near the start.
func IsBinary(content []byte) bool { return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0 }

// A Hunk replaces old[OldStart:OldEnd] with new[NewStart:NewEnd].
type Hunk struct {
	OldStart int `json:"a"`
	OldEnd   int `json:"b"`
	NewStart int `json:"c"`
	NewEnd   int `json:"d"`
}

// Diff returns the hunks that turn one list of lines into another, in order.
func Diff(old, next []string) []Hunk {
	head, tail := 0, 0
	for head < min(len(old), len(next)) && old[head] == next[head] {
		head++
	}
	for tail < min(len(old), len(next))-head && old[len(old)-1-tail] == next[len(next)-1-tail] {
		tail++
	}
	whole := Hunk{head, len(old) - tail, head, len(next) - tail}
	if whole.OldStart == whole.OldEnd && whole.NewStart == whole.NewEnd {
		return nil
	}
	oldRunes, newRunes, ok := encode(old[head:whole.OldEnd], next[head:whole.NewEnd])
	if !ok {
		return []Hunk{whole}
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 5 * time.Second // past it the hunks are still right, only larger
	var hunks []Hunk
	oldAt, newAt := head, head
	for _, piece := range differ.DiffMainRunes(oldRunes, newRunes, false) {
		hunk := Hunk{oldAt, oldAt, newAt, newAt}
		length := len([]rune(piece.Text))
		if piece.Type != diffmatchpatch.DiffInsert {
			oldAt += length
		}
		if piece.Type != diffmatchpatch.DiffDelete {
			newAt += length
		}
		if piece.Type == diffmatchpatch.DiffEqual || length == 0 {
			continue
		}
		if last := len(hunks) - 1; last >= 0 && hunks[last].OldEnd == hunk.OldStart && hunks[last].NewEnd == hunk.NewStart {
			hunk, hunks = hunks[last], hunks[:last]
		}
		hunk.OldEnd, hunk.NewEnd = oldAt, newAt
		hunks = append(hunks, hunk)
	}
	return hunks
}

// encode gives each distinct line a rune, as the library compares runes.
// It fails when the two share no line, or the runes run out.
func encode(old, next []string) (oldRunes, newRunes []rune, ok bool) {
	const first = 0x10000 // above the surrogates, which a string cannot hold
	if len(old) == 0 || len(next) == 0 || len(old)+len(next) > utf8.MaxRune-first {
		return nil, nil, false
	}
	codes := make(map[string]rune, len(old))
	convert := func(lines []string) []rune {
		runes := make([]rune, len(lines))
		for i, line := range lines {
			if codes[line] == 0 {
				codes[line] = first + rune(len(codes))
			}
			runes[i] = codes[line]
		}
		return runes
	}
	oldRunes, newRunes = convert(old), convert(next)
	return oldRunes, newRunes, slices.Min(newRunes) <= slices.Max(oldRunes)
}

// Gained counts how many more times each line stands in after than in before. It leaves out those that stand as often.
func Gained(before, after []byte) map[string]int {
	gained := map[string]int{}
	for line := range strings.Lines(string(before)) {
		gained[line]--
	}
	for line := range strings.Lines(string(after)) {
		gained[line]++
	}
	maps.DeleteFunc(gained, func(_ string, count int) bool { return count == 0 })
	return gained
}
