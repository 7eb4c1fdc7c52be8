package lines

import (
	"bytes"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// Ended returns content with a final newline, of the kind that it uses.
func Ended(content []byte) []byte {
	switch {
	case len(content) == 0 || content[len(content)-1] == '\n':
		return content
	case bytes.Contains(content, []byte("\r\n")):
		return slices.Concat(content, []byte("\r\n"))
	}
	return slices.Concat(content, []byte("\n"))
}

// FirstLost returns the number of the first line of old that next does not
// keep in its place, or 0 if next only appends. Line ends and a BOM may change.
func FirstLost(old, next []byte) int {
	if bytes.HasPrefix(next, Ended(old)) {
		return 0
	}
	kept := Split(bytes.TrimPrefix(next, []byte(text.BOM)))
	for i, line := range Split(bytes.TrimPrefix(old, []byte(text.BOM))) {
		if i >= len(kept) || strings.TrimRight(kept[i], "\r\n") != strings.TrimRight(line, "\r\n") {
			return i + 1
		}
	}
	return 0
}

// Ending returns the line end that all of a text's lines have, or "" if they differ or there is none.
func Ending(content []byte) string {
	switch all, crlf := bytes.Count(content, []byte("\n")), bytes.Count(content, []byte("\r\n")); {
	case all == 0 || IsBinary(content):
	case crlf == 0:
		return "\n"
	case crlf == all:
		return "\r\n"
	}
	return ""
}

// Includes compares two results of Gained. It reports whether the first gains each line that the second gains,
// and loses each line that the second loses.
func Includes(whole, part map[string]int) bool {
	for line, count := range part {
		if count*whole[line] <= 0 {
			return false
		}
	}
	return true
}

// WithEnding gives a text another line end. A text that has no one line end, or an ending of "", changes nothing.
func WithEnding(content []byte, ending string) []byte {
	if from := Ending(content); from != "" && ending != "" && from != ending {
		return bytes.ReplaceAll(content, []byte(from), []byte(ending))
	}
	return content
}

// FirstRemoved is FirstLost for a text that may gain lines anywhere. Blank lines do not count.
func FirstRemoved(old, next []byte) int {
	bare := func(content []byte) []string {
		return keysOf(Split(bytes.TrimPrefix(content, []byte(text.BOM))), func(line string) string {
			return strings.TrimRight(line, "\r\n")
		})
	}
	kept := bare(next)
	for i, line := range bare(old) {
		if IsBlank(line) {
			continue
		}
		at := slices.Index(kept, line)
		if at < 0 {
			return i + 1
		}
		kept = kept[at+1:]
	}
	return 0
}
