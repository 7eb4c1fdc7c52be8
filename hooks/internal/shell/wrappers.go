package shell

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/internal/disk"
)

// wrappers are programs that run their operands as a command, with the options to step over.
var wrappers = map[string]options.Spec{
	"env": "unset,u= chdir,C= split-string,S=", "sudo": "user,u= group,g= chdir,D= host,h= prompt,p= ,C= ,R= ,T= ,U=", "doas": ",u= ,C=",
	"command": "", "builtin": "", "exec": ",a=", "nohup": "", "setsid": "", "time": "format,f= output,o=", "nice": "adjustment,n=",
	"ionice": "class,c= classdata,n=", "stdbuf": ",i= ,o= ,e=", "timeout": "signal,s= kill-after,k=", "flock": "timeout,w= ,E= command,c=",
	"xargs": "null,0 ,I= replace,i? max-args,n= max-procs,P= delimiter,d= arg-file,a= ,L= ,E= ,s= ,J=", "watch": "interval,n=", "busybox": "",
}

var shells = []string{"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"}

// Program returns the name of a command's program, without its directory.
func (c Command) Program() string {
	if len(c.Args) == 0 {
		return ""
	}
	return strings.TrimSuffix(path.Base(c.Args[0]), ".exe")
}

// Path makes a word absolute. The result holds Unknown if the word or the directory does.
func (c Command) Path(word string) string {
	if !Known(word) || !Known(c.Dir) && !filepath.IsAbs(word) {
		return Unknown
	}
	return disk.From(c.Dir, word)
}

// run records a command, looking through wrappers, shells and the builtins that change a scope.
func (s *scope) run(command Command) {
	s.depth++
	defer func() { s.depth-- }()
	program := command.Program()
	spec, wraps := wrappers[program]
	body, isFunction := s.functions[program]
	builtin := slices.Contains([]string{"cd", "pushd", "popd", "eval", "read", "trap"}, program)
	if !wraps && !isFunction && !builtin && !slices.Contains(shells, program) {
		s.emit(command)
		s.runEmbedded(command)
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
		for _, name := range args {
			s.variables[name] = Unknown
			if command.Input == listing {
				s.variables[name] = listing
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
	// When nothing can have made the directory and nothing checks, the script carries on where it is.
	if dir := command.Path(target); Known(dir) && !disk.Exists(dir) && len(s.commands) == 0 && !s.tested {
		return
	}
	s.variables["OLDPWD"], s.dir = s.dir, command.Path(target)
}

func (s *scope) runShell(command Command, parsed options.Parsed) {
	s = s.subshell()
	s.tested = parsed.Has("e")
	switch operands := parsed.Operands; {
	case parsed.Has("n", "version", "help"):
	case parsed.Has("c") && len(operands) > 0:
		s.child(command, operands[min(2, len(operands)):]).script(operands[0])
	case (len(operands) == 0 || parsed.Has("s") || operands[0] == "-") && command.Input != "":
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
		for len(args) > 0 && (args[0] == "-" || strings.Contains(args[0], "=")) {
			command.Env, args = append(command.Env, args[0]), args[1:]
		}
	case "timeout":
		args = args[min(1, len(args)):]
	case "flock":
		if args = args[min(1, len(args)):]; len(args) > 1 && args[0] == "-c" {
			args = []string{"sh", "-c", args[1]}
		}
	case "xargs":
		args, command.Input = feed(parsed, command.Input), ""
	}
	command.Args = args
	if len(args) > 0 {
		s.run(command)
	}
}

// feed returns the command that xargs runs. git is always taken to be given a list of files.
func feed(xargs options.Parsed, input string) []string {
	args := slices.Clone(xargs.Operands)
	switch {
	case len(args) == 0:
		return nil
	case xargs.Has("I", "J", "replace"):
		placeholder := cmp.Or(xargs.Value("I"), xargs.Value("J"), xargs.Value("replace"), "{}")
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], placeholder, listing)
		}
		return args
	case input == "" || !Known(input) || strings.ContainsAny(input, `'"\`) || xargs.Has("null", "delimiter", "arg-file") || path.Base(args[0]) == "git":
		return append(args, listing)
	}
	return append(args, strings.Fields(input)...)
}

// runEmbedded finds the commands that find -exec and cotenant's own wrappers run.
func (s *scope) runEmbedded(command Command) {
	inner := Command{Dir: command.Dir, Env: command.Env, Background: command.Background}
	args := command.Args
	switch command.Program() {
	case "cotenant":
		dashes := slices.Index(args, "--")
		if dashes > 0 && !slices.Contains(args[:dashes], "--export") &&
			slices.ContainsFunc(args[:dashes], func(arg string) bool { return arg == "run" || arg == "lock" || arg == "preflight" }) {
			inner.Args = args[dashes+1:]
			s.run(inner)
		}
	case "find":
		for i, arg := range args {
			if arg != "-exec" && arg != "-execdir" && arg != "-ok" {
				continue
			}
			inner.Args = nil
			for _, word := range args[i+1:] {
				if word == ";" || word == "+" {
					break
				}
				inner.Args = append(inner.Args, strings.ReplaceAll(word, "{}", listing))
			}
			s.run(inner)
		}
	}
}
