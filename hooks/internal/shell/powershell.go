package shell

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/powershell"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A runspace follows one PowerShell script. Every script block counts as run, and every branch as taken unless a test of files rules it out.
type runspace struct {
	*scope
	values   map[string]value // of the variables
	bodies   map[string]powershell.Node
	looping  []string // the variables that hold the current items of loops
	startDir string   // .NET's methods take paths from here, whatever the location is
	// captured is set while output becomes a value or goes to a file, so that the agent does not see it.
	captured bool
}

func (s *scope) powerShell(script string) {
	if len(script) > MaxSize {
		s.opaque()
		return
	}
	r := &runspace{scope: s, values: map[string]value{}, bodies: map[string]powershell.Node{}, startDir: s.dir}
	r.statements(powershell.Parse(script).Parts)
}

// statements runs statements, and returns all their output.
func (r *runspace) statements(all []powershell.Node) value {
	var outputs []value
	for _, statement := range all {
		outputs = append(outputs, r.statement(statement))
	}
	return together(outputs...)
}

func (r *runspace) statement(node powershell.Node) value {
	r.depth++
	defer func() { r.depth-- }()
	if r.steps++; r.isSpent() {
		r.opaque()
		return unknown()
	}
	switch node.Kind {
	case powershell.Pipeline:
		background := r.background
		r.background = background || node.Text == "&"
		defer func() { r.background = background }()
		return r.pipeline(node.Parts)
	case powershell.Assignment:
		r.assignment(node)
	case powershell.Function:
		r.bodies[node.Text] = node.Parts[0]
	case powershell.ForEach:
		return r.forEach(node.Parts[0].Text, r.evaluate(node.Parts[1]), node.Parts[2:])
	case powershell.Control:
		return r.control(node)
	default:
		r.opaque()
	}
	return value{}
}

func (r *runspace) control(node powershell.Node) value {
	var outputs []value
	condition := Unknown
	for _, part := range node.Parts {
		switch part.Kind {
		case powershell.Group:
			// No other condition is trusted: a variable holds what the last branch gave it, taken or not.
			if condition = r.evaluate(part).text(); node.Text != "if" || !testsOnlyAPath(part) && !r.testsOnlyAnItem(part) {
				condition = Unknown
			}
		case powershell.Block:
			if condition != isFalse {
				outputs = append(outputs, r.statements(part.Parts))
			}
			if condition == isTrue {
				return unknown(outputs...)
			}
			condition = Unknown
		default:
			outputs = append(outputs, r.statement(part))
		}
	}
	if node.Text == "param" { // the caller may give other values than the defaults
		r.forget(node)
	}
	if len(outputs) == 0 {
		return value{}
	}
	return unknown(outputs...)
}

// testsOnlyAPath reports whether a condition is one call of Test-Path, or its negation.
func testsOnlyAPath(node powershell.Node) bool {
	if node.Kind == powershell.Command {
		return powershell.CmdletOf(node.Parts[0].Text) == "Test-Path"
	}
	operands := lists.Filter(node.Parts, func(part powershell.Node) bool { return part.Kind != powershell.Operator })
	return len(operands) == 1 && testsOnlyAPath(operands[0])
}

// testsOnlyAnItem reports whether a condition depends on nothing but the current items of loops, as $_.Name -like 'a*' does.
func (r *runspace) testsOnlyAnItem(condition powershell.Node) bool {
	return !condition.Any(func(node powershell.Node) bool {
		return node.Kind == powershell.Command || node.Kind == powershell.Variable && !slices.Contains(r.looping, node.Text)
	})
}

// hasRemovedNothing reports whether a file that is on disk now is sure to be there at this point of the script.
func (r *runspace) hasRemovedNothing() bool {
	return !slices.ContainsFunc(r.commands, func(command Command) bool {
		return len(command.Args) > 0 && !slices.Contains([]string{"cd", "pushd", "popd", "mkdir", "cat"}, command.Program())
	})
}

// forget makes each variable in a node unknown.
func (r *runspace) forget(node powershell.Node, madeFrom ...value) {
	if node.Kind == powershell.Variable {
		r.values[node.Text] = unknown(append(madeFrom, r.values[node.Text])...)
	}
	for _, part := range node.Parts {
		r.forget(part, madeFrom...)
	}
}

func (r *runspace) assignment(node powershell.Node) {
	target, assigned := node.Parts[0], r.capturing(func() value { return r.statement(node.Parts[1]) })
	operands := lists.Filter(target.Parts, func(part powershell.Node) bool { return part.Kind != powershell.Type })
	if len(operands) != 1 || operands[0].Kind != powershell.Variable || node.Text != "=" {
		r.evaluate(target)
		r.forget(target, assigned)
		return
	}
	if name, isExported := strings.CutPrefix(operands[0].Text, "env:"); isExported {
		pair := strings.ToUpper(name) + "=" + assigned.text()
		r.assign(pair)
		r.exported = append(r.exported, pair)
		return
	}
	r.values[operands[0].Text] = assigned
}

func (r *runspace) capturing(run func() value) value {
	captured := r.captured
	r.captured = true
	defer func() { r.captured = captured }()
	return run()
}

