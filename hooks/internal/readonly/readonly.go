// Package readonly tells the shell commands that surely destroy nothing, and so need no safety net.
// It has only lists of what is known to be harmless. Whatever it does not know may write.
package readonly

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/cotenant/cotenant/hooks/internal/powershell"
	"github.com/cotenant/cotenant/internal/system/text"
)

// A Reach is the most that a command can do.
type Reach int

// The reaches, each of which includes those before it.
const (
	// Reads changes no file.
	Reads Reach = iota
	// Mends may also append, change permissions and prune backups: the ways out when no copy can be made.
	Mends
	// Removes may also run rm.
	Removes
	Anything
)

// Of reads a shell command.
func Of(shell text.Shell, command string) Reach {
	const longest = 16 << 10 // the parser recurses
	switch {
	case len(command) > longest:
		return Anything
	case shell == text.PowerShell:
		return ofPowerShell(powershell.Parse(command))
	case shell == text.Cmd:
		return ofCmd(command)
	}
	script, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(command), "")
	if err != nil {
		return Anything
	}
	reach := Reads
	syntax.Walk(script, func(node syntax.Node) bool {
		reach = max(reach, ofNode(node))
		return reach != Anything
	})
	return reach
}

func ofNode(node syntax.Node) Reach {
	switch node := node.(type) {
	case *syntax.CallExpr:
		return ofCall(node.Args)
	case *syntax.Redirect:
		return ofRedirection(node)
	case *syntax.Assign:
		if node.Name != nil && steersNothing(node.Name.Value) {
			return Reads
		}
		return Anything
	case *syntax.WordIter:
		if !steersNothing(node.Name.Value) {
			return Anything
		}
	case *syntax.FuncDecl, *syntax.DeclClause, *syntax.CoprocClause:
		return Anything
	}
	return Reads
}

// steersNothing reports whether a variable cannot choose a program to run or a file to write, as PATH and GIT_TRACE do.
func steersNothing(name string) bool {
	isLocal := name == strings.ToLower(name) && name != "path" // zsh ties path to PATH
	return isLocal || strings.HasPrefix(name, "LC_") || listed("LANG TZ NO_COLOR COLUMNS TERM IFS", name)
}

func ofRedirection(redirect *syntax.Redirect) Reach {
	target := redirect.Word.Lit()
	switch redirect.Op {
	case syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return Reads
	case syntax.DplOut:
		if listed("1 2 -", target) {
			return Reads
		}
	}
	switch {
	case target == "/dev/null":
		return Reads
	case redirect.Op == syntax.AppOut:
		return Mends
	}
	return Anything
}

func ofCall(words []*syntax.Word) Reach {
	if len(words) == 0 {
		return Reads
	}
	name, certain := literal(words[:1])
	if !certain || len(name) != 1 {
		return Anything
	}
	program := name[0]
	if listed("/bin /usr/bin", path.Dir(program)) {
		program = path.Base(program)
	}
	switch {
	case listed(neverWrite, program):
		return Reads
	case listed("chmod chown", program):
		return Mends
	case program == "rm":
		return Removes
	}
	args, certain := literal(words[1:])
	if !certain {
		return Anything
	}
	return ofProgram(program, args)
}

// ofProgram is for a program whose reach depends on its arguments.
func ofProgram(program string, args []string) Reach {
	if program == "cotenant" {
		return ofCotenant(args)
	}
	if onlyReads(program, args) {
		return Reads
	}
	return Anything
}

// literal returns the arguments that some words stand for, unless running something or a variable decides them.
func literal(words []*syntax.Word) ([]string, bool) {
	for _, word := range words {
		if slices.ContainsFunc(word.Parts, isComputed) {
			return nil, false
		}
	}
	args, err := expand.Fields(nil, words...)
	return args, err == nil
}

func isComputed(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.Lit:
		// Braces may stand for any number of words.
		return strings.Contains(part.Value, "{") && !reflogEntry().MatchString(part.Value)
	case *syntax.SglQuoted:
		return false
	case *syntax.DblQuoted:
		return slices.ContainsFunc(part.Parts, func(inner syntax.WordPart) bool {
			_, plain := inner.(*syntax.Lit)
			return !plain
		})
	}
	return true
}

func listed(list, word string) bool { return word != "" && slices.Contains(strings.Fields(list), word) }

var reflogEntry = text.Pattern(`^[^{]*[@^]\{\w*\}[^{]*$`)
