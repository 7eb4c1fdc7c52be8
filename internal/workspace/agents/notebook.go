package agents

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// A CellEdit is a change to one cell of a Jupyter notebook.
type CellEdit struct {
	Cell   string // its id, or "cell-N" for its place
	Mode   string // "insert", "delete", or anything else to replace its source
	Source string
}

// foresee returns a notebook without the lines that the edit takes from it. The tools lay out what they write in ways
// of their own, so the result tells whose lines go, and is not the file's next content byte for byte.
func (e CellEdit) foresee(notebook string) (string, bool) {
	index := e.findIn(notebook)
	if index < 0 || e.Mode == "insert" {
		return "", false
	}
	tree, err := hujson.Parse([]byte(notebook))
	cell := tree.Find("/cells/" + strconv.Itoa(index))
	if err != nil || cell == nil {
		return "", false
	}
	if e.Mode == "delete" {
		before := strings.TrimRight(notebook[:cell.StartOffset], " \t\r\n")
		return before + strings.TrimPrefix(notebook[cell.EndOffset:], ","), true
	}
	source := cell.Find("/source")
	if source == nil {
		return "", false
	}
	return notebook[:source.StartOffset] + e.sourceLike(*source) + notebook[source.EndOffset:], true
}

// findIn returns the place of the edit's cell, or -1.
func (e CellEdit) findIn(notebook string) int {
	var parsed struct{ Cells []struct{ ID string } }
	if json.Unmarshal([]byte(notebook), &parsed) != nil {
		return -1
	}
	for i, cell := range parsed.Cells {
		if cell.ID == e.Cell && e.Cell != "" {
			return i
		}
	}
	for i := range parsed.Cells {
		if e.Cell == fmt.Sprint("cell-", i) {
			return i
		}
	}
	return -1
}

// sourceLike writes the new source as the old one is written. A line of code that stays keeps its line in the file.
func (e CellEdit) sourceLike(old hujson.Value) string {
	list, isList := old.Value.(*hujson.Array)
	if !isList || len(list.Elements) == 0 {
		if text, isText := old.Value.(hujson.Literal); isText && text.String() == e.Source {
			return string(text)
		}
		return quote(e.Source)
	}
	spellings := map[string]string{} // JSON has several ways to escape a character
	for _, element := range list.Elements {
		if text, isText := element.Value.(hujson.Literal); isText {
			spellings[text.String()] = string(text)
		}
	}
	var elements []string
	for line := range strings.Lines(e.Source) {
		elements = append(elements, string(list.Elements[0].BeforeExtra)+cmp.Or(spellings[line], quote(line)))
	}
	return "[" + strings.Join(elements, ",") + string(list.AfterExtra) + "]"
}
