package agents

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// A ToolKind is what a tool does.
type ToolKind int

// The kinds of tool.
const (
	// Unknown is a tool that no adapter knows, such as an MCP server's, or a call whose arguments cannot be read.
	// It may write anywhere.
	Unknown ToolKind = iota
	RunsShell
	ReadsFile
	WritesFile
	EditsFile
	DeletesFile
	AppliesPatch
	// WritesNothing is an agent's own tool that searches, asks, plans or starts a subagent.
	WritesNothing
)

// kindOf looks a tool up by its whole name. Every agent prefixes the names of an MCP server's tools, so none matches.
func (s Settings) kindOf(name string) ToolKind {
	for harmless := range strings.FieldsSeq(s.WriteNothing) {
		if harmless == name {
			return WritesNothing
		}
	}
	return s.Tools[name]
}

// isLegible reports whether a call has the arguments that its kind of tool needs.
func (t Tool) isLegible() bool {
	switch t.Kind {
	case RunsShell:
		return t.Command != ""
	case AppliesPatch:
		return strings.Contains(t.Command, " File: ")
	case WritesFile, EditsFile, DeletesFile:
		return !t.File.IsEmpty()
	}
	return true
}

// An Argument is one text among a call's arguments.
type Argument struct {
	Name string // of the field that holds it, or that holds its list
	Text string
}

// arguments returns the texts in a call's arguments, at any depth, as far as a limit that real calls stay far below.
func (p Payload) arguments() []Argument {
	const mostTokens = 10_000
	input := []byte(p["tool_input"])
	if inner := []byte(p.text("tool_input")); json.Valid(inner) {
		input = inner
	}
	var found []Argument
	name, decoder := "", json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber() // a number of any size is then no error
	for range mostTokens {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		text, isText := token.(string)
		isName := bytes.HasPrefix(bytes.TrimLeft(input[decoder.InputOffset():], " \t\r\n"), []byte(":"))
		if isText && isName {
			name = text
		} else if isText {
			found = append(found, Argument{name, text})
		}
	}
	return found
}

// patch returns the patch among a call's arguments, whatever they call it, or "".
func (p Payload) patch() string {
	all := p.arguments()
	isPatch := func(a Argument) bool { return strings.HasPrefix(strings.TrimSpace(a.Text), "*** Begin Patch") }
	if at := slices.IndexFunc(all, isPatch); at >= 0 {
		return all[at].Text
	}
	return ""
}
