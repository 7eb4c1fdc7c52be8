package shell

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/hooks/internal/powershell"
)

// precedence lists the binary operators that are worked out, from those that bind least.
var precedence = [][]string{
	{"-and", "-or"},
	{"-eq", "-ne", "-like", "-notlike", "-match", "-notmatch", "-in", "-notin", "-contains", "-notcontains"},
	{"+"},
	{","},
}

// expression works out operands with operators between them. Any operator that it does not know makes it unknown.
func (r *runspace) expression(parts []powershell.Node) value {
	const mostParts = 1000 // it recurses
	isStrange := func(part powershell.Node) bool {
		isKnown := slices.Contains(slices.Concat(precedence...), part.Text) || part.Text == "-not" || part.Text == "!"
		return part.Kind == powershell.Operator && !isKnown
	}
	if len(parts) == 1 {
		return r.evaluate(parts[0])
	}
	if len(parts) == 0 || len(parts) > mostParts || slices.ContainsFunc(parts, isStrange) {
		if len(parts) == 2 && (parts[1].Text == "++" || parts[1].Text == "--") {
			r.forget(parts[0])
		}
		return unknown(r.evaluateAll(parts))
	}
	for _, operators := range precedence {
		for at, part := range slices.Backward(parts) {
			if part.Kind == powershell.Operator && slices.Contains(operators, part.Text) {
				return r.binary(r.expression(parts[:at]), part.Text, r.expression(parts[at+1:]))
			}
		}
	}
	operand := r.expression(parts[1:])
	switch {
	case parts[0].Kind == powershell.Operator:
		return r.binary(operand, "-eq", truth(false)).ifTruths(operand)
	case parts[0].Kind == powershell.Type && parts[0].Text == "string":
		return r.concatenate(operand)
	}
	return unknown(r.evaluate(parts[0]), operand)
}

// ifTruths returns a value if some others are each true or false, and else an unknown one.
func (v value) ifTruths(operands ...value) value {
	if slices.ContainsFunc(operands, func(one value) bool { return one.text() != isTrue && one.text() != isFalse }) {
		return unknown()
	}
	return v
}

func (r *runspace) binary(left value, operator string, right value) value {
	switch operator {
	case ",":
		return together(left, right)
	case "+":
		if len(left.list()) != 1 {
			return together(left, right)
		}
		return r.concatenate(left, right)
	case "-and", "-or":
		if decides := truth(operator == "-or"); left.text() == decides.text() || right.text() == decides.text() {
			return decides
		}
		return left.ifTruths(left, right)
	case "-contains", "-notcontains":
		left, operator, right = right, strings.Replace(operator, "contains", "in", 1), left
	}
	subject, other := left.text(), right.text()
	if len(left.list()) != 1 || !Known(subject+other) {
		return unknown(left, right)
	}
	test, negated := strings.CutPrefix(strings.Replace(operator, "-ne", "-noteq", 1), "-not")
	switch strings.TrimPrefix(test, "-") {
	case "like":
		return truth(r.matches(other, subject) != negated)
	case "match":
		pattern := r.compiled("(?i)" + other)
		if pattern == nil {
			return unknown()
		}
		// A pattern for Windows has \\ between folders, whichever system reads it.
		return truth((pattern.MatchString(subject) || pattern.MatchString(strings.ReplaceAll(subject, "/", `\`))) != negated)
	}
	return truth(slices.ContainsFunc(right.list(), func(item string) bool { return strings.EqualFold(item, subject) }) != negated)
}

// compiled returns a regular expression, or nil if Go has no such. One filter may be tried on a great many files.
func (f *findings) compiled(pattern string) *regexp.Regexp {
	if _, known := f.patterns[pattern]; !known {
		f.patterns[pattern], _ = regexp.Compile(pattern)
	}
	return f.patterns[pattern]
}

// withItem returns the variables, with $_ set.
func (r *runspace) withItem(item value) map[string]value {
	values := maps.Clone(r.values)
	values["_"] = item
	return values
}

// where returns the items that pass a Where-Object's test. If that cannot be told of any, the whole result is unknown.
func (r *runspace) where(input value, words []powershell.Node) value {
	r.evaluateAll(words)
	test := asTest(words)
	isCostly := func(node powershell.Node) bool {
		return node.Kind == powershell.Command || node.Kind == powershell.ForEach || node.Text == "foreach"
	}
	if test.Kind == powershell.Unreadable || test.Any(isCostly) {
		return unknown(input)
	}
	tester, passed := *r, input
	tester.values, tester.scope = r.withItem(value{}), r.subshell()
	passed.matched, passed.items = true, sync.OnceValue(func() (items []string) {
		for _, item := range input.list() {
			tester.findings = &findings{patterns: r.patterns} // what the test does has been noted above
			tester.values["_"] = input.with(item)
			switch tester.statements(test.Parts).text() {
			case isTrue:
				items = append(items, item)
			case isFalse:
			default:
				return []string{Unknown}
			}
		}
		return items
	})
	return passed
}

// asTest returns the arguments of Where-Object as a Block. "Name -like x" is short for { $_.Name -like x }.
func asTest(words []powershell.Node) powershell.Node {
	type node = powershell.Node
	if len(words) == 1 && words[0].Kind == powershell.Block {
		return words[0]
	}
	if len(words) != 3 || words[0].Kind != powershell.Word || words[1].Kind != powershell.Parameter {
		return node{}
	}
	property := node{Kind: powershell.Member, Text: strings.ToLower(words[0].Text), Parts: []node{{Kind: powershell.Variable, Text: "_"}}}
	operator := node{Kind: powershell.Operator, Text: "-" + strings.ToLower(words[1].Text)}
	comparison := node{Kind: powershell.Expression, Parts: []node{property, operator, words[2]}}
	return node{Kind: powershell.Block, Parts: []node{{Kind: powershell.Pipeline, Parts: []node{comparison}}}}
}
