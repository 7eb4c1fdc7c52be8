// Package shell finds the programs that a command in sh, PowerShell or cmd would run, with their
// arguments and directories. It reads directories for globs, and runs nothing.
package shell

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cotenant/cotenant/internal/system/text"
)

// Unknown stands in a word for text that only running the command would tell.
// It is a Unicode noncharacter: a NUL would be dropped from a substitution's output.
const Unknown = "\uFDD0"

// Limits past which a script counts as one that cannot be judged.
const (
	MaxSize     = 1 << 20
	maxOpeners  = 50_000 // the parser recurses on each, and a stack overflow cannot be recovered from
	maxDepth    = 100
	maxCommands = 2000
	maxExpanded = 32 << 20 // bytes of words, in all
)

// Known reports whether a word's text is certain.
func Known(word string) bool { return !strings.Contains(word, Unknown) }

// A Command is one program run, or with no Args only redirections.
type Command struct {
	Args       []string
	Env        []string // NAME=VALUE, as set for this command
	Dir        string   // holds Unknown after a cd that cannot be followed
	Input      string   // a heredoc or the like, or Unknown
	Reads      []string
	Overwrites []string
	Appends    []string
	// Called is the cmdlet or the builtin of cmd, as it was typed, that the other fields restate in sh's terms.
	Called     string
	MadeFrom   []string // the files from whose content a cmdlet makes what it writes
	Diverted   bool     // its standard output goes to a file
	Piped      bool     // its standard input is the previous command's output
	Globbed    bool     // the shell expanded a pattern in its arguments
	Background bool
	Captured   bool // its standard output becomes a word of another command

	receiver int // the number of the command that its standard output is piped to, or 0
	script   *findings
	number   int // its place in the script, from 1
}

// Parse lists the commands of a script run in dir. What cannot be read becomes a Command whose program is Unknown.
func Parse(language text.Shell, script, dir string) []Command {
	found := &findings{functions: map[string]*syntax.Stmt{}, patterns: map[string]*regexp.Regexp{}}
	s := &scope{findings: found, dir: dir, variables: map[string]string{}, arrays: map[string][]string{}}
	switch language {
	case text.PowerShell:
		s.powerShell(script)
	case text.Cmd:
		s.cmd(script)
	default:
		s.script(script)
	}
	return found.commands
}

type findings struct {
	commands  []Command
	functions map[string]*syntax.Stmt
	depth     int
	steps     int
	expanded  int
	walked    int
	patterns  map[string]*regexp.Regexp
}

// isSpent reports whether the script has passed a limit.
func (f *findings) isSpent() bool {
	return f.depth > maxDepth || f.steps > 5*maxCommands || len(f.commands) >= maxCommands || f.expanded > maxExpanded
}

// A scope is the state that a subshell copies.
type scope struct {
	*findings
	dir        string
	stack      []string
	variables  map[string]string
	exported   []string
	input      string
	arrays     map[string][]string // "@" holds the parameters
	tested     bool                // a failure of the present command would be noticed
	background bool
}

func (s *scope) subshell() *scope {
	inner := *s
	inner.variables, inner.arrays = maps.Clone(s.variables), maps.Clone(s.arrays)
	inner.stack, inner.exported = slices.Clone(s.stack), slices.Clone(s.exported)
	return &inner
}

func (s *scope) opaque() {
	if len(s.commands) <= maxCommands {
		s.commands = append(s.commands, Command{Args: []string{Unknown}, Dir: s.dir, Background: s.background})
	}
}

func (s *scope) script(script string) {
	openers := strings.Count(script, "(") + strings.Count(script, "{") + strings.Count(script, "[")
	if len(script) > MaxSize || openers > maxOpeners {
		s.opaque()
		return
	}
	// The shell runs the lines before a syntax error, so those are still judged.
	statements, whole := parse(script, syntax.LangBash)
	if !whole { // an agent's shell may be zsh
		if inZsh, whole := parse(script, syntax.LangZsh); whole {
			statements = inZsh
		}
	}
	s.statements(statements)
	if !whole {
		s.opaque()
	}
}

// parse returns the statements up to the first syntax error.
func parse(script string, language syntax.LangVariant) (statements []*syntax.Stmt, whole bool) {
	for statement, err := range syntax.NewParser(syntax.Variant(language)).StmtsSeq(strings.NewReader(script)) {
		if err != nil {
			return statements, false
		}
		statements = append(statements, statement)
	}
	return statements, true
}

func (s *scope) statements(groups ...[]*syntax.Stmt) {
	for _, statement := range slices.Concat(groups...) {
		s.statement(statement)
	}
}

func (s *scope) statement(statement *syntax.Stmt) {
	s.depth++
	defer func() {
		// The expander panics on some of zsh's forms. One such statement must not hide the others.
		if s.depth--; recover() != nil {
			s.opaque()
		}
	}()
	s.steps++
	if s.isSpent() {
		s.opaque()
		return
	}
	if statement.Background {
		s = s.subshell()
		s.background = true
	}
	command := Command{Dir: s.dir, Input: s.input, Background: s.background, Env: slices.Clone(s.exported)}
	statement = withoutZshClobber(statement)
	s.redirections(&command, statement.Redirs)
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		s.call(command, call)
		return
	}
	s.emit(Command{Dir: s.dir, Reads: command.Reads, Overwrites: command.Overwrites, Appends: command.Appends})
	input := s.input
	s.input = command.Input
	s.compound(statement.Cmd)
	s.input = input
}

