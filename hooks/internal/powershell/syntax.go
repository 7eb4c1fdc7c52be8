// Package powershell parses the PowerShell that people and agents type, and knows the common cmdlets' names and parameters.
// It is not the whole language: where it meets anything else, the tree has an Unreadable node.
package powershell

import (
	"slices"
	"strings"
)

// A Node is a part of a script. What its Text and Parts hold depends on its Kind.
type Node struct {
	Kind  Kind
	Text  string
	Parts []Node
}

// A Kind is what a Node is. Names and operators in a Text are in lower case, except a Parameter's.
type Kind int

// The kinds of node.
const (
	Unreadable Kind = iota // the rest of the script, from a statement that does not parse

	Pipeline   // of Commands, after at most one Expression; Text is "&" if it runs in the background
	Assignment // the target and a statement; Text is the operator
	Control    // if, try, return and the like, by Text, with their conditions and blocks
	ForEach    // the Variable, the list and the Block
	Function   // the Block of the function named Text

	Command   // the name, and then arguments, Parameters and Redirects
	Parameter // -Text, with a part if a colon attaches one
	Redirect  // Text is as in ">" or "2>>", with the file as its part; "2>&1" has none

	Expression // operands, Operators and Redirects, as they were written
	Operator
	Word     // unquoted text
	Quoted   // quoted text, or a number in an Expression
	Joined   // text with variables or substitutions in it
	List     // arguments with commas between them
	Variable // without its $
	Splat    // @Text, which stands for any parameters
	Group    // statements in parentheses, which give a value
	Block    // statements in braces
	Table    // keys and values
	Type     // without its brackets
	Member   // Text of the first part; a second part computes the name
	Method   // a call of Text on the first part, with the others as arguments
	Index    // the first part at the second
)

// Any reports whether a node, or one inside it, passes a test.
func (n Node) Any(test func(Node) bool) bool {
	return test(n) || slices.ContainsFunc(n.Parts, func(part Node) bool { return part.Any(test) })
}

// Literal returns a node's text, unless something has to run to tell it.
func (n Node) Literal() (string, bool) {
	switch n.Kind {
	case Word, Quoted:
		return n.Text, true
	case Parameter:
		return "-" + n.Text, len(n.Parts) == 0
	}
	return "", false
}

// Parse returns a script as a Block.
func Parse(script string) Node {
	p := &parser{rest: script}
	block := Node{Kind: Block, Parts: p.statements("")}
	if p.failed {
		block.Parts = append(block.Parts, Node{Kind: Unreadable})
	}
	return block
}

// statements reads up to and including a closing bracket, or with "" to the end.
func (p *parser) statements(closer string) (all []Node) {
	defer p.nest()()
	for !p.failed {
		p.skipLines()
		switch {
		case p.rest == "" && closer == "", closer != "" && p.take(closer):
			return all
		case p.take(";"), p.take("&&"), p.take("||"):
			continue
		}
		// A command that was cut short may mean something else. The blocks that were complete do not.
		if statement := p.statement(); !p.failed || statement.Kind == Control {
			all = append(all, statement)
		}
	}
	return all
}

// clauses lists the keywords that take blocks, each with those that may go on after a block.
var clauses = map[string]string{
	"if": "elseif else", "try": "catch finally", "do": "while until", "while": "", "for": "", "switch": "", "trap": "",
	"begin": "", "process": "", "end": "",
}

func (p *parser) statement() Node {
	defer p.nest()()
	keyword := p.keyword()
	if _, takesBlocks := clauses[keyword]; !takesBlocks &&
		!listed("foreach function filter param return exit throw break continue", keyword) {
		return p.pipeline()
	}
	p.rest = p.rest[len(keyword):]
	control := Node{Kind: Control, Text: keyword}
	switch keyword {
	case "foreach":
		return p.forEach()
	case "function", "filter":
		return p.function()
	case "param":
		control.Parts = []Node{p.bracketed(Group, "(", ")")}
	case "return", "exit", "throw", "break", "continue":
		if p.skipSpace(); !p.atEndOfCommand() {
			control.Parts = []Node{p.pipeline()}
		}
	default:
		control.Parts = p.clauses(clauses[keyword])
	}
	return control
}

