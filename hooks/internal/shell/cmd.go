package shell

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/batch"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
)

var (
	cmdVariable = text.Pattern(`%\w{2,}(:[^%]*)?%|%~\w+`)
	cmdSwitches = text.Pattern(`^(/[-?A-Za-z]{1,3}(:[^/]*)?)+$`)
)

// cmd follows a line for Windows' cmd. Its builtins are recorded as the sh commands that do the same.
func (s *scope) cmd(script string) {
	if len(script) > MaxSize {
		s.opaque()
		return
	}
	commands, whole := batch.Parse(script)
	start := s.subshell() // cmd expands a line's variables before it runs any of it
	start.variables["CD"] = s.dir
	s.cmdCommands(commands, func(word string) string {
		return cmdVariable().ReplaceAllStringFunc(word, func(name string) string { return start.environment(strings.Trim(name, "%")) })
	})
	if !whole {
		s.opaque()
	}
}

func (s *scope) cmdCommands(commands []batch.Command, expand func(string) string) {
	s.depth++
	defer func() { s.depth-- }()
	for i := 0; i < len(commands); i++ {
		if s.steps++; s.isSpent() {
			s.opaque()
			return
		}
		if commands[i].Name() != "for" || i+1 == len(commands) {
			s.cmdCommand(commands[i], expand)
			continue
		}
		// The loop's set comes next, and its body is all the rest of the group.
		loop, set, body := commands[i], commands[i+1], commands[i+2:]
		if end := slices.IndexFunc(body, func(one batch.Command) bool { return one.Depth < loop.Depth }); end >= 0 {
			body = body[:end]
		}
		variable, items := s.cmdLoop(loop.Args(), set, expand)
		for _, item := range items {
			s.cmdCommands(body, func(word string) string { return expand(strings.ReplaceAll(word, variable, item)) })
		}
		i += 1 + len(body)
	}
}

// cmdLoop returns the variable of a for loop, and the values that it takes.
func (s *scope) cmdLoop(header []string, set batch.Command, expand func(string) string) (variable string, items []string) {
	const mostRounds = 200
	switches, operands := cmdArguments(header)
	if len(operands) < 2 || len(set.Words) == 0 {
		return Unknown, []string{Unknown}
	}
	variable, words := operands[len(operands)-2], append([]string{set.Words[0].Text}, set.Args()...)
	root, wanted := s.dir, listing{onlyDirs: switches["d"], onlyFiles: !switches["d"]}
	if switches["r"] {
		root, wanted.depth = windowsPath(s.dir, expand(append(operands[:len(operands)-2], ".")[0])), anyDepth
	}
	if line := strings.Join(words, " "); switches["f"] && strings.HasPrefix(line, "'") {
		before := len(s.commands)
		s.subshell().cmd(strings.Trim(line, "'"))
		if s.capture(before); len(s.commands) > before {
			return variable, []string{substituted(s.commands[len(s.commands)-1])}
		}
	}
	for _, word := range words {
		for pattern := range strings.SplitSeq(expand(strings.Trim(word, ",")), ",") {
			if wanted.depth > 0 {
				wanted.filter = []string{asWildcards(pattern)}
				items = append(items, s.list(root, ".", wanted)...)
			} else if strings.ContainsAny(pattern, "*?") {
				items = append(items, s.list(root, asWildcards(pattern), wanted)...)
			} else {
				items = append(items, pattern)
			}
		}
	}
	if switches["f"] || switches["l"] || len(items) > mostRounds {
		items = []string{Unknown}
	}
	return variable, items
}

// asWildcards turns cmd's pattern into PowerShell's.
func asWildcards(pattern string) string {
	return strings.NewReplacer("[", "[[]", "*.*", "*").Replace(pattern)
}

// cmdArguments sorts a builtin's arguments. Switches may be run together, as in /s/q.
func cmdArguments(args []string) (switches map[string]bool, operands []string) {
	switches = map[string]bool{}
	for _, arg := range args {
		if !cmdSwitches().MatchString(arg) {
			operands = append(operands, arg)
			continue
		}
		for name := range strings.SplitSeq(strings.ToLower(arg[1:]), "/") {
			switches[name] = true
		}
	}
	return switches, operands
}

