package ui

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/content/patch"
)

// strayBytes is where the private-use characters begin that stand for bytes which are not UTF-8. JSON would make them
// all alike. The page spells them out, in text.js.
const strayBytes = 0x10FE00

func visible(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			r = strayBytes + rune(text[0])
		}
		out.WriteRune(r)
		text = text[size:]
	}
	return out.String()
}

func allVisible(texts []string) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = visible(text)
	}
	return all
}

// idOf names a path in a way that survives JSON and an address.
func idOf(path string) string { return url.PathEscape(path) }

// parts cuts a row's text so that every second part is a marked one.
func parts(row patch.Row) (all []string) {
	done := 0
	for _, span := range row.Words {
		all, done = append(all, visible(row.Text[done:span.Start]), visible(row.Text[span.Start:span.End])), span.End
	}
	return append(all, visible(row.Text[done:]))
}

// digest sums up a value that JSON can hold.
func digest[T any](value T) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(value)
	return hex.EncodeToString(sum.Sum(nil)[:10])
}
