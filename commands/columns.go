package commands

import (
	"cmp"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// A column is some lines that are shown beside others.
type column struct {
	title  string
	writer string // gives the title its colour
	lines  []string
}

// showColumns prints columns side by side. A long line is wrapped, as its end may be where two versions differ.
func (c *call) showColumns(columns []column) {
	const indent, gap, narrowest, mostRows = "  ", " | ", 16, 200
	room := cmp.Or(c.width(), 120) - len(indent) - len(gap)*(len(columns)-1)
	widest := max(room/len(columns), narrowest)
	cells, widths, height := make([][]string, len(columns)), make([]int, len(columns)), 0
	for i, one := range columns {
		cells[i] = []string{text.Name(one.title)}
		for _, line := range one.lines {
			cells[i] = append(cells[i], text.Fold(text.Block(strings.ReplaceAll(line, "\t", "  ")), widest)...)
		}
		for _, cell := range cells[i] {
			widths[i] = max(widths[i], text.Width(cell))
		}
		height = max(height, len(cells[i]))
	}
	for row := range min(height, mostRows) {
		shown := make([]string, len(columns))
		for i, one := range columns {
			if row < len(cells[i]) {
				shown[i] = cells[i][row]
			}
			padding := text.Pad("", widths[i]-text.Width(shown[i]))
			if row == 0 {
				shown[i] = c.palette().ofWriter(one.writer, shown[i])
			}
			shown[i] += padding
		}
		c.printf("%s\n", strings.TrimRight(indent+strings.Join(shown, gap), " "))
	}
	if height > mostRows {
		c.say("%sand %d more rows; --json has them all", indent, height-mostRows)
	}
}
