// Package lines compares texts line by line.
package lines

import (
	"bytes"
	"maps"
	"slices"
	"strings"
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
	d := differ{old: old, next: next}
	d.compare(Hunk{0, len(old), 0, len(next)}, false)
	return d.hunks
}

// shortest has the library compare a part.
func (d *differ) shortest(part Hunk) []Hunk {
	oldRunes, newRunes, shareLines := encode(d.old[part.OldStart:part.OldEnd], d.next[part.NewStart:part.NewEnd])
	if !shareLines {
		return []Hunk{part}
	}
	library := diffmatchpatch.New()
	library.DiffTimeout = 0
	var hunks []Hunk
	oldAt, newAt, differing := part.OldStart, part.NewStart, 0
	for _, piece := range library.DiffMainRunes(oldRunes, newRunes, false) {
		hunk, length := Hunk{oldAt, oldAt, newAt, newAt}, utf8.RuneCountInString(piece.Text)
		if piece.Type != diffmatchpatch.DiffInsert {
			oldAt += length
		}
		if piece.Type != diffmatchpatch.DiffDelete {
			newAt += length
		}
		if piece.Type != diffmatchpatch.DiffEqual && length > 0 {
			hunk.OldEnd, hunk.NewEnd = oldAt, newAt
			hunks, differing = AppendJoined(hunks, hunk), differing+length
		}
	}
	d.work += differing * differing
	return hunks
}

// AppendJoined adds a hunk, as a part of the last one if no line lies between them.
func AppendJoined(hunks []Hunk, h Hunk) []Hunk {
	last := len(hunks) - 1
	if last < 0 || hunks[last].OldEnd != h.OldStart || hunks[last].NewEnd != h.NewStart {
		return append(hunks, h)
	}
	hunks[last].OldEnd, hunks[last].NewEnd = h.OldEnd, h.NewEnd
	return hunks
}

// encode gives each distinct line a rune, as the library compares runes.
func encode(old, next []string) (oldRunes, newRunes []rune, shareLines bool) {
	const first = 0x10000 // above the surrogates, which a string cannot hold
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
