package powershell

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/system/text"
)

// PowerShell takes typographic quotes and dashes for the plain ones.
const (
	singleQuotes = "'‘’‚‛"
	doubleQuotes = `"“”„`
	dashes       = "-–—―"
	newlines     = "\r\n"
)

var (
	redirection = text.Pattern(`^[1-6*]?(>&[12]|>>?)`)
	number      = text.Pattern(`(?i)^(0x[0-9a-f]+|\d+(\.\d+)?)([kmgt]b)?\b`)
)

// A parser takes a script apart from its start.
type parser struct {
	rest   string
	depth  int
	failed bool
}

// fail ends the parse. With nothing left to read, every loop ends.
func (p *parser) fail() { p.rest, p.failed = "", true }

// nest bounds the recursion, as a stack overflow cannot be recovered from. Its result undoes it.
func (p *parser) nest() func() {
	const deepest = 150
	if p.depth++; p.depth > deepest {
		p.fail()
	}
	return func() { p.depth-- }
}

func (p *parser) peek() rune {
	r, _ := utf8.DecodeRuneInString(p.rest)
	return r
}

// next takes one character. It fails at the end of the script.
func (p *parser) next() string {
	_, size := utf8.DecodeRuneInString(p.rest)
	character := p.rest[:size]
	if p.rest = p.rest[size:]; size == 0 {
		p.fail()
	}
	return character
}

func (p *parser) starts(prefix string) bool { return strings.HasPrefix(p.rest, prefix) }

func (p *parser) atOneOf(characters string) bool { return strings.ContainsRune(characters, p.peek()) }

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) takeOneOf(characters string) bool { return p.atOneOf(characters) && p.next() != "" }

func (p *parser) expect(prefix string) {
	if p.skipLines(); !p.take(prefix) {
		p.fail()
	}
}

// skipSpace steps over spaces, comments and continued lines, up to the end of the line.
func (p *parser) skipSpace() {
	for {
		switch {
		case p.take("`\r\n"), p.take("`\n"):
		case p.take("<#"):
			_, after, closed := strings.Cut(p.rest, "#>")
			if p.rest = after; !closed {
				p.fail()
			}
		case p.starts("#"):
			p.rest = strings.TrimLeftFunc(p.rest, func(r rune) bool { return r != '\r' && r != '\n' })
		case unicode.IsSpace(p.peek()) && !p.atOneOf(newlines):
			p.next()
		default:
			return
		}
	}
}

// refuseJoined fails on a comment or a continued line that has no space before it. PowerShell may take that for more of the word.
func (p *parser) refuseJoined() {
	if p.starts("#") || p.starts("<#") || p.starts("`") {
		p.fail()
	}
}

func (p *parser) skipLines() {
	for p.skipSpace(); p.takeOneOf(newlines); {
		p.skipSpace()
	}
}

func (p *parser) atEndOfCommand() bool { return p.rest == "" || p.atOneOf(newlines+";|&)}") }

func (p *parser) atEndOfWord() bool {
	return p.atEndOfCommand() || unicode.IsSpace(p.peek()) || p.atOneOf("(,{") || p.starts("`\n") || p.starts("`\r")
}

func isNamePart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

func startsWithLetter(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return unicode.IsLetter(r)
}

// name takes letters, digits and underscores.
func (p *parser) name() string {
	before := p.rest
	p.rest = strings.TrimLeftFunc(p.rest, isNamePart)
	return before[:len(before)-len(p.rest)]
}

// keyword returns the next word in lower case, if it could be a keyword, and does not take it.
func (p *parser) keyword() string {
	ahead := *p
	name := ahead.name()
	if lower := strings.ToLower(name); ahead.atEndOfWord() && len(lower) == len(name) {
		return lower
	}
	return ""
}

// assigner returns the assignment operator that comes next, or "".
func (p *parser) assigner() string {
	for _, operator := range []string{"=", "+=", "-=", "*=", "/=", "%=", "??="} {
		if p.starts(operator) {
			return operator
		}
	}
	return ""
}

// atExpression reports whether a statement starts with a value, and not with a command's name.
func (p *parser) atExpression() bool {
	if digits := number().FindString(p.rest); digits != "" {
		after := parser{rest: p.rest[len(digits):]}
		return after.atEndOfWord() || after.starts("..") || after.atOneOf("+*%")
	}
	return p.atOneOf("$(@[{!+," + dashes + singleQuotes + doubleQuotes)
}
