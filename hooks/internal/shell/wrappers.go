package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/spelling"
)

// wrappers are programs that run their operands as a command, with the options to step over.
var wrappers = map[string]options.Spec{
	"env":        "unset,u= chdir,C= split-string,S=",
	"sudo":       "user,u= group,g= chdir,D= host,h= prompt,p= ,C= ,R= ,T= ,U=",
	"doas":       ",u= ,C=",
	"command":    "",
	"builtin":    "",
	"exec":       ",a=",
	"nohup":      "",
	"setsid":     "",
	"time":       "format,f= output,o=",
	"nice":       "adjustment,n=",
	"ionice":     "class,c= classdata,n=",
	"stdbuf":     ",i= ,o= ,e=",
	"timeout":    "signal,s= kill-after,k=",
	"flock":      "timeout,w= ,E= command,c=",
	"xargs":      "null,0 ,I= replace,i? max-args,n= max-procs,P= delimiter,d= arg-file,a= ,L= ,E= ,s= ,J=",
	"watch":      "interval,n=",
	"busybox":    "",
	"noglob":     "",
	"nocorrect":  "",
	"caffeinate": ",t= ,w=",
	"chronic":    "",
	"rtk":        "",
	"wsl":        "distribution,d= user,u=",
}

// runners are wrappers that may also install or update something first. Each is named with the words that follow it.
var runners = map[string]options.Spec{
	"npx":            "package,p= call,c= workspace,w=",
	"npm exec":       "package= call,c= workspace,w=",
	"npm x":          "package= call,c= workspace,w=",
	"pnpm exec":      "",
	"pnpm dlx":       "package=",
	"pnpx":           "package=",
	"yarn exec":      "",
	"yarn dlx":       "package,p=",
	"bunx":           "package,p=",
	"bun x":          "package,p=",
	"uv run":         "with,w= python,p= project= directory= package= extra= group= env-file= with-requirements=",
	"uvx":            "from= with,w= python,p=",
	"poetry run":     "",
	"pipenv run":     "",
	"pdm run":        "",
	"hatch run":      "",
	"pipx run":       "spec= python=",
	"pixi run":       "environment,e=",
	"conda run":      "name,n= prefix,p= cwd=",
	"mamba run":      "name,n= prefix,p=",
	"micromamba run": "name,n= prefix,p=",
	"bundle exec":    "",
	"mise exec":      "command,c= cd,C=",
	"mise x":         "command,c= cd,C=",
	"asdf exec":      "",
	"direnv exec":    "",
	"volta run":      "node= npm= yarn=",
	"dotenv":         ",e= ,v=",
	"cross-env":      "",
	"devbox run":     "",
	"python -m":      "",
	"python3 -m":     "",
}

// gnuTools are installed on macOS under their names with a g in front.
var gnuTools = []string{
	"rm", "mv", "cp", "ln", "find", "xargs", "tar", "sed", "truncate", "shred", "tee", "patch", "install", "timeout",
	"env", "dd",
}

var shells = []string{"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"}

// Program returns the name of a command's program, without its directory.
func (c Command) Program() string {
	if len(c.Args) == 0 {
		return ""
	}
	name := spelling.Program(c.Args[0])
	if plain, found := strings.CutPrefix(name, "g"); found && slices.Contains(gnuTools, plain) {
		return plain
	}
	return name
}

// Path makes a word absolute. The result is Unknown if the word is, or if a relative word's directory is.
func (c Command) Path(word string) string {
	typed := spelling.Of(word)
	startsNowhere := !Known(c.Dir) && !typed.IsAbs()
	if !Known(word) || startsNowhere {
		return Unknown
	}
	return typed.From(c.Dir)
}

