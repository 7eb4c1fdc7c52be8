package effects

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// The functions here work out what a command would list, by reading directories and asking git.
// When the list cannot be worked out they return nothing, and the command counts only as Opaque.

// destroys adds the loss of some files, which may be none, by a command that may write others too.
func (f *finder) destroys(command shell.Command, by string, files []string) {
	if len(files) > 0 {
		f.add(Destroy{Files: files, By: by})
	}
	f.opaque(command)
}

// followLists finds what a command writes and destroys when it is run on each file of a list.
func (f *finder) followLists(ctx context.Context, command shell.Command) {
	words := slices.Concat(command.Args, command.Overwrites, command.Appends)
	at := slices.IndexFunc(words, shell.Fed)
	destroys := slices.ContainsFunc(command.Overwrites, shell.Fed) ||
		listed(" rm unlink shred trash trash-put rimraf mv cp truncate tee ", command.Program())
	edits := slices.ContainsFunc(command.Appends, shell.Fed) || formatters[command.Program()] != nil ||
		listed(" sed perl touch chmod ", command.Program())
	if at < 0 || !destroys && !edits {
		return
	}
	source, mark, found := command.Source(words[at])
	if !found {
		return
	}
	effectsWith := func(item string) []Effect {
		each, inner := command, newFinder(f.start)
		if slices.Contains(source.Args, "-execdir") { // which runs the command beside each file
			each.Dir, item = filepath.Dir(source.Path(item)), "./"+filepath.Base(item)
		}
		each.Args = shell.ReplaceAll(command.Args, mark, item)
		each.Overwrites = shell.ReplaceAll(command.Overwrites, mark, item)
		each.Appends = shell.ReplaceAll(command.Appends, mark, item)
		inner.redirections(each)
		if flags := formatters[each.Program()]; flags != nil {
			inner.format(each, flags)
		} else if len(each.Args) > 0 {
			inner.fileProgram(ctx, each, each.Program(), each.Args[1:])
		}
		return inner.Effects
	}
	const anyItem = "an item of the list"
	ofAnyItem := effectsWith(anyItem)
	if onlyPrints := command.Program() == "sed" && len(writtenBy(ofAnyItem)) == 0; onlyPrints {
		return
	}
	destroy, names := Destroy{By: cmp.Or(command.Called, command.Program())}, Listed{}
	for _, item := range listedBy(ctx, source) {
		all := effectsWith(item)
		destroy.Files, names.Files = append(destroy.Files, lostBy(all)...), append(names.Files, writtenBy(all)...)
	}
	if slices.Contains(lostBy(ofAnyItem), command.Path(anyItem)) { // the listed file itself is lost
		destroy.Lister = gitBehind(source)
	}
	if len(destroy.Files) > 0 || destroy.Lister != nil {
		f.add(destroy)
	}
	if len(names.Files) > 0 {
		f.add(names)
	}
}

// writtenBy lists the files that effects change in any way.
func writtenBy(all []Effect) []string {
	files := lostBy(all)
	for _, effect := range all {
		if write, is := effect.(Write); is && write.How != Overwriting && !disk.IsDir(write.File) {
			files = append(files, write.File)
		}
	}
	return files
}

// gitBehind returns the git command at the start of the pipeline that ends in a command, or nil.
func gitBehind(command shell.Command) *Git {
	if command.Program() != "git" {
		if source, _, found := command.Source(command.Input); found {
			return gitBehind(source)
		}
		return nil
	}
	parsed := parseGit(&command)
	if !shell.Known(command.Dir) {
		return nil
	}
	return &Git{Git: parsed, Dir: command.Dir}
}

// lostBy lists the files that effects remove or overwrite.
func lostBy(all []Effect) (files []string) {
	for _, effect := range all {
		switch effect := effect.(type) {
		case Remove:
			files = append(files, effect.File)
		case Move:
			files = append(files, effect.From)
		case Write:
			if effect.How == Overwriting && !disk.IsDir(effect.File) {
				files = append(files, effect.File)
			}
		}
	}
	return files
}

// listedBy returns the lines that a command would print.
func listedBy(ctx context.Context, command shell.Command) []string {
	if command.SearchesForFiles() {
		return foundBySearch(ctx, command)
	}
	isUnknown := func(arg string) bool { return !shell.Known(arg) }
	if isUnknown(command.Dir) || slices.ContainsFunc(command.Args, isUnknown) {
		return nil
	}
	switch command.Program() {
	case "find":
		return foundBy(command)
	case "git":
		return listedByGit(ctx, command)
	case "ls":
		return listedByLs(command)
	case "printf":
		return command.Args[2:]
	}
	if source, _, found := command.Source(command.Input); found {
		return filtered(command, listedBy(ctx, source))
	}
	return nil
}

