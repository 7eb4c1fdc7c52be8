package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// cells is how many columns a terminal gives a character, near enough for laying out rows.
func cells(r rune) int {
	switch {
	case r < 0x300:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case r >= 0x2e80 && r <= 0xa4cf, r >= 0xac00 && r <= 0xd7a3, r >= 0xf900 && r <= 0xfaff, r >= 0xff01 && r <= 0xff60,
		r >= 0x1f300 && r <= 0x1faff, r >= 0x20000 && r <= 0x3fffd:
		return 2
	}
	return 1
}

// Width is how many columns s takes on a terminal.
func Width(s string) int {
	width := 0
	for _, r := range s {
		width += cells(r)
	}
	return width
}

// Pad adds spaces to s until it takes width columns.
func Pad(s string, width int) string { return s + strings.Repeat(" ", max(0, width-Width(s))) }

// Clip cuts s to width columns, marking the cut.
func Clip(s string, width int) string {
	used, cut := 0, 0
	for at, r := range s {
		if used < width {
			cut = at
		}
		if used += cells(r); used > width {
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
		r, size := utf8.DecodeRuneInString(s)
		s, used = s[size:], used-cells(r)
	}
	return "…" + s
}
