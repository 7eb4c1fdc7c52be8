// Package lines compares texts line by line.
package lines

import (
	"bytes"
	"fmt"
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

// Unified shows the difference between two contents as diff -u does, cut to limit lines if limit is positive.
func Unified(oldLabel, newLabel string, oldContent, newContent []byte, limit int) string {
	if bytes.Equal(oldContent, newContent) {
		return ""
	}
	out := []string{"--- " + oldLabel + "\n", "+++ " + newLabel + "\n"}
	if IsBinary(oldContent) || IsBinary(newContent) {
		return strings.Join(out, "") + fmt.Sprintf("binary content differs (%d and %d bytes)\n", len(oldContent), len(newContent))
	}
	old, next := Split(oldContent), Split(newContent)
	add := func(sign string, lines []string) {
		for _, line := range lines {
			if !strings.HasSuffix(line, "\n") {
				line += "\n\\ No newline at end of file\n"
			}
			out = append(out, sign+line)
		}
	}
	const context = 3
	for hunks := Diff(old, next); len(hunks) > 0; {
		count := 1
		for count < len(hunks) && hunks[count].OldStart-hunks[count-1].OldEnd <= 2*context {
			count++
		}
		first, last := hunks[0], hunks[count-1]
		before, after := min(context, first.OldStart), min(context, len(old)-last.OldEnd)
		out = append(out, fmt.Sprintf("@@ -%s +%s @@\n",
			lineRange(first.OldStart-before, last.OldEnd+after), lineRange(first.NewStart-before, last.NewEnd+after)))
		at := first.OldStart - before
		for _, hunk := range hunks[:count] {
			add(" ", old[at:hunk.OldStart])
			add("-", old[hunk.OldStart:hunk.OldEnd])
			add("+", next[hunk.NewStart:hunk.NewEnd])
			at = hunk.OldEnd
		}
		add(" ", old[at:at+after])
		hunks = hunks[count:]
	}
	if limit > 0 && len(out) > limit {
		out = append(out[:limit], fmt.Sprintf("(%d more lines)\n", len(out)-limit))
	}
	return strings.Join(out, "")
}

func lineRange(start, end int) string { return fmt.Sprintf("%d,%d", min(start+1, end), end-start) }