// clauses reads what follows a keyword such as if, through its last block.
func (p *parser) clauses(followers string) (parts []Node) {
	for !p.failed {
		switch p.skipLines(); {
		case p.starts("("):
			parts = append(parts, p.bracketed(Group, "(", ")"))
		case p.starts("["): // what a catch catches
			p.typeName()
		case p.take(","):
		case p.take("-"): // an option of switch
			p.name()
		default:
			parts = append(parts, p.bracketed(Block, "{", "}"))
			p.skipLines()
			next := p.keyword()
			if !listed(followers, next) {
				return parts
			}
			if p.rest = p.rest[len(next):]; next == "while" || next == "until" {
				return append(parts, p.bracketed(Group, "(", ")"))
			}
		}
	}
	return parts
}

func (p *parser) bracketed(kind Kind, opener, closer string) Node {
	p.expect(opener)
	return Node{Kind: kind, Parts: p.statements(closer)}
}

func (p *parser) forEach() Node {
	p.expect("(")
	p.expect("$")
	variable := p.variable()
	if p.skipLines(); !strings.EqualFold(p.name(), "in") {
		p.fail()
	}
	list := Node{Kind: Group, Parts: p.statements(")")}
	return Node{Kind: ForEach, Parts: []Node{variable, list, p.bracketed(Block, "{", "}")}}
}

func (p *parser) function() Node {
	p.skipSpace()
	name := p.word()
	var parameters []Node
	if p.skipLines(); p.starts("(") {
		parameters = []Node{{Kind: Control, Text: "param", Parts: []Node{p.bracketed(Group, "(", ")")}}}
	}
	body := p.bracketed(Block, "{", "}")
	body.Parts = append(parameters, body.Parts...)
	return Node{Kind: Function, Text: strings.ToLower(name.Text), Parts: []Node{body}}
}

func (p *parser) pipeline() Node {
	pipeline := Node{Kind: Pipeline}
	if p.atExpression() {
		first := p.expression(false)
		if operator := p.assigner(); operator != "" {
			p.expect(operator)
			p.skipLines()
			return Node{Kind: Assignment, Text: operator, Parts: []Node{first, p.statement()}}
		}
		pipeline.Parts = []Node{first}
	} else {
		pipeline.Parts = []Node{p.command()}
	}
	for p.takePipe() {
		p.skipLines()
		pipeline.Parts = append(pipeline.Parts, p.command())
	}
	if !p.starts("&&") && p.take("&") {
		pipeline.Text = "&"
	}
	return pipeline
}

// takePipe steps over a |, which may start the next line.
func (p *parser) takePipe() bool {
	before := p.rest
	if p.skipLines(); !p.starts("||") && p.take("|") {
		return true
	}
	if !p.failed {
		p.rest = before
	}
	return false
}

func (p *parser) command() Node {
	if p.take("&") || p.take(". ") {
		p.skipSpace()
	}
	command := Node{Kind: Command, Parts: []Node{p.argument()}}
	for p.skipSpace(); !p.atEndOfCommand(); p.skipSpace() {
		if redirect, found := p.redirect(); found {
			command.Parts = append(command.Parts, redirect)
		} else if parameter, found := p.parameter(); found {
			command.Parts = append(command.Parts, parameter)
		} else {
			command.Parts = append(command.Parts, p.arguments())
		}
	}
	return command
}

func (p *parser) redirect() (Node, bool) {
	operator := redirection().FindString(p.rest)
	if operator == "" {
		return Node{}, false
	}
	p.expect(operator)
	if strings.Contains(operator, "&") {
		return Node{Kind: Redirect, Text: operator}, true
	}
	p.skipSpace()
	return Node{Kind: Redirect, Text: operator, Parts: []Node{p.argument()}}, true
}

func (p *parser) parameter() (Node, bool) {
	before := p.rest
	if p.takeOneOf(dashes) && startsWithLetter(p.rest) {
		parameter := Node{Kind: Parameter, Text: p.name()}
		if p.take(":") {
			p.skipSpace()
			parameter.Parts = []Node{p.arguments()}
			return parameter, true
		}
		if p.atEndOfWord() && !p.starts("`") {
			return parameter, true
		}
	}
	p.rest = before
	return Node{}, false
}

// arguments reads one argument, or a List of them.
func (p *parser) arguments() Node {
	items := []Node{p.argument()}
	for p.skipSpace(); p.take(","); p.skipSpace() {
		p.skipLines()
		items = append(items, p.argument())
	}
	if len(items) == 1 {
		return items[0]
	}
	return Node{Kind: List, Parts: items}
}

func listed(list, word string) bool { return word != "" && slices.Contains(strings.Fields(list), word) }
