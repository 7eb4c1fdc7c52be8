package powershell

import (
	"cmp"
	"slices"
	"strings"
)

// expression reads operands and operators, and leaves their precedence to whoever evaluates them.
// Among a method's arguments, a comma ends it.
func (p *parser) expression(isArgument bool) Node {
	expression := Node{Kind: Expression}
	for p.skipSpace(); !p.atEndOfCommand() && !p.starts("]") && p.assigner() == ""; p.skipSpace() {
		if isArgument && p.starts(",") {
			break
		}
		if redirect, found := p.redirect(); found {
			expression.Parts = append(expression.Parts, redirect)
		} else if operator := p.operator(); operator != "" {
			expression.Parts = append(expression.Parts, Node{Kind: Operator, Text: operator})
			if p.refuseJoined(); operator != "++" && operator != "--" {
				p.skipLines()
			}
		} else {
			expression.Parts = append(expression.Parts, p.operand())
			p.refuseJoined()
		}
	}
	if len(expression.Parts) == 0 {
		p.fail()
	}
	return expression
}

func (p *parser) operator() string {
	for _, operator := range []string{"++", "--", "..", "??", "+", "*", "/", "%", "!", ",", "?", ":"} {
		if p.take(operator) {
			return operator
		}
	}
	switch {
	case !p.takeOneOf(dashes):
		return ""
	case startsWithLetter(p.rest):
		return "-" + strings.ToLower(p.name())
	}
	return "-"
}

// operand reads a value with the members, calls and indexes that follow it.
func (p *parser) operand() Node {
	defer p.nest()()
	const longestChain = 50 // each link makes the tree deeper
	value := p.primary()
	for range longestChain {
		switch {
		case p.starts("[") && value.Kind != Type:
			p.next()
			value = Node{Kind: Index, Parts: []Node{value, p.expression(false)}}
			p.expect("]")
		case p.atMember():
			value = p.member(value)
		default:
			return value
		}
	}
	p.fail()
	return value
}

func (p *parser) atMember() bool {
	ahead := *p
	return (ahead.take(".") || ahead.take("::")) && (isNamePart(ahead.peek()) || ahead.atOneOf(`$('"`))
}

func (p *parser) member(of Node) Node {
	p.rest = strings.TrimLeft(p.rest, ".:")
	member := Node{Kind: Member, Text: strings.ToLower(p.name()), Parts: []Node{of}}
	if member.Text == "" {
		member.Parts = append(member.Parts, p.primary())
	}
	if p.starts("{") { // as in .ForEach{ }
		member.Kind, member.Parts = Method, append(member.Parts, p.primary())
	} else if p.take("(") {
		member.Kind = Method
		for p.skipLines(); !p.failed && !p.take(")"); p.skipLines() {
			if !p.take(",") {
				member.Parts = append(member.Parts, p.expression(true))
			}
		}
	}
	return member
}

func (p *parser) primary() Node {
	switch {
	case p.take("$("), p.take("@("), p.take("("):
		return Node{Kind: Group, Parts: p.statements(")")}
	case p.take("{"):
		return Node{Kind: Block, Parts: p.statements("}")}
	case p.take("@{"):
		return p.table()
	case p.take("@"):
		return p.hereString()
	case p.take("$"):
		return p.variable()
	case p.starts("["):
		return p.typeName()
	case p.atOneOf(singleQuotes + doubleQuotes):
		var text pieces
		p.quoted(&text)
		return text.node(Quoted)
	}
	digits := number().FindString(p.rest)
	if p.take(digits); digits == "" {
		p.fail()
	}
	return Node{Kind: Quoted, Text: digits}
}

func (p *parser) table() Node {
	table := Node{Kind: Table}
	for p.skipLines(); !p.failed && !p.take("}"); p.skipLines() {
		if p.take(";") {
			continue
		}
		if p.name() == "" {
			table.Parts = append(table.Parts, p.operand())
		}
		p.expect("=")
		p.skipLines()
		table.Parts = append(table.Parts, p.statement())
	}
	return table
}

func (p *parser) typeName() Node {
	var name strings.Builder
	for depth := 0; !p.failed; {
		character := p.next()
		name.WriteString(character)
		if depth += strings.Count(character, "[") - strings.Count(character, "]"); depth == 0 {
			break
		}
	}
	inner := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(name.String()), "["), "]")
	return Node{Kind: Type, Text: strings.TrimPrefix(inner, "system.")}
}

// variable reads what follows a $.
func (p *parser) variable() Node {
	var name string
	switch {
	case p.take("{"):
		var closed bool
		if name, p.rest, closed = strings.Cut(p.rest, "}"); !closed || strings.Contains(name, "`") {
			p.fail()
		}
	case p.atOneOf("?$^"):
		name = p.next()
	default:
		if name = p.name(); !p.starts("::") && p.take(":") {
			name += ":" + p.name()
		}
	}
	if name == "" {
		p.fail()
	}
	return Node{Kind: Variable, Text: strings.ToLower(name)}
}

