package guard

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/disk"
)

// readOnly lists the programs that write no file except through a redirection.
const readOnly = " : [ true false test echo printf pwd ls tree stat file wc du df date cal sleep whoami id uname hostname which type whereis " +
	"basename dirname realpath readlink grep egrep fgrep rg ag diff cmp comm cut tr paste column fold rev tac od hexdump strings " +
	"md5sum sha1sum sha256sum shasum cksum jq ps pgrep top free uptime printenv set unset export exit return wait kill pkill seq expr " +
	"nproc man lsof mkdir rmdir shift shopt umask alias ulimit getconf tput clear yes history cloc tokei locale base32 sha512sum zcat zgrep "

// viewers show a file's content, so that the writer has read it.
const viewers = " cat head tail less more bat nl "

func listed(list, word string) bool { return word != "" && strings.Contains(list, " "+word+" ") }

// formatters rewrite the files that they are given, when they have one of these flags ("" for always).
var formatters = map[string][]string{
	"gofmt": {"-w"}, "goimports": {"-w"}, "gofumpt": {"-w"}, "shfmt": {"-w"}, "prettier": {"--write", "-w"},
	"clang-format": {"-i"}, "black": {""}, "rustfmt": {""}, "isort": {""},
}

func (s *Session) command(ctx context.Context, command shell.Command) error {
	if err := s.each(ctx, command, "the > redirection", command.Overwrites, overwriting); err != nil {
		return err
	}
	if err := s.each(ctx, command, "the >> redirection", command.Appends, appending); err != nil || len(command.Args) == 0 {
		return err
	}
	if output := command.Output(); command.Diverted && shell.Known(output) {
		for _, file := range command.Overwrites {
			s.foresee(ctx, command.Path(file), func(string) (string, bool) { return output, true })
		}
		for _, file := range command.Appends {
			s.foresee(ctx, command.Path(file), func(old string) (string, bool) { return old + output, true })
		}
	}
	program, args := command.Program(), command.Args[1:]
	s.followContent(command)
	switch {
	case listed(readOnly, program):
	case listed(viewers, program):
		s.view(ctx, command, append(options.Spec("lines,n? ,c?").Parse(args).Operands, command.Reads...))
	case program == "git":
		return s.git(ctx, command)
	case program == "cotenant":
		return s.cotenant(ctx, command)
	case formatters[program] != nil:
		return s.format(ctx, command, formatters[program])
	default:
		return s.fileProgram(ctx, command, program, args)
	}
	return nil
}

// followContent notes which files a command's output is made from.
func (s *Session) followContent(command shell.Command) {
	if !command.Piped {
		s.piped = nil
	}
	for _, word := range slices.Concat(command.Args[1:], command.Reads) {
		if !listed(" git echo printf ", command.Program()) { // which print no file that they name, or another version of it
			s.piped = append(s.piped, command.Path(word))
		}
	}
	for _, file := range command.Overwrites {
		s.madeFrom[command.Path(file)] = s.piped
	}
}

func (s *Session) fileProgram(ctx context.Context, command shell.Command, program string, args []string) error {
	parse := func(spec options.Spec) options.Parsed { return spec.Parse(args) }
	switch program {
	case "rm", "unlink", "shred", "trash":
		return s.rm(ctx, command, parse("recursive,r ,R force,f help version"))
	case "mv", "cp", "install", "ln":
		return s.copyOrMove(ctx, command, program, parse("target-directory,t= no-target-directory,T no-clobber,n force,f suffix,S= mode,m= directory,d"))
	case "tee":
		parsed := parse("append,a")
		if parsed.Has("append") {
			return s.each(ctx, command, "tee -a", parsed.Operands, appending)
		}
		return s.each(ctx, command, "tee", parsed.Operands, overwriting)
	case "truncate":
		return s.each(ctx, command, program, parse("size,s= reference,r=").Operands, overwriting)
	case "touch":
		return s.each(ctx, command, program, parse("date,d= reference,r= ,t=").Operands, touching)
	case "chmod":
		return s.each(ctx, command, program, slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return shell.Known(arg) && !disk.Exists(command.Path(arg)) }), touching)
	case "dd":
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				return s.each(ctx, command, program, []string{file}, overwriting)
			}
		}
	case "sort":
		return s.each(ctx, command, "sort -o", parse("output,o= key,k= ,t=").Values("output"), overwriting)
	case "uniq":
		operands := parse(",f= ,s= ,w=").Operands
		return s.each(ctx, command, program, operands[min(1, len(operands)):], overwriting)
	case "sed", "gsed", "perl":
		return s.streamEditor(ctx, command, parse("expression,e= file,f= in-place,i? ,E ,M= ,I="))
	case "awk", "gawk", "mawk":
		if slices.ContainsFunc(args, func(arg string) bool {
			return arg == "-f" || strings.Contains(arg, "inplace") || awkWrites().MatchString(arg)
		}) {
			s.anywhere(ctx, command)
		}
	case "find":
		return s.find(ctx, command)
	case "apply_patch", "applypatch":
		return s.JudgePatch(ctx, command.Dir, command.Input+strings.Join(args, "\n"))
	default:
		s.anywhere(ctx, command)
	}
	return nil
}

