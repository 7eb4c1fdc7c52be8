package text

import (
	"strings"

	"github.com/rivo/uniseg"
)

// Width is how many columns s takes on a terminal.
func Width(s string) int { return uniseg.StringWidth(s) }

// Pad adds spaces to s until it takes width columns.
func Pad(s string, width int) string { return s + strings.Repeat(" ", max(0, width-Width(s))) }

// Clip cuts s to width columns, marking the cut.
func Clip(s string, width int) string {
	used, cut := 0, 0
	for characters := uniseg.NewGraphemes(s); characters.Next(); {
		if used < width {
			cut, _ = characters.Positions()
		}
		used += max(characters.Width(), 1) // a control character is shown escaped
		if used > width {
			return s[:cut] + "…"
		}
	}
	return s
}

// ClipStart is Clip that keeps the end, which is the telling part of a path.
func ClipStart(s string, width int) string {
	used := Width(s)
	if used <= width {
		return s
	}
	for s != "" && used >= width {
		_, rest, first, _ := uniseg.FirstGraphemeClusterInString(s, -1)
		s, used = rest, used-first
	}
	return "…" + s
}

// Fold cuts s into rows of at most width columns. It returns at least one.
func Fold(s string, width int) (rows []string) {
	start, used := 0, 0
	for characters := uniseg.NewGraphemes(s); characters.Next(); {
		if at, _ := characters.Positions(); used+characters.Width() > width && at > start {
			rows, start, used = append(rows, s[start:at]), at, 0
		}
		used += characters.Width()
	}
	return append(rows, s[start:])
}