// run records a command, looking through wrappers, shells and the builtins that change a scope.
func (s *scope) run(command Command) {
	s.depth++
	defer func() { s.depth-- }()
	if s.runWindowsShell(command) {
		return
	}
	program := command.Program()
	spec, wraps := wrappers[program]
	body, isFunction := s.functions[program]
	builtin := slices.Contains([]string{"cd", "pushd", "popd", "eval", "read", "trap"}, program)
	if !wraps && !isFunction && !builtin && !slices.Contains(shells, program) {
		s.runUnderRunner(command)
		s.emit(command)
		if len(command.Args) > 0 {
			s.runEmbedded(s.commands[len(s.commands)-1])
		}
		return
	}
	args := command.Args[1:]
	s.emit(Command{Dir: command.Dir, Reads: command.Reads, Overwrites: command.Overwrites, Appends: command.Appends})
	command.Reads, command.Overwrites, command.Appends = nil, nil, nil
	switch {
	case s.depth > maxDepth:
		s.opaque()
	case isFunction:
		inner := s.child(command, args)
		inner.statement(body)
		s.dir = inner.dir
	case wraps:
		s.unwrap(command, program, spec.ParseLeading(args))
	case program == "eval":
		s.script(strings.Join(args, " "))
	case program == "trap":
		if len(args) > 1 && !strings.HasPrefix(args[0], "-") {
			s.subshell().script(args[0])
		}
	case program == "read":
		line, rest, ends := strings.Cut(command.Input, "\n")
		rawIntoOne := len(args) == 2 && args[0] == "-r"
		oneVariable := len(args) == 1 || rawIntoOne
		wholeLine := ends && rest == "" && oneVariable
		for _, name := range args {
			s.variables[name] = Unknown
			if Fed(command.Input) || wholeLine {
				s.variables[name] = strings.TrimSpace(line)
			}
		}
	case builtin:
		s.changeDirectory(command, program, options.Spec("").Parse(args).Operands)
	default:
		s.runShell(command, options.Spec(",o= ,O= rcfile=").ParseLeading(args))
	}
}

// child is the scope of a function or a shell that a command starts.
func (s *scope) child(command Command, parameters []string) *scope {
	inner := s.subshell()
	inner.dir, inner.arrays["@"], inner.exported, inner.input = command.Dir, parameters, command.Env, ""
	for i, parameter := range parameters {
		inner.variables[strconv.Itoa(i+1)] = parameter
	}
	for _, pair := range command.Env {
		inner.assign(pair)
	}
	return inner
}

func (s *scope) changeDirectory(command Command, program string, operands []string) {
	switch {
	case program == "popd" && len(s.stack) > 0:
		s.dir, s.stack = s.stack[len(s.stack)-1], s.stack[:len(s.stack)-1]
		return
	case program == "pushd":
		s.stack = append(s.stack, s.dir)
	}
	target := s.lookup("HOME")
	if len(operands) > 0 {
		target = operands[0]
	}
	if target == "-" || program == "popd" {
		target = s.lookup("OLDPWD")
	}
	// A cd to a missing directory fails, and an untested failure leaves the script where it was.
	// After any earlier command the directory may exist by then.
	if dir := command.Path(target); Known(dir) && !disk.Exists(dir) && len(s.commands) == 0 && !s.tested {
		return
	}
	s.variables["OLDPWD"], s.dir = s.dir, command.Path(target)
}

func (s *scope) runShell(command Command, parsed options.Parsed) {
	s = s.subshell()
	s.tested = parsed.Has("e")
	operands := parsed.Operands
	readsStdin := len(operands) == 0 || parsed.Has("s") || operands[0] == "-"
	switch {
	case parsed.Has("n", "version", "help"):
	case parsed.Has("c") && len(operands) > 0:
		s.child(command, operands[min(2, len(operands)):]).script(operands[0])
	case readsStdin && command.Input != "":
		s.child(command, operands).script(command.Input)
	default:
		s.opaque()
	}
}

func (s *scope) unwrap(command Command, program string, parsed options.Parsed) {
	args := parsed.Operands
	if dir := parsed.Value("chdir"); dir != "" {
		command.Dir = command.Path(dir)
	}
	switch program {
	case "command":
		if parsed.Has("v", "V") {
			return
		}
	case "env", "sudo":
		args = append(strings.Fields(parsed.Value("split-string")), args...)
		setsEnvironment := func(arg string) bool { return arg == "-" || strings.Contains(arg, "=") }
		for len(args) > 0 && setsEnvironment(args[0]) {
			command.Env, args = append(command.Env, args[0]), args[1:]
		}
	case "rtk":
		if len(args) > 1 && slices.Contains([]string{"proxy", "err", "test", "summary"}, args[0]) {
			args = args[1:]
		} else if len(args) > 1 && args[0] == "read" {
			args = append([]string{"cat"}, args[1:]...)
		}
	case "timeout":
		args = args[min(1, len(args)):]
	case "flock":
		if args = args[min(1, len(args)):]; len(args) > 1 && args[0] == "-c" {
			args = []string{"sh", "-c", args[1]}
		}
	case "xargs":
		for _, fed := range feed(parsed, command.Input) {
			command.Args, command.Input = fed, ""
			s.run(command)
		}
		return
	}
	command.Args = args
	if len(args) > 0 {
		s.run(command)
	}
}