var awkWrites = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`system *\(|printf?\b[^;}]*[>|]`) })

func (s *Session) each(ctx context.Context, command shell.Command, what string, files []string, how writing) error {
	for _, file := range files {
		if err := s.write(ctx, command, what, command.Path(file), how); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) view(ctx context.Context, command shell.Command, files []string) {
	if command.Diverted {
		return // the content went elsewhere than to the agent
	}
	for _, file := range files[:min(len(files), 50)] {
		if tree, path := s.Locate(ctx, command.Path(file), true); tree != nil {
			tree.Reads = append(tree.Reads, path)
			if !s.underway {
				tree.FirstReads = append(tree.FirstReads, path)
			}
		}
	}
}

func (s *Session) rm(ctx context.Context, command shell.Command, parsed options.Parsed) error {
	for _, operand := range parsed.Operands {
		file := command.Path(operand)
		if operand == "" || parsed.Has("help", "version") || disk.IsDir(file) && !parsed.Has("recursive", "R") && command.Program() != "trash" {
			continue
		}
		if err := s.remove(ctx, command, command.Program(), file); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) copyOrMove(ctx context.Context, command shell.Command, program string, parsed options.Parsed) error {
	sources, destination := parsed.Operands, parsed.Value("target-directory")
	if destination == "" && len(sources) > 1 {
		sources, destination = sources[:len(sources)-1], sources[len(sources)-1]
	}
	if destination == "" || program == "install" && parsed.Has("directory") {
		return nil
	}
	info, err := os.Stat(command.Path(destination))
	into := err == nil && info.IsDir() && !parsed.Has("no-target-directory")
	how := overwriting
	if parsed.Has("no-clobber") || program == "ln" && !parsed.Has("force") {
		how = touching
	}
	for _, source := range sources {
		from, to := command.Path(source), command.Path(destination)
		if into {
			to = filepath.Join(to, filepath.Base(source))
		}
		if program == "mv" {
			if err := s.remove(ctx, command, moving, from); err != nil {
				return err
			}
			if tree, old := s.Locate(ctx, from, false); tree != nil {
				if other, path := s.Locate(ctx, to, false); other == tree {
					tree.Moves[path] = old
				}
			}
		}
		how := how
		if how == overwriting && slices.Contains(s.madeFrom[from], to) { // as in: jq . f >tmp && mv tmp f
			how = editing
		}
		s.madeFrom[to] = append(slices.Clip(s.madeFrom[from]), from)
		if err := s.copyOnto(ctx, command, program, from, to, how); err != nil {
			return err
		}
	}
	return nil
}

// copyOnto judges each file that a copy of a directory lands on.
func (s *Session) copyOnto(ctx context.Context, command shell.Command, what, from, to string, how writing) error {
	if _, err := os.Readlink(to); err == nil && what != "cp" && how == overwriting { // the link goes, not its target
		return s.remove(ctx, command, what, to)
	}
	if !disk.IsDir(from) || !disk.IsDir(to) {
		return s.write(ctx, command, what, to, how)
	}
	entries, _ := os.ReadDir(from) // cp will complain itself
	for _, entry := range entries {
		if len(entries) > 200 {
			s.anywhere(ctx, command)
			return nil
		}
		if err := s.copyOnto(ctx, command, what, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), how); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) streamEditor(ctx context.Context, command shell.Command, parsed options.Parsed) error {
	files := slices.DeleteFunc(slices.Clone(parsed.Operands), func(operand string) bool { return operand == "" }) // BSD's -i ''
	if !parsed.Has("expression", "file") && len(files) > 0 {
		files = files[1:]
	}
	switch {
	case parsed.Has("in-place"):
		return s.each(ctx, command, command.Program()+" -i", files, editing)
	case command.Program() == "perl":
		s.anywhere(ctx, command)
	default:
		s.view(ctx, command, files)
	}
	return nil
}

func (s *Session) format(ctx context.Context, command shell.Command, flags []string) error {
	args := command.Args[1:]
	if slices.Contains(args, "--check") || !slices.ContainsFunc(flags, func(flag string) bool { return flag == "" || slices.Contains(args, flag) }) {
		return nil
	}
	files := options.Spec("").Parse(args).Operands
	if len(files) == 0 || slices.ContainsFunc(files, func(file string) bool { return disk.IsDir(command.Path(file)) || !disk.Exists(command.Path(file)) }) {
		s.anywhere(ctx, command)
		return nil
	}
	return s.each(ctx, command, command.Program(), files, editing)
}

func (s *Session) cotenant(ctx context.Context, command shell.Command) error {
	tree := s.TreeAt(ctx, command.Dir)
	if tree != nil {
		tree.RunsVCS = true
	}
	parsed := options.Spec(",C= as= message,m= file,F= rewrite-ledger= timeout= no-verify,n").Parse(command.Args[1:])
	if !s.checking || len(parsed.Operands) == 0 || parsed.Operands[0] != "commit" {
		return nil
	}
	if parsed.Has("no-verify") {
		return skipsHooks("--no-verify")
	}
	if tree != nil {
		tree.committed = true
	}
	return nil
}
