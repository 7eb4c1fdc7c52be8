// Package batch splits a line for Windows' cmd into its commands.
package batch

import (
	"slices"
	"strings"
)

// A Command is what stands between two of cmd's operators or parentheses.
type Command struct {
	Words     []Word
	Redirects []Redirect
	Piped     bool // its input is the previous command's output
	Depth     int  // how many parentheses are open around it
}

// A Word is one argument. Its variables, such as %TEMP%, are as they were typed.
type Word struct {
	Text   string // without quotes and escapes
	Quoted bool
}

// A Redirect sends a stream to a file, or takes the input from one. One such as 2>&1 is left out.
type Redirect struct {
	Operator string // <, > or >>
	Stream   string // its number, or ""
	File     string
}

// IsToNowhere reports whether the file is the null device.
func (r Redirect) IsToNowhere() bool {
	return strings.EqualFold(strings.TrimSuffix(r.File, ":"), "nul")
}

// Name returns the command's first word in lower case.
func (c Command) Name() string {
	if len(c.Words) == 0 {
		return ""
	}
	return strings.ToLower(strings.TrimLeft(c.Words[0].Text, "@"))
}

// Args returns the texts of the words after the first.
func (c Command) Args() (args []string) {
	for _, word := range c.Words[min(1, len(c.Words)):] {
		args = append(args, word.Text)
	}
	return args
}

// AsBuiltinSplits returns a command with the words that del and its like see. For them a switch needs no space before it,
// as in rd/s/q, and a comma, semicolon or equals sign parts names.
func (c Command) AsBuiltinSplits() Command {
	name, switches, hasSwitches := strings.Cut(c.Name(), "/")
	if !slices.Contains(strings.Fields("del erase rd rmdir copy move ren rename"), name) {
		return c
	}
	words := []Word{{Text: name}}
	if hasSwitches {
		words = append(words, Word{Text: "/" + switches})
	}
	for _, word := range c.Words[1:] {
		for part := range strings.FieldsFuncSeq(word.Text, func(r rune) bool { return !word.Quoted && strings.ContainsRune(",;=", r) }) {
			words = append(words, Word{part, word.Quoted})
		}
	}
	c.Words = words
	return c
}

// Parse returns the commands of a script's first line, as cmd /c runs no more. whole is false if there is more to the script.
// The condition of an if is left out, so that both its branches are commands.
func Parse(script string) (commands []Command, whole bool) {
	line, more, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(script, "\r", "")), "\n")
	p := &parser{rest: line}
	for p.rest = strings.TrimLeft(p.rest, " \t"); p.rest != ""; p.rest = strings.TrimLeft(p.rest, " \t") {
		if p.current.Name() == "rem" || strings.HasPrefix(p.current.Name(), ":") {
			break
		}
		if !p.token() {
			return p.commands, false
		}
	}
	p.end(false)
	return p.commands, more == ""
}

type parser struct {
	rest     string
	depth    int
	current  Command
	commands []Command
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// end finishes the current command. pipes says that its output goes to the next.
func (p *parser) end(pipes bool) {
	if p.current.Depth = p.depth; len(p.current.Words)+len(p.current.Redirects) > 0 {
		p.commands = append(p.commands, p.current)
	}
	p.current = Command{Piped: pipes}
}

// token reads an operator, a redirection or a word, and reports whether it makes sense.
func (p *parser) token() bool {
	opensGroup := len(p.current.Words) == 0 || p.current.Name() == "for"
	switch {
	case p.take("&&"), p.take("||"), p.take("&"):
		p.end(false)
	case p.take("|"):
		p.end(true)
	case opensGroup && p.take("("):
		p.end(p.current.Piped)
		p.depth++
	case p.depth > 0 && p.take(")"):
		p.end(false)
		p.depth--
	case strings.IndexAny(strings.TrimLeft(p.rest[:min(2, len(p.rest))], "0123456789"), "<>") == 0:
		return p.redirect()
	default:
		p.current.Words = append(p.current.Words, p.word())
		if isPrefix(p.current) {
			p.current.Words = nil
		}
	}
	return true
}

// isPrefix reports whether the words so far only lead up to a command, as "if not exist FILE" does.
func isPrefix(command Command) bool {
	if command.Name() != "if" {
		return len(command.Words) == 1 && slices.Contains([]string{"else", "do", "call", ""}, command.Name())
	}
	condition := slices.DeleteFunc(command.Args(), func(word string) bool {
		return strings.EqualFold(word, "not") || strings.EqualFold(word, "/i")
	})
	switch len(condition) {
	case 0:
		return false
	case 1:
		last := command.Words[len(command.Words)-1]
		return strings.Contains(last.Text, "==") && (last.Quoted || !strings.HasSuffix(last.Text, "=="))
	case 2:
		return slices.Contains([]string{"exist", "defined", "errorlevel"}, strings.ToLower(condition[0]))
	case 3:
		return slices.Contains(strings.Fields("== equ neq lss leq gtr geq"), strings.ToLower(condition[1]))
	}
	return false
}

func (p *parser) redirect() bool {
	start := strings.IndexAny(p.rest, "<>")
	redirect := Redirect{Stream: p.rest[:start], Operator: p.rest[start : start+1]}
	if p.rest = p.rest[start+1:]; redirect.Operator == ">" && p.take(">") {
		redirect.Operator = ">>"
	}
	if p.take("&") {
		return p.take("1") || p.take("2")
	}
	p.rest = strings.TrimLeft(p.rest, " \t")
	redirect.File = p.word().Text
	p.current.Redirects = append(p.current.Redirects, redirect)
	return redirect.File != ""
}

func (p *parser) word() (word Word) {
	var text []byte
	for inQuotes := false; p.rest != ""; p.rest = p.rest[1:] {
		switch c := p.rest[0]; {
		case c == '"':
			inQuotes, word.Quoted = !inQuotes, true
		case inQuotes:
			text = append(text, c)
		case c == '^' && len(p.rest) > 1:
			p.rest = p.rest[1:]
			text = append(text, p.rest[0])
		case strings.IndexByte(" \t&|<>", c) >= 0, c == ')' && p.depth > 0:
			return Word{string(text), word.Quoted}
		default:
			text = append(text, c)
		}
	}
	return Word{string(text), word.Quoted}
}

// OnlyPrints reports whether a command of cmd's writes no file, whatever its arguments are.
func OnlyPrints(name string) bool {
	return slices.Contains(strings.Fields("echo echo. dir type more find findstr where fc tree ver vol cls title rem exit"), name)
}
