package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cotenant/cotenant/internal/system/text"
)

// SyntaxOf is FormatOf for checking, which knows more formats than can be edited.
func SyntaxOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yaml", ".yml":
		return YAML
	case ".jsonl", ".ndjson":
		return JSONLines
	case ".go":
		return Go
	}
	return FormatOf(path)
}

// HasKeys reports whether the format can be edited, split and merged by key.
func (f Format) HasKeys() bool { return f == JSON || f == TOML }

// Breaks returns what is wrong with a content that was made from other contents, unless one of those failed the same
// check. A nil content in from stands for a missing file.
func (f Format) Breaks(made []byte, from ...[]byte) error {
	checks := []func([]byte) error{f.Check}
	if f == JSON {
		checks = append(checks, checkStrictJSON, checkRepeatedNames)
	}
	for _, check := range checks {
		problem := check(made)
		if problem == nil {
			continue
		}
		if !slices.ContainsFunc(from, func(content []byte) bool { return content != nil && check(content) != nil }) {
			return problem
		}
	}
	return nil
}

// checkStrictJSON refuses the comments and trailing commas that most readers of JSON do.
func checkStrictJSON(content []byte) error {
	source := bytes.TrimPrefix(content, []byte(text.BOM))
	var problem *json.SyntaxError
	if err := json.Unmarshal(source, new(json.RawMessage)); errors.As(err, &problem) {
		return syntaxErrorAt(source, int(problem.Offset)-1, problem.Error())
	}
	return nil
}

func checkRepeatedNames(content []byte) error {
	doc, err := JSON.Parse(content)
	if err == nil && doc.root.repeats > 0 {
		return errors.New("one object has the same key twice")
	}
	return err
}

func checkJSONLines(source []byte) error {
	number := 0
	for line := range bytes.Lines(source) {
		number++
		var problem *SyntaxError
		if len(bytes.TrimSpace(line)) > 0 && errors.As(checkStrictJSON(bytes.TrimRight(line, "\r\n")), &problem) {
			return &SyntaxError{number, problem.Column, problem.Problem}
		}
	}
	return nil
}

func checkGo(source []byte) error {
	var problems scanner.ErrorList
	_, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if errors.As(err, &problems) {
		return &SyntaxError{problems[0].Pos.Line, problems[0].Pos.Column, text.Clip(problems[0].Msg, 200)}
	}
	return nil
}

// checkYAML reads each document as a tree, which expands no alias and needs to know no tag.
func checkYAML(source []byte) error {
	// The library reads YAML 1.1, so replace the directive and the escape that only YAML 1.2 has.
	older := strings.NewReplacer("%YAML 1.2", "%YAML 1.1", `\\`, `\\`, `\/`, "//").Replace(string(source))
	decoder := yaml.NewDecoder(strings.NewReader(older))
	for {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			problem := &SyntaxError{1, 1, strings.TrimPrefix(err.Error(), "yaml: ")}
			if _, err := fmt.Sscanf(problem.Problem, "line %d:", &problem.Line); err == nil {
				_, problem.Problem, _ = strings.Cut(problem.Problem, ": ")
			}
			return problem
		}
		if err := checkYAMLKeys(&root); err != nil {
			return err
		}
	}
}

func checkYAMLKeys(n *yaml.Node) error {
	seen := map[string]bool{}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Value != "<<" {
			if seen[child.Tag+child.Value] {
				return &SyntaxError{
					child.Line, child.Column, fmt.Sprintf("the key %q is there twice", text.Clip(child.Value, 80)),
				}
			}
			seen[child.Tag+child.Value] = true
		}
		if err := checkYAMLKeys(child); err != nil {
			return err
		}
	}
	return nil
}
