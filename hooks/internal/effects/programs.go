package effects

import (
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// readOnly lists the programs that write no file except through a redirection.
const readOnly = " : [ true false test echo printf pwd ls tree stat file wc du df date cal sleep whoami id uname " +
	"hostname which type whereis basename dirname realpath readlink grep egrep fgrep rg ag diff cmp comm cut tr " +
	"paste column fold rev tac od hexdump strings md5sum sha1sum sha256sum shasum cksum jq ps pgrep top free uptime " +
	"printenv set unset export exit return wait kill pkill seq expr nproc man lsof mkdir rmdir shift shopt umask " +
	"alias ulimit getconf tput clear yes history cloc tokei locale base32 sha512sum zcat zgrep "

// viewers show a file's content, so that the writer has read it.
const viewers = " cat head tail less more bat nl "

func listed(list, word string) bool { return word != "" && strings.Contains(list, " "+word+" ") }

// formatters rewrite the files that they are given, when they have one of these flags ("" for always).
var formatters = map[string][]string{
	"gofmt": {"-w"}, "goimports": {"-w"}, "gofumpt": {"-w"}, "shfmt": {"-w"}, "prettier": {"--write", "-w"},
	"clang-format": {"-i"}, "black": {""}, "rustfmt": {""}, "isort": {""},
}

func (f *finder) command(ctx context.Context, command shell.Command) {
	if command.Called != "" && len(command.Args) == 0 {
		f.cmdletWrites(command)
		return
	}
	f.redirections(command)
	if len(command.Args) == 0 {
		return
	}
	program, args := command.Program(), command.Args[1:]
	f.followContent(command)
	f.followLists(ctx, command)
	switch {
	case program == "sleep" || program == "wait":
		f.add(Pause{})
	case listed(readOnly, program):
	case listed(viewers, program):
		f.view(command, append(options.Spec("lines,n? ,c?").Parse(args).Operands, command.Reads...))
	case program == "git":
		f.git(ctx, command)
	case program == "cotenant":
		f.cotenant(command)
	case program == "jj":
		f.jj(ctx, command)
	case program == "gh":
		f.gh(command)
	case formatters[program] != nil:
		f.format(command, formatters[program])
	default:
		f.fileProgram(ctx, command, program, args)
	}
}

func (f *finder) redirections(command shell.Command) {
	overwrite, appendTo := Write{By: "the > redirection", How: Overwriting}, Write{
		By: "the >> redirection", How: Appending,
	}
	output := command.Output()
	mayHoldEscapes := command.Program() != "cat" && strings.Contains(output, `\`) // which shells print differently
	if command.Diverted && shell.Known(output) && !mayHoldEscapes {
		overwrite.Result = func(string) (string, bool) { return output, true }
		appendTo.Result = func(old string) (string, bool) { return old + output, true }
	}
	isQuick := listed(readOnly+viewers, command.Program()) && !command.Piped
	overwrite.Streams, appendTo.Streams = !isQuick, !isQuick
	f.writes(command, command.Overwrites, overwrite)
	f.writes(command, command.Appends, appendTo)
}

// cmdletWrites follows Set-Content and the like. As in "(Get-Content f) -replace a, b | Set-Content f", one may be an edit.
func (f *finder) cmdletWrites(command shell.Command) {
	for _, file := range command.Overwrites {
		write := Write{By: command.Called, How: Overwriting, Streams: true}
		if f.madeFrom[file] = command.MadeFrom; slices.Contains(command.MadeFrom, file) {
			write.How = Editing
		}
		f.writes(command, []string{file}, write)
	}
	f.writes(command, command.Appends, Write{By: command.Called, How: Appending, Streams: true})
}

// followContent notes which files a command's output is made from.
func (f *finder) followContent(command shell.Command) {
	if !command.Piped {
		f.piped = nil
	}
	for _, word := range slices.Concat(command.Args[1:], command.Reads) {
		if !listed(" git echo printf ", command.Program()) { // these do not print a named file as it is on disk
			f.piped = append(f.piped, command.Path(word))
		}
	}
	for _, file := range command.Overwrites {
		f.madeFrom[command.Path(file)], f.outputs[command.Path(file)] = f.piped, command
	}
}

func unchanged(old string) (string, bool) { return old, true }

func (f *finder) fileProgram(ctx context.Context, command shell.Command, program string, args []string) {
	parse := func(spec options.Spec) options.Parsed { return spec.Parse(args) }
	overwrite := Write{By: program, How: Overwriting}
	touch := Write{By: program, How: Touching, Result: unchanged, Derived: true}
	switch program {
	case "rm", "unlink", "shred", "trash", "trash-put":
		f.rm(command, parse("recursive,r ,R force,f help version"))
	case "rimraf", "del-cli", "premove": // they expand patterns themselves
		f.rm(command, parse("help,h version"))
		f.opaque(command)
	case "shx":
		if command.Args = args; len(args) > 0 {
			f.fileProgram(ctx, command, args[0], args[1:])
		}
	case "mv", "cp", "install", "ln":
		f.copyOrMove(command, program, parse(copyOptions[program]))
	case "tee":
		if parsed := parse("append,a"); parsed.Has("append") {
			f.writes(command, parsed.Operands, Write{By: "tee -a", How: Appending, Streams: true})
		} else {
			f.writes(command, parsed.Operands, Write{By: program, How: Overwriting, Streams: true})
		}
	case "truncate":
		f.writes(command, parse("size,s= reference,r=").Operands, overwrite)
	case "touch":
		f.writes(command, parse("date,d= reference,r= ,t=").Operands, touch)
	case "chmod":
		mayBeFile := func(arg string) bool { return !shell.Known(arg) || disk.Exists(command.Path(arg)) }
		f.writes(command, lists.Filter(args, mayBeFile), touch)
	case "dd":
		f.dd(command)
	case "sort":
		f.writes(command, parse("output,o= key,k= ,t=").Values("output"), Write{By: "sort -o", How: Overwriting})
	case "uniq":
		operands := parse("skip-fields,f= skip-chars,s= check-chars,w=").Operands
		f.writes(command, operands[min(1, len(operands)):], overwrite)
	case "sed", "perl":
		f.streamEditor(ctx, command, parse("expression,e= file,f= in-place,i? ,E ,M= ,I="))
	case "tar", "bsdtar":
		f.destroys(command, "tar", f.unpackedByTar(ctx, command))
	case "unzip":
		f.destroys(command, "unzip", unzipped(command))
	case "rsync":
		f.destroys(command, "rsync", mirrored(command))
	case "patch":
		parsed := parse("reverse,R input,i= strip,p= directory,d= dry-run output,o=")
		f.destroys(command, "patch -R", f.reversed(ctx, command, parsed, parsed.Values("input")))
	case "pre-commit", "pre_commit", "prek", "lint-staged", "lefthook":
		f.hookManager(command)
	case "awk", "gawk", "mawk":
		if slices.ContainsFunc(args, awkMayWrite) {
			f.opaque(command)
		}
	case "find":
		if slices.Contains(args, "-delete") {
			f.destroys(command, "find", deletedByFind(command))
		}
	case "apply_patch", "applypatch":
		f.patch(command.Dir, command.Input+strings.Join(args, "\n"))
	default:
		f.opaque(command)
	}
}

// hookManager spots a hook manager's run that first puts the unstaged changes aside, as it would before a commit.
func (f *finder) hookManager(command shell.Command) {
	const spec options.Spec = "all-files,a files file= config,c= no-stash no-hide-partially-staged diff= from-ref= " +
		"directory,d= help,h version,V"
	parsed := spec.Parse(command.Args[1:])
	verb, effect := append(parsed.Operands, "run")[0], SetAside{Dir: command.Dir, By: command.Program()}
	setsAside := verb == "run" && !parsed.Has("all-files", "files", "file", "directory")
	switch effect.By {
	case "lint-staged": // with its stash, a failure resets every tracked file
		effect.OnlyStaged = parsed.Has("no-stash", "diff")
		setsAside = !effect.OnlyStaged || !parsed.Has("no-hide-partially-staged")
	case "lefthook":
		effect.OnlyStaged, setsAside = true, setsAside && slices.Contains(parsed.Operands, "pre-commit")
	}
	if setsAside && !parsed.Has("help", "version") && shell.Known(command.Dir) {
		f.add(effect)
	}
	f.opaque(command)
}

func awkMayWrite(arg string) bool {
	return arg == "-f" || strings.Contains(arg, "inplace") || awkWrites().MatchString(arg)
}

var awkWrites = text.Pattern(`system *\(|printf?\b[^;}]*[>|]`)

// reachesAgent reports whether the agent gets to see what a command prints, and not just a count or a few matches.
func reachesAgent(command shell.Command) bool {
	if command.Diverted || command.Captured {
		return false
	}
	receiver, piped := command.Receiver()
	return !piped || listed(viewers+"sed tee ", receiver.Program()) && reachesAgent(receiver)
}

func (f *finder) view(command shell.Command, words []string) {
	if !reachesAgent(command) {
		return
	}
	for _, word := range words[:min(len(words), 50)] {
		if file := command.Path(word); shell.Known(file) {
			f.add(Read{file, !f.underway})
		}
	}
}

func (f *finder) streamEditor(ctx context.Context, command shell.Command, parsed options.Parsed) {
	files := lists.Filter(parsed.Operands, func(operand string) bool { return operand != "" }) // BSD's -i ''
	if !parsed.Has("expression", "file") && len(files) > 0 {
		files = files[1:]
	}
	switch {
	case parsed.Has("in-place"):
		result := f.rehearsedSed(ctx, command, len(files))
		f.writes(command, files, Write{By: command.Program() + " -i", How: Editing, Result: result, Derived: true})
	case command.Program() == "perl":
		f.opaque(command)
	case slices.Contains(command.Args, "$="): // it counts the lines
	default:
		f.view(command, files)
	}
}

func (f *finder) format(command shell.Command, flags []string) {
	args := command.Args[1:]
	makesItWrite := func(flag string) bool { return flag == "" || slices.Contains(args, flag) }
	if slices.Contains(args, "--check") || !slices.ContainsFunc(flags, makesItWrite) {
		return
	}
	files := options.Spec("").Parse(args).Operands
	isNoFile := func(file string) bool { return disk.IsDir(command.Path(file)) || !disk.Exists(command.Path(file)) }
	if len(files) == 0 || slices.ContainsFunc(files, isNoFile) {
		f.opaque(command)
		return
	}
	write := Write{By: command.Program(), How: Editing}
	if changesImports := listed(" goimports isort ", write.By); !changesImports {
		write.Result, write.Derived, write.Formats = unchanged, true, true
	}
	f.writes(command, files, write)
}

func (f *finder) cotenant(command shell.Command) {
	const spec options.Spec = ",C= as= message,m= file,F= rewrite-ledger= if-match= under= timeout= trailer= " +
		"author= date= fixup= squash= cleanup= keep= give= writer= no-verify,n purge help,h"
	parsed := spec.Parse(command.Args[1:])
	if dir := parsed.Value("C"); dir != "" {
		command.Dir = command.Path(dir)
	}
	effect := Cotenant{Dir: command.Dir, NoVerify: parsed.Has("no-verify")}
	if len(parsed.Operands) > 0 {
		effect.Verb = parsed.Operands[0]
	}
	subcommand := parsed.Operands[:min(2, len(parsed.Operands))]
	purges := parsed.Has("purge") || slices.Equal(subcommand, []string{"backup", "purge"})
	effect.Purges = purges && !parsed.Has("help") && listed(" backup uninstall ", effect.Verb)
	if decides := parsed.Has("keep") || parsed.Has("give"); effect.Verb == "resolve" && decides {
		effect.SettlesAs = parsed.Value("as")
	}
	if listed(" append set update write ", effect.Verb) && len(parsed.Operands) > 1 && !parsed.Has("as") {
		effect.File = command.Path(parsed.Operands[1])
	}
	f.add(effect)
	if effect.Verb == "read" { // in a sandbox, cotenant read cannot record the read itself
		f.view(command, parsed.Operands[1:])
	}
}