func (s *scope) cmdCommand(typed batch.Command, expand func(string) string) {
	command := s.here()
	for _, redirect := range typed.Redirects {
		file := windowsPath(s.dir, expand(redirect.File))
		command.Diverted = command.Diverted || redirect.Operator != "<" && cmp.Or(redirect.Stream, "1") == "1"
		switch {
		case redirect.IsToNowhere():
		case redirect.Operator == "<":
			command.Reads, command.Input = append(command.Reads, file), Unknown
		case redirect.Operator == ">>":
			command.Appends = append(command.Appends, file)
		default:
			command.Overwrites = append(command.Overwrites, file)
		}
	}
	typed = typed.AsBuiltinSplits()
	name, args := expand(typed.Name()), typed.Args()
	for i, arg := range args {
		args[i] = expand(arg)
	}
	feeder, before := 0, len(s.commands)
	if typed.Piped && before > 0 {
		feeder, command.Input = before, s.commands[before-1].Output()
	}
	switch {
	case name == "type":
		command.Args = append([]string{"cat", "--"}, s.cmdFiles(args, listing{onlyFiles: true}).list()...)
		s.emit(command)
	case name == "" || batch.OnlyPrints(name):
		command.Args = []string{"true"}
		s.emit(command)
	case s.cmdBuiltin(name, args):
		s.emit(command)
	default:
		command.Args = append([]string{name}, args...)
		s.runOnWindows(command)
	}
	s.pipe(feeder, before)
}

// cmdFiles returns the files that a builtin's operands match. A folder stands for what is in it.
func (s *scope) cmdFiles(operands []string, wanted listing) value {
	found := files()
	for _, operand := range operands {
		file := windowsPath(s.dir, operand)
		if !Known(file) || wanted.depth == 0 && !strings.ContainsAny(operand, "*?") && !disk.IsDir(file) {
			found = together(found, files(file))
			continue
		}
		found = together(found, files(s.list(s.dir, asWildcards(operand), wanted)...))
		found.matched = true
	}
	return found
}

// cmdBuiltin follows one of the commands that change files or the scope, and reports whether the name is one.
func (s *scope) cmdBuiltin(name string, args []string) bool {
	switches, operands := cmdArguments(args)
	first, second := append(slices.Clip(operands), "")[0], append(slices.Clip(operands), ".", ".")[1]
	wanted := listing{onlyFiles: true, hidden: true}
	if switches["s"] {
		wanted.depth = anyDepth
	}
	switch name {
	case "cd", "chdir", "pushd", "popd":
		if target := strings.Join(operands, " "); target != "" || name == "popd" {
			s.changeDirectory(s.here(), strings.Replace(name, "chdir", "cd", 1), []string{windowsPath(s.dir, target)})
		}
	case "set":
		if variable, value, sets := strings.Cut(strings.Join(operands, " "), "="); sets {
			s.exported = append(s.exported, strings.ToUpper(variable)+"="+strings.TrimSpace(value))
		}
	case "del", "erase":
		s.remove(name, s.cmdFiles(operands, wanted), false)
	case "rd", "rmdir":
		for _, operand := range operands {
			if dir := windowsPath(s.dir, operand); switches["s"] && (disk.IsDir(dir) || !Known(dir)) {
				s.remove(name, files(dir), true)
			}
		}
	case "copy", "xcopy", "move", "ren", "rename":
		if first == "" || strings.Contains(strings.Join(operands, ""), "+") || strings.ContainsAny(second, "*?") {
			s.opaque()
			break
		}
		sources := files(s.glob(s.dir, asWildcards(first), true)...)
		sources.matched = strings.ContainsAny(first, "*?")
		switch destination := windowsPath(s.dir, second); {
		case strings.HasPrefix(name, "ren"):
			s.rename(name, sources, second)
		case name == "move":
			s.transfer(name, []string{"mv"}, sources, destination)
		case disk.IsDir(windowsPath(s.dir, first)): // what is in it is copied
			s.transfer(name, []string{"cp", "-T"}, sources, destination)
		default:
			s.transfer(name, []string{"cp"}, sources, destination)
		}
	default:
		return false
	}
	return true
}