// feed returns the commands that xargs runs. git is always taken to be given a list of files.
func feed(xargs options.Parsed, input string) [][]string {
	const mostLines = 200
	args := slices.Clone(xargs.Operands)
	if len(args) == 0 {
		return nil
	}
	items := strings.Fields(input)
	plainInput := input != "" && Known(input) && !strings.ContainsAny(input, `'"\`)
	plain := plainInput && !xargs.Has("null", "delimiter", "arg-file") && spelling.Program(args[0]) != "git"
	if !plain && Fed(input) && !xargs.Has("arg-file") {
		items = []string{strings.TrimSpace(input)}
	} else if !plain {
		items = []string{Command{}.listing()}
	}
	if !xargs.Has("I", "J", "replace") {
		return [][]string{append(args, items...)}
	}
	if plain {
		items = strings.Split(strings.TrimSpace(input), "\n")
	}
	if len(items) > mostLines {
		items = []string{Command{}.listing()}
	}
	placeholder := cmp.Or(xargs.Value("I"), xargs.Value("J"), xargs.Value("replace"), "{}")
	var commands [][]string
	for _, item := range items {
		commands = append(commands, ReplaceAll(args, placeholder, item))
	}
	return commands
}

// ReplaceAll returns words with a text replaced in each.
func ReplaceAll(words []string, old, replacement string) []string {
	words = slices.Clone(words)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], old, replacement)
	}
	return words
}

// runUnderRunner finds the command that a runner starts.
func (s *scope) runUnderRunner(command Command) {
	if len(command.Args) < 2 || s.depth > maxDepth {
		return
	}
	runner, args := command.Program(), command.Args[1:]
	spec, found := runners[runner]
	if !found {
		runner, args = runner+" "+args[0], args[1:]
		if spec, found = runners[runner]; !found {
			return
		}
	}
	parsed := spec.ParseLeading(args)
	args = parsed.Operands
	switch script := cmp.Or(parsed.Value("call"), parsed.Value("command")); {
	case script != "":
		args = []string{"sh", "-c", script}
	case runner == "direnv exec":
		args = args[min(1, len(args)):]
	case strings.HasPrefix(runner, "mise") && parsed.Dashes < 0: // the tools come first
		args = args[slices.Index(args, "--")+1:]
	}
	for len(args) > 0 && strings.Contains(args[0], "=") {
		args = args[1:]
	}
	if len(args) == 0 {
		return
	}
	inner := Command{
		Args: slices.Clone(args), Dir: command.Dir, Env: command.Env, Input: command.Input, Diverted: command.Diverted,
		Globbed: command.Globbed, Background: command.Background,
	}
	inner.Args[0], _, _ = strings.Cut(inner.Args[0], "@") // as in rimraf@5
	if dir := cmp.Or(parsed.Value("directory"), parsed.Value("cwd"), parsed.Value("cd")); dir != "" {
		inner.Dir = command.Path(dir)
	}
	s.subshell().run(inner)
}

// runEmbedded finds the commands that find -exec and cotenant's own wrappers run.
func (s *scope) runEmbedded(command Command) {
	inner := Command{Dir: command.Dir, Env: command.Env, Background: command.Background}
	args := command.Args
	switch command.Program() {
	case "cotenant":
		dashes := slices.Index(args, "--")
		wraps := func(arg string) bool { return arg == "run" || arg == "lock" || arg == "preflight" }
		if dashes > 0 && !slices.Contains(args[:dashes], "--export") && slices.ContainsFunc(args[:dashes], wraps) {
			inner.Args = args[dashes+1:]
			s.run(inner)
		}
	case "find":
		for i, arg := range args {
			if arg == "-exec" || arg == "-execdir" || arg == "-ok" {
				words := args[i+1:]
				end := slices.IndexFunc(append(slices.Clip(words), ";"), func(word string) bool {
					return word == ";" || word == "+"
				})
				inner.Args = ReplaceAll(words[:end], "{}", command.listing())
				s.run(inner)
			}
		}
	}
}
