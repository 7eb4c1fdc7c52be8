// Package text makes names, lists and times safe and short enough to show.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/xrash/smetrics"
)

// BOM is the UTF-8 byte-order mark that some editors put first in a file.
const BOM = "\xef\xbb\xbf"

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

func printable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, steersTerminal)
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
		if r != '\n' && r != '\t' && steersTerminal(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Quote joins words for pasting into a shell. Control characters use the $'...' form.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quoteWord(word)
	}
	return strings.Join(quoted, " ")
}

func quoteWord(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@%+,=", r)
	}
	if word != "" && word[0] != '=' && !strings.ContainsFunc(word, special) {
		return word
	}
	if printable(word) {
		return ScriptQuote(word)
	}
	var out strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return "$'" + out.String() + "'"
}

// ScriptQuote quotes one word for any POSIX shell.
func ScriptQuote(word string) string {
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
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
	const limit = 30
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

// Span rounds a duration to its largest unit.
func Span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, int(d.Seconds())))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	}
	return fmt.Sprintf("%dd", int(d.Hours()/24))
}

// Ago says how long ago t was.
func Ago(t time.Time) string { return Span(time.Since(t)) + " ago" }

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

// ParseDuration is time.ParseDuration that also takes whole days ("7d") and refuses negatives.
func ParseDuration(s string) (time.Duration, error) {
	if days, ok := strings.CutSuffix(s, "d"); ok {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			return time.Duration(n) * 24 * time.Hour, nil
		}
	}
	d, err := time.ParseDuration(s)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 500ms, 30s, 5m, 24h or 7d", s)
	}
	return d, nil
}