// argument reads one word of a command.
func (p *parser) argument() Node {
	defer p.refuseJoined()
	ahead := *p
	if ahead.take("@") && ahead.name() != "" && ahead.atEndOfWord() {
		p.next()
		return Node{Kind: Splat, Text: strings.ToLower(p.name())}
	}
	isValue := p.atOneOf("({"+singleQuotes+doubleQuotes) || slices.ContainsFunc([]string{"$(", "@(", "@{", "@'", `@"`}, p.starts)
	if ahead = *p; ahead.take("$") && ahead.atVariable() { // $a.b is a member, and $a\b is text
		ahead.variable()
		isValue = ahead.atEndOfWord() || ahead.atMember() || ahead.starts("[")
	}
	if isValue {
		return p.operand()
	}
	return p.word()
}

func (p *parser) atVariable() bool { return isNamePart(p.peek()) || p.atOneOf("{?$^") }

// word reads text that does not start with a quote, and may go on through any.
func (p *parser) word() Node {
	if p.atEndOfWord() || p.atOneOf("<>") {
		p.fail()
	}
	var text pieces
	var unquoted strings.Builder
	startsAsName := p.atOneOf(dashes + ":]")
	for !p.atEndOfWord() {
		if p.atOneOf(singleQuotes + doubleQuotes) {
			p.quoted(&text)
		} else {
			unquoted.WriteRune(p.peek())
			p.expanding(&text)
		}
	}
	// PowerShell may end the word earlier in these cases, and take the rest for a call, a redirection or a command.
	has := func(sign string) bool { return strings.Contains(unquoted.String(), sign) }
	mayBeCall := has(".") && p.starts("(") // as in $file?.Delete()
	mayRedirect := has(">") && len(text.done) > 0
	escapesNothing := startsAsName && has("`") // the name of a parameter or a label has no escapes
	if mayBeCall || mayRedirect || escapesNothing {
		p.fail()
	}
	return text.node(Word)
}

// quoted reads a string in either kind of quotes. A doubled quote stands for one.
func (p *parser) quoted(text *pieces) {
	quotes := singleQuotes
	if p.atOneOf(doubleQuotes) {
		quotes = doubleQuotes
	}
	for p.next(); !p.failed; {
		switch closes := p.takeOneOf(quotes); {
		case closes && !p.atOneOf(quotes):
			return
		case closes || quotes == singleQuotes:
			text.plain.WriteString(p.next())
		default:
			p.expanding(text)
		}
	}
}

// hereString reads what follows the @ that starts one.
func (p *parser) hereString() Node {
	quotes := singleQuotes
	if p.atOneOf(doubleQuotes) {
		quotes = doubleQuotes
	}
	opens := p.takeOneOf(quotes)
	if p.rest = strings.TrimLeft(p.rest, " \t"); !opens || !p.atOneOf(newlines) {
		p.fail()
	}
	var text pieces
	for isFirst := true; !p.failed; isFirst = false {
		ahead := *p
		endsLine := ahead.take("\r\n") || ahead.takeOneOf(newlines)
		switch after := ahead.rest; {
		case endsLine && ahead.takeOneOf(quotes) && ahead.take("@"):
			p.rest = ahead.rest
			return text.node(Quoted)
		case isFirst:
			p.rest = after
		case quotes == singleQuotes:
			text.plain.WriteString(p.next())
		default:
			p.expanding(&text)
		}
	}
	return Node{}
}

var escapes = map[string]string{"n": "\n", "r": "\r", "t": "\t", "0": "\x00", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}

// expanding reads one character, escape, variable or substitution.
func (p *parser) expanding(text *pieces) {
	switch character := p.next(); {
	case character == "`":
		escaped := p.next()
		text.plain.WriteString(cmp.Or(escapes[escaped], escaped))
	case character == "$" && p.take("("):
		text.add(Node{Kind: Group, Parts: p.statements(")")})
	case character == "$" && p.atVariable():
		text.add(p.variable())
	default:
		text.plain.WriteString(character)
	}
}

// pieces collects a text that may have variables and substitutions in it.
type pieces struct {
	done  []Node
	plain strings.Builder
}

func (t *pieces) add(computed Node) {
	t.done = append(t.done, Node{Kind: Quoted, Text: t.plain.String()}, computed)
	t.plain.Reset()
}

// node returns the text, as the given kind if it is plain.
func (t *pieces) node(kind Kind) Node {
	last := Node{Kind: kind, Text: t.plain.String()}
	if len(t.done) == 0 {
		return last
	}
	return Node{Kind: Joined, Parts: append(t.done, last)}
}
