// Package text makes names, lists and times safe and short enough to show.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xrash/smetrics"
)

// BOM is the UTF-8 byte-order mark that some editors put first in a file.
const BOM = "\xef\xbb\xbf"

// SteersTerminal reports whether a terminal would act on a character rather than show it.
func SteersTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, SteersTerminal)
}

// Name returns s unchanged if it is safe on one terminal line, and escaped in quotes otherwise.
func Name(s string) string {
	if printable(s) {
		return s
	}
	return strconv.Quote(s)
}

// Block escapes whatever could steer a terminal, and keeps line breaks and tabs.
func Block(s string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if r != '\n' && r != '\t' && SteersTerminal(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Some joins up to limit names and counts the rest.
func Some(names []string, limit int) string {
	var shown []string
	for _, name := range names[:min(limit, len(names))] {
		shown = append(shown, Name(name))
	}
	if rest := len(names) - limit; rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), rest)
	}
	return strings.Join(shown, ", ")
}

// List indents up to 30 items, one to a line.
func List(items []string) string {
	const limit = LongestList
	var out strings.Builder
	for _, item := range items[:min(limit, len(items))] {
		out.WriteString("  " + Name(item) + "\n")
	}
	if rest := len(items) - limit; rest > 0 {
		fmt.Fprintf(&out, "  and %d more\n", rest)
	}
	return out.String()
}

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Short abbreviates an object id.
func Short(id string) string { return id[:min(len(id), 10)] }

// Closest returns the candidate that typed was probably meant to be, or "".
func Closest(typed string, candidates []string) string {
	best, bestScore := "", 0.75
	for _, candidate := range candidates {
		if score := smetrics.JaroWinkler(Clip(typed, 64), candidate, 0.7, 4); score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

// LongestList is how many items List shows.
const LongestList = 30
