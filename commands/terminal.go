package commands

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/cotenant/cotenant/internal/system/text"
)

const usualWidth, usualHeight = 80, 24

// size is the terminal's, or zero when the output goes elsewhere.
func (c *call) size() (width, height int) {
	file, ok := c.stdout.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0, 0
	}
	width, height, _ = term.GetSize(int(file.Fd()))
	return cmp.Or(max(width, 0), usualWidth), cmp.Or(max(height, 0), usualHeight)
}

func (c *call) width() int {
	width, _ := c.size()
	return width
}

// fit cuts a row of plain text to the terminal's width, if there is a terminal.
func (c *call) fit(row string) string {
	if width := c.width(); width > 0 {
		return text.Clip(row, width)
	}
	return row
}

// wrap sets words, each after a space, on a row that is filled up to a column. Further rows are indented.
func (c *call) wrap(words string, column, indent int) string {
	var out strings.Builder
	for word := range strings.SplitSeq(words, " ") {
		if column+1+text.Width(word) > cmp.Or(c.width(), usualWidth) && column >= indent {
			out.WriteString("\n" + text.Pad("", indent-1))
			column = indent - 1
		}
		out.WriteString(" " + word)
		column += 1 + text.Width(word)
	}
	return out.String()
}

// A palette colours text on a terminal.
type palette bool

func (c *call) palette() palette {
	return palette(c.width() > 0 && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

const (
	bold   = "1"
	dim    = "2"
	red    = "1;31"
	green  = "32"
	yellow = "33"
)

func (p palette) paint(style, s string) string {
	if !bool(p) || s == "" || style == "" {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}

// ofWriter gives each writer the same colour everywhere and every time.
func (p palette) ofWriter(name, s string) string {
	if name == "" {
		return p.paint(dim, s)
	}
	colours := []int{33, 34, 37, 69, 70, 99, 130, 133, 136, 162, 166, 169, 172, 31, 64, 203}
	return p.paint(fmt.Sprint("38;5;", colours[crc32.ChecksumIEEE([]byte(name))%uint32(len(colours))]), s)
}