// forEach runs blocks with a variable set to each item. A long list is given whole, as most cmdlets take one.
func (r *runspace) forEach(variable string, items value, blocks []powershell.Node) value {
	const mostRounds = 200
	rounds := []value{items}
	if all := items.list(); len(all) == 0 {
		rounds = []value{unknown(items)}
	} else if len(all) <= mostRounds {
		rounds = nil
		for _, item := range all {
			rounds = append(rounds, items.with(item))
		}
	}
	outer, looping := r.variable(variable), r.looping
	r.looping = append(slices.Clip(looping), variable)
	defer func() { r.values[variable], r.looping = outer, looping }()
	var outputs []value
	for _, r.values[variable] = range rounds {
		for _, block := range blocks {
			outputs = append(outputs, r.statements(block.Parts))
		}
	}
	output := together(outputs...)
	output.madeFrom = lists.Distinct(slices.Concat(output.madeFrom, items.madeFrom))
	return output
}

// A stage is one command of a pipeline.
type stage struct {
	name      string // as it was typed
	words     []powershell.Node
	redirects []powershell.Node
	input     value
	piped     bool
	feeder    int // the number of the program whose output is the input, or 0
}

func (r *runspace) pipeline(elements []powershell.Node) (output value) {
	captured, feeder := r.captured, 0
	defer func() { r.captured = captured }()
	for i, element := range elements {
		this := stage{input: output, piped: i > 0, feeder: feeder}
		for _, part := range element.Parts {
			if part.Kind == powershell.Redirect {
				this.redirects = append(this.redirects, part)
			} else {
				this.words = append(this.words, part)
			}
		}
		r.captured = captured || slices.ContainsFunc(this.redirects, divertsOutput) || slices.ContainsFunc(elements[i+1:], hidesInput)
		if feeder = 0; element.Kind == powershell.Expression {
			output = r.expression(this.words)
			redirected := r.redirected(this)
			if len(redirected.Overwrites) > 0 && len(output.madeFrom) > 0 { // as in (Get-Content f) -replace a, b > f
				redirected.Called, redirected.MadeFrom = "the > redirection", output.madeFrom
			}
			r.emit(redirected)
		} else {
			output, feeder = r.command(this)
		}
	}
	return output
}

func divertsOutput(redirect powershell.Node) bool {
	return len(redirect.Parts) > 0 && strings.ContainsAny(redirect.Text[:1], ">1*")
}

// hidesInput reports whether the agent may not get to see the lines that are piped to a command.
func hidesInput(command powershell.Node) bool {
	shows := []string{"Select-Object", "Out-String", "Out-Host", "Write-Output", "Write-Host"}
	return !slices.Contains(shows, powershell.CmdletOf(command.Parts[0].Text)) ||
		slices.ContainsFunc(command.Parts, func(part powershell.Node) bool { return part.Kind == powershell.Redirect })
}

// redirected returns a Command that has only a stage's redirections.
func (r *runspace) redirected(this stage) Command {
	command := r.here()
	for _, redirect := range this.redirects {
		if len(redirect.Parts) == 0 {
			continue
		}
		files := r.paths(r.evaluate(redirect.Parts[0])) // none for $null
		if command.Diverted = command.Diverted || divertsOutput(redirect); strings.HasSuffix(redirect.Text, ">>") {
			command.Appends = append(command.Appends, files...)
		} else {
			command.Overwrites = append(command.Overwrites, files...)
		}
	}
	return command
}

// command runs a stage. If that is a program, it also returns its number.
func (r *runspace) command(this stage) (output value, program int) {
	first := this.words[0]
	this.words = this.words[1:]
	body, isBlock := first, first.Kind == powershell.Block
	if !isBlock {
		this.name = r.evaluate(first).text()
		body, isBlock = r.bodies[strings.ToLower(this.name)]
	}
	if isBlock {
		r.evaluateAll(this.words)
		r.emit(r.redirected(this))
		inner := *r
		inner.values = maps.Clone(r.values)
		return inner.statements(body.Parts), 0
	}
	cmdlet := powershell.CmdletOf(this.name)
	arguments, bound := powershell.Bind(cmdlet, this.words)
	if cmdlet == "" || !bound && powershell.MayBeProgram(this.name) { // as in rm -rf
		return r.program(this)
	}
	r.emit(r.redirected(this))
	return r.cmdlet(cmdlet, this, arguments), 0
}

// program runs what is no known cmdlet, as sh would.
func (r *runspace) program(this stage) (output value, number int) {
	command, arguments := r.redirected(this), r.evaluateAll(this.words)
	isArgument := func(word string) bool { return word != "--%" }
	command.Args = append([]string{cmp.Or(this.name, Unknown)}, lists.Filter(arguments.list(), isArgument)...)
	command.Globbed, command.Captured = arguments.matched, r.captured
	if this.piped {
		command.Input = strings.Join(this.input.list(), "\n") + "\n"
	}
	before := len(r.commands)
	r.runOnWindows(command)
	if len(r.commands) == before {
		return unknown(), 0
	}
	r.pipe(this.feeder, before)
	last := r.commands[len(r.commands)-1]
	output = texts(substituted(last))
	if output.matched = true; last.Program() != "git" { // git does not print a named file as it is on disk
		output.madeFrom = slices.Concat(this.input.madeFrom, r.paths(arguments))
	}
	return output, len(r.commands)
}
