package shell

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// globMark ends a loop variable's value that came from a pattern.
const globMark = "\x02"

// lookup knows the script's own variables, and the few that the agent's shell shares with its hook.
func (s *scope) lookup(name string) string {
	if value, set := s.variables[name]; set {
		return value
	}
	switch name {
	case "PWD":
		return s.dir
	case "IFS":
		return ""
	}
	if name == "HOME" || name == "TMPDIR" || agents.IsShared(name) {
		return cmp.Or(os.Getenv(name), Unknown)
	}
	return Unknown
}

// Get and Each make a scope the environment of an expansion.
func (s *scope) Get(name string) expand.Variable {
	if list, isArray := s.arrays[name]; isArray && s.expanded <= maxExpanded {
		for _, item := range list {
			s.expanded += len(item)
		}
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, list...)}
	}
	value := s.lookup(name)
	if s.expanded += len(value); s.expanded > maxExpanded {
		value = Unknown
	}
	return expand.Variable{Set: name != "IFS" || value != "", Kind: expand.String, Str: value}
}

func (s *scope) Each(func(string, expand.Variable) bool) {}

// expander returns a configuration whose substitutions have been judged already, and give only placeholders.
func (s *scope) expander(node syntax.Node, globbed *bool) *expand.Config {
	outputs := s.substitutions(node)
	return &expand.Config{
		Env:       s,
		GlobStar:  true, // as in zsh, where ** reaches further than in bash
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return os.DevNull, nil },
		CmdSubst: func(w io.Writer, node *syntax.CmdSubst) error {
			_, err := io.WriteString(w, outputs[node])
			return err
		},
		ReadDir2: func(dir string) ([]fs.DirEntry, error) {
			*globbed = true
			if !Known(dir) {
				return nil, nil
			}
			return os.ReadDir(dir)
		},
	}
}

// substitutions finds the commands inside a node, and what each substitution prints.
func (s *scope) substitutions(node syntax.Node) map[*syntax.CmdSubst]string {
	outputs := map[*syntax.CmdSubst]string{}
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			before := len(s.commands)
			s.subshell().statements(node.Stmts)
			s.capture(before)
			outputs[node] = Unknown
			if len(s.commands) > before {
				outputs[node] = substituted(s.commands[len(s.commands)-1])
			}
			return false
		case *syntax.ProcSubst:
			before := len(s.commands)
			s.subshell().statements(node.Stmts)
			s.capture(before)
			return false
		}
		return true
	})
	return outputs
}

// capture marks the commands from an index on as part of a substitution.
func (s *scope) capture(from int) {
	for i := from; i < len(s.commands); i++ {
		s.commands[i].Captured = true
	}
}

func substituted(command Command) string {
	switch strings.Join(command.Args, " ") {
	case "pwd":
		return command.Dir
	case "git rev-parse --show-toplevel":
		for dir := command.Dir; Known(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if disk.Exists(filepath.Join(dir, ".git")) {
				return dir
			}
		}
	}
	if command.Program() == "mktemp" {
		parsed := options.Spec(",p= tmpdir? suffix=").Parse(command.Args[1:])
		if len(parsed.Operands) > 0 && !parsed.Has("t", "p", "tmpdir") {
			return command.Path(parsed.Operands[0])
		}
		return command.Path(cmp.Or(parsed.Value("p"), parsed.Value("tmpdir"), os.TempDir()) + "/tmp.XXXXXXXXXX")
	}
	return strings.TrimRight(command.Output(), "\n")
}

// expandSafely turns the library's errors and panics on odd input into "unknown".
func expandSafely[T any](unknown T, do func() (T, error)) (result T) {
	defer func() {
		if recover() != nil {
			result = unknown
		}
	}()
	result, err := do()
	if err != nil {
		return unknown
	}
	return result
}

func (s *scope) fields(words []*syntax.Word) (fields []string, globbed bool) {
	for _, word := range words {
		isPattern := false
		config := s.expander(word, &isPattern)
		some := expandSafely([]string{Unknown}, func() ([]string, error) {
			var some []string
			for field, err := range expand.FieldsSeq(config, word) {
				some, s.expanded = append(some, field), s.expanded+len(field)+32
				if err != nil || s.expanded > maxExpanded {
					return []string{Unknown}, nil //nolint:nilerr // the word is unknown
				}
			}
			return some, nil
		})
		if len(some) == 1 && Known(some[0]) {
			if files := spelling.MatchedByGitBash(some[0]); len(files) > 0 {
				some, isPattern = files, true
			}
		}
		// A pattern that matches nothing stays a name, as in app/[id]/page.tsx.
		isMatch := func(field string) bool { return !strings.ContainsAny(field, "*?[") }
		if isPattern && slices.ContainsFunc(some, isMatch) {
			globbed = true
		}
		fields = append(fields, some...)
	}
	for i, field := range fields {
		if strings.Contains(field, globMark) {
			fields[i], globbed = strings.ReplaceAll(field, globMark, ""), true
		}
	}
	return fields, globbed
}

// document returns a heredoc's text. A quoted delimiter keeps the text from being expanded.
func (s *scope) document(redirection *syntax.Redirect) string {
	if redirection.Hdoc == nil {
		return "\n"
	}
	if delimiter := redirection.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return redirection.Hdoc.Lit()
	}
	config := s.expander(redirection.Hdoc, new(bool))
	return expandSafely(Unknown, func() (string, error) { return expand.Document(config, redirection.Hdoc) })
}

func (s *scope) assignments(assignments []*syntax.Assign) []string {
	var pairs []string
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Naked {
			continue
		}
		value := ""
		if assignment.Array != nil && !assignment.Append && !slices.ContainsFunc(assignment.Array.Elems, isKeyed) {
			s.assignArray(assignment)
			continue
		}
		if assignment.Array != nil || assignment.Append || assignment.Index != nil {
			s.substitutions(assignment)
			value = Unknown
		} else if assignment.Value != nil {
			config := s.expander(assignment.Value, new(bool))
			value = expandSafely(Unknown, func() (string, error) { return expand.Literal(config, assignment.Value) })
		}
		if len(value) > MaxSize {
			value = Unknown
		}
		pairs = append(pairs, assignment.Name.Value+"="+value)
	}
	return pairs
}

func isKeyed(element *syntax.ArrayElem) bool { return element.Index != nil }

func (s *scope) assignArray(assignment *syntax.Assign) {
	var words []*syntax.Word
	for _, element := range assignment.Array.Elems {
		words = append(words, element.Value)
	}
	s.arrays[assignment.Name.Value], _ = s.fields(words)
}

func (s *scope) assign(pair string) {
	name, value, _ := strings.Cut(pair, "=")
	delete(s.arrays, name)
	s.variables[name] = value
}

func (s *scope) call(command Command, call *syntax.CallExpr) {
	pairs := s.assignments(call.Assigns)
	command.Args, command.Globbed = s.fields(call.Args)
	command.Env = append(command.Env, pairs...)
	if len(call.Args) == 0 {
		for _, pair := range pairs {
			s.assign(pair)
		}
	}
	s.run(command)
}