func (s *scope) compound(node syntax.Command) {
	switch node := node.(type) {
	case nil:
	case *syntax.BinaryCmd:
		s.binary(node)
	case *syntax.Subshell:
		s.subshell().statements(node.Stmts)
	case *syntax.Block:
		s.statements(node.Stmts)
	case *syntax.IfClause:
		for ; node != nil; node = node.Else {
			s.test(node.Cond...)
			s.statements(node.Then)
		}
	case *syntax.WhileClause:
		rounds := slices.Collect(strings.Lines(s.input)) // as in "while read", which takes a line each time
		if len(rounds) == 0 || len(rounds) > 200 {
			rounds = []string{s.input}
		}
		for _, s.input = range rounds {
			s.statements(node.Cond, node.Do)
		}
	case *syntax.ForClause:
		s.loop(node)
	case *syntax.CaseClause:
		s.substitutions(node.Word)
		for _, item := range node.Items {
			s.statements(item.Stmts)
		}
	case *syntax.FuncDecl:
		if node.Name != nil {
			s.functions[node.Name.Value] = node.Body
		}
	case *syntax.DeclClause:
		for _, assignment := range s.assignments(node.Args) {
			s.assign(assignment)
			s.exported = append(s.exported, assignment)
		}
	case *syntax.TimeClause:
		if node.Stmt != nil {
			s.statement(node.Stmt)
		}
	case *syntax.CoprocClause:
		s.subshell().statement(node.Stmt)
	default:
		s.substitutions(node)
	}
}

// test runs statements whose status decides what comes next.
func (s *scope) test(statements ...*syntax.Stmt) {
	tested := s.tested
	s.tested = true
	s.statements(statements)
	s.tested = tested
}

func (s *scope) binary(node *syntax.BinaryCmd) {
	s.depth-- // a long list is not deep nesting
	defer func() { s.depth++ }()
	if node.Op == syntax.AndStmt || node.Op == syntax.OrStmt {
		s.test(node.X)
		s.statement(node.Y)
		return
	}
	before := len(s.commands)
	s.subshell().statement(node.X)
	receiver := s.subshell()
	receiver.input = Unknown
	if len(s.commands) > before {
		receiver.input = s.commands[len(s.commands)-1].Output()
	}
	first := len(s.commands)
	receiver.statement(node.Y)
	for i := first; i < len(s.commands); i++ { // the receiver's substitutions are listed before the receiver
		s.commands[i].Piped = true
	}
	for i := before; i < first && first < len(s.commands); i++ {
		s.commands[i].receiver = cmp.Or(s.commands[i].receiver, len(s.commands))
	}
}

func (s *scope) loop(node *syntax.ForClause) {
	iteration, ok := node.Loop.(*syntax.WordIter)
	if !ok {
		s.statements(node.Do)
		return
	}
	items, globbed := s.fields(iteration.Items)
	if len(items) == 0 || len(items) > 200 {
		items = []string{Unknown}
	}
	for _, item := range items {
		s.variables[iteration.Name.Value] = item
		if globbed {
			s.variables[iteration.Name.Value] += globMark
		}
		s.statements(node.Do)
	}
}

// withoutZshClobber reads "command >! file" as zsh does. Bash would write a file named "!", which nobody means.
func withoutZshClobber(statement *syntax.Stmt) *syntax.Stmt {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	at := slices.IndexFunc(statement.Redirs, func(r *syntax.Redirect) bool {
		return r.Op == syntax.RdrOut && r.Word.Lit() == "!"
	})
	if !isCall || at < 0 {
		return statement
	}
	target := slices.IndexFunc(call.Args, func(word *syntax.Word) bool {
		return word.Pos().After(statement.Redirs[at].Pos())
	})
	if target >= 0 {
		statement.Redirs[at].Word = call.Args[target]
		call.Args = slices.Delete(call.Args, target, target+1)
	}
	return statement
}

func (s *scope) redirections(command *Command, redirections []*syntax.Redirect) {
	for _, redirection := range redirections {
		if redirection.Op == syntax.Hdoc || redirection.Op == syntax.DashHdoc {
			command.Input = s.document(redirection)
			continue
		}
		before := len(s.commands)
		targets, _ := s.fields([]*syntax.Word{redirection.Word})
		target := strings.Join(targets, " ")
		isOutput := strings.Contains(redirection.Op.String(), ">") && redirection.Op != syntax.DplOut
		fromStdout := redirection.N == nil || redirection.N.Value == "1"
		if isOutput && fromStdout {
			command.Diverted = true
		}
		switch redirection.Op.String() {
		case "<":
			command.Reads, command.Input = append(command.Reads, target), Unknown
			if target == os.DevNull && len(s.commands) > before { // < <(command)
				command.Input = s.commands[len(s.commands)-1].Output()
			}
		case "<<<":
			command.Input = target
		case ">>", "&>>", "<>":
			command.Appends = append(command.Appends, target)
		case "<&":
		default:
			if redirection.Op != syntax.DplOut || strings.Trim(target, "0123456789-") != "" {
				command.Overwrites = append(command.Overwrites, target)
			}
		}
	}
}

func (s *scope) emit(command Command) {
	if len(command.Args)+len(command.Reads)+len(command.Overwrites)+len(command.Appends) > 0 {
		command.script, command.number = s.findings, len(s.commands)+1
		s.commands = append(s.commands, command)
	}
}
