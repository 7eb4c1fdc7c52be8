// Package document checks structured files. It edits and merges JSON and TOML by key, leaving every other byte alone.
package document

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/text"
)

// MaxDepth bounds the nesting of a document and the length of a key.
const MaxDepth = 512

// A Format is a kind of structured file.
type Format string

// The formats.
const (
	Plain Format = ""
	JSON  Format = "JSON"
	TOML  Format = "TOML"

	// The formats below can be checked, but not edited.
	YAML      Format = "YAML"
	JSONLines Format = "JSON Lines"
	Go        Format = "Go"
)

// FormatOf goes by the file's extension.
func FormatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json", ".jsonc", ".webmanifest", ".code-workspace":
		return JSON
	case ".toml":
		return TOML
	}
	return Plain
}

// A SyntaxError says where a document stops parsing.
type SyntaxError struct {
	Line, Column int
	Problem      string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Problem)
}

func syntaxErrorAt(source []byte, offset int, problem string) *SyntaxError {
	before := source[:max(0, min(offset, len(source)))]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return &SyntaxError{bytes.Count(before, []byte("\n")) + 1, column, text.Clip(problem, 200)}
}

var tooDeep = fmt.Sprintf("nested deeper than the limit of %d levels", MaxDepth)

// Check returns a *SyntaxError unless content parses.
func (f Format) Check(content []byte) error {
	source := bytes.TrimPrefix(content, []byte(text.BOM))
	mayBeYAMLInUTF16 := f == YAML && lines.IsBinary(source)
	switch {
	case f == Plain || mayBeYAMLInUTF16:
		return nil
	case bytes.HasPrefix(source, []byte("\xff\xfe")) || bytes.HasPrefix(source, []byte("\xfe\xff")):
		return &SyntaxError{1, 1, "the file is UTF-16; save it as UTF-8"}
	case f == JSON:
		return checkJSON(source)
	case f == JSONLines:
		return checkJSONLines(source)
	case f == YAML:
		return checkYAML(source)
	case f == Go:
		return checkGo(source)
	}
	_, err := parseTOML(source)
	return err
}

// Empty is the content that a missing file starts from.
func (f Format) Empty() []byte {
	if f == JSON {
		return []byte("{}\n")
	}
	return nil
}

// Apply makes one edit. The error is a *SyntaxError if content does not parse.
func (f Format) Apply(content []byte, edit Edit) ([]byte, error) {
	source, hadBOM := bytes.CutPrefix(content, []byte(text.BOM))
	apply := editTOML
	if f == JSON {
		apply = editJSON
	}
	result, err := apply(source, edit)
	if _, syntax := err.(*SyntaxError); syntax { //nolint:errorlint // never wrapped
		if better := f.Check(content); better != nil {
			return nil, better
		}
	}
	if err != nil {
		return nil, err
	}
	if err := f.Check(result); err != nil {
		return nil, fmt.Errorf("the result would not be valid %s (%s)", f, err.Error())
	}
	if hadBOM {
		result = append([]byte(text.BOM), result...)
	}
	return result, nil
}