func listedByLs(command shell.Command) (names []string) {
	parsed := options.Spec("all,a almost-all,A directory,d").Parse(command.Args[1:])
	if hasFlagsBeyond(command, "1aAd") {
		return nil // another order, or more than names
	}
	dir := append(parsed.Operands, ".")[0]
	if len(parsed.Operands) > 1 || parsed.Has("directory") || !disk.IsDir(command.Path(dir)) {
		return parsed.Operands
	}
	entries, _ := os.ReadDir(command.Path(dir)) // nor will ls list anything
	for _, entry := range entries {
		if parsed.Has("all", "almost-all") || !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// filtered returns what a filter lets through.
func filtered(command shell.Command, lines []string) []string {
	const spec options.Spec = "invert-match,v ignore-case,i extended-regexp,E fixed-strings,F line-regexp,x " +
		"null-data,z regexp,e= lines,n="
	parsed, program := spec.Parse(command.Args[1:]), command.Program()
	changesSeparators := program == "tr" && slices.Contains(command.Args, `\0`)
	switch {
	case listed(" sort uniq cat tac ", program) || changesSeparators:
		return lines
	case program == "head":
		count, _ := strconv.Atoi(parsed.Value("lines"))
		source, _, _ := command.Source(command.Input)
		if orderIsKnown := source.Program() == "git" || source.Program() == "ls"; orderIsKnown {
			return lines[:max(0, min(count, len(lines)))]
		}
	case listed(" grep egrep ", program):
		patterns := append(parsed.Values("regexp"), parsed.Operands...)
		if len(patterns) != 1 || hasFlagsBeyond(command, "viEFxze") {
			return nil
		}
		if pattern, err := regexp.Compile(asRegexp(patterns[0], program == "egrep", parsed)); err == nil {
			inverted := parsed.Has("invert-match")
			return lists.Filter(lines, func(line string) bool { return pattern.MatchString(line) != inverted })
		}
	}
	return nil
}

// asRegexp turns grep's pattern into Go's.
func asRegexp(pattern string, extended bool, grep options.Parsed) string {
	if grep.Has("fixed-strings") {
		pattern = regexp.QuoteMeta(pattern)
	} else if !extended && !grep.Has("extended-regexp") { // a basic expression escapes its operators
		var swaps []string
		for _, special := range strings.Split("| ( ) + ? { }", " ") {
			swaps = append(swaps, `\`+special, special, special, `\`+special)
		}
		pattern = strings.NewReplacer(swaps...).Replace(pattern)
	}
	if grep.Has("line-regexp") {
		pattern = "^(?:" + pattern + ")$"
	}
	if grep.Has("ignore-case") {
		pattern = "(?i)" + pattern
	}
	return pattern
}

// hasFlagsBeyond reports whether a command has a flag that is not spelled with the given letters alone.
func hasFlagsBeyond(command shell.Command, letters string) bool {
	return slices.ContainsFunc(command.Args[1:], func(arg string) bool {
		return strings.HasPrefix(arg, "-") && strings.Trim(arg, "-"+letters) != ""
	})
}

// Only these flags are passed on to git. None of them writes a file or starts a program.
const (
	lsFilesFlags = " -o --others -m --modified -c --cached -d --deleted -i --ignored -z --exclude-standard " +
		"--directory --no-empty-directory --full-name --exclude -- "
	diffFlags = " --cached --staged --diff-filter --relative --no-renames -- "
	// diffLooks change only how a difference is shown.
	diffLooks = " --name-only -z -p -u --patch --binary --no-color --color --no-ext-diff --no-prefix --full-index " +
		"--unified "
)

// listedByGit returns the paths that git ls-files lists, or that git diff concerns.
func listedByGit(ctx context.Context, command shell.Command) []string {
	parsed := parseGit(&command)
	args, allowed := []string{"ls-files", "-z"}, lsFilesFlags
	if parsed.Verb == "diff" {
		args, allowed = []string{"diff", "--name-only", "-z", "--no-ext-diff", "--no-textconv"}, diffFlags
	} else if parsed.Verb != "ls-files" {
		return nil
	}
	for _, arg := range parsed.Args {
		flag, _, _ := strings.Cut(arg, "=")
		isAllowedBundle := parsed.Verb == "ls-files" && strings.Trim(arg, "-omcdiz") == ""
		onlyChangesLooks := listed(diffLooks, flag) || strings.HasPrefix(arg, "-U")
		switch {
		case !strings.HasPrefix(arg, "-") || listed(allowed, flag) || isAllowedBundle:
			args = append(args, arg)
		case parsed.Verb != "diff" || !onlyChangesLooks:
			return nil
		}
	}
	repo, err := git.Find(ctx, command.Dir)
	if err != nil {
		return nil
	}
	paths, _ := repo.From(command.Dir).Git(args...).Globs().Fields(ctx) // nor will the command list anything
	return paths
}
