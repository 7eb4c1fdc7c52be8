package effects

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
)

// harmlessVerbs neither write the working tree nor need judging.
const harmlessVerbs = " status log diff show blame annotate grep ls-files ls-tree ls-remote rev-parse rev-list " +
	"cat-file describe shortlog branch tag remote fetch config help version reflog show-ref for-each-ref merge-base " +
	"name-rev count-objects fsck gc notes check-ignore check-attr diff-tree diff-files diff-index whatchanged " +
	"range-diff cherry var hash-object write-tree commit-tree merge-tree verify-commit verify-tag show-branch init " +
	"maintenance repack pack-refs prune last-modified repo diff-pairs format-rev "

func variable(command shell.Command, name string) string {
	for _, pair := range slices.Backward(command.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// parseGit reads a git command's arguments, and moves the command to the directory that -C names.
func parseGit(command *shell.Command) options.Git {
	parsed := options.ParseGit(command.Args[1:])
	for i, operand := range parsed.Operands {
		parsed.Operands[i] = spelling.AsArgument(operand)
	}
	for _, dir := range parsed.Global.Values("C") {
		command.Dir = command.Path(dir)
	}
	return parsed
}

func (f *finder) git(ctx context.Context, command shell.Command) {
	parsed := parseGit(&command)
	f.runsIn(command.Dir)
	if parsed.Verb == "init" || parsed.Verb == "clone" {
		f.newRepository(command, parsed)
	}
	onlyInforms := parsed.Global.Has("help", "version") || parsed.Has("help", "h")
	if parsed.Verb == "" || listed(harmlessVerbs, parsed.Verb) || onlyInforms {
		return
	}
	if tree := cmp.Or(parsed.Global.Value("work-tree"), variable(command, "GIT_WORK_TREE")); tree != "" {
		command.Dir = command.Path(tree)
	}
	// After a cd that cannot be followed, the likeliest repository is the one where the script began.
	dir := f.start
	if shell.Known(command.Dir) {
		dir, _ = disk.Resolve(command.Dir)
	}
	if !disk.IsDir(dir) { // the script makes it, perhaps by cloning
		f.opaque(command)
		return
	}
	f.add(Git{
		Git: parsed, Dir: dir, Globbed: command.Globbed, OwnIndex: variable(command, "GIT_INDEX_FILE") != "",
		AfterOthers: f.underway,
	})
	if parsed.MayDiscard() && listed(" reset checkout restore switch ", parsed.Verb) {
		f.recurse(ctx, parsed, dir)
	}
	switch {
	case !parsed.Known():
		f.alias(ctx, parsed, dir)
	case parsed.Verb == "clone":
		f.add(Opaque{Dir: dir})
	case parsed.Verb == "apply" && !parsed.Has("check", "stat", "numstat", "summary", "cached"):
		f.destroys(command, "git apply -R", f.reversed(ctx, command, parsed.Parsed, parsed.Operands))
	case parsed.Verb == "submodule":
		f.submodules(ctx, parsed, dir)
	case parsed.Verb == "rm" && !parsed.Has("cached", "dry-run"):
		f.removeSubmodules(ctx, command, parsed.Operands, dir)
	case parsed.Verb == "mv" && !parsed.Has("dry-run"):
		f.copyOrMove(command, "mv", parsed.Parsed)
	case parsed.Verb == "worktree" && len(parsed.Operands) > 1 && parsed.Operands[0] == "remove":
		if repo, err := git.Find(ctx, dir); err == nil {
			name := parsed.Operands[1]
			f.remove(command, "git worktree remove", cmp.Or(repo.FindWorktree(dir, name), command.Path(name)))
		}
	}
}

// recurse follows a discarding command into the submodules, if a flag or submodule.recurse makes git do so.
func (f *finder) recurse(ctx context.Context, parsed options.Git, dir string) {
	repo, err := git.Find(ctx, dir)
	if err != nil || !disk.Exists(repo.Abs(".gitmodules")) || parsed.Has("no-recurse-submodules") {
		return
	}
	settings, _ := repo.Settings(ctx) // git will fail on them too
	if !parsed.Has("recurse-submodules") && !append(settings, parsed.InlineSettings()...).Bool("submodule.recurse") {
		return
	}
	paths := parsed.Operands
	if parsed.Has("hard", "force", "discard-changes") && parsed.Dashes < 0 {
		paths = []string{":/"}
	}
	if len(paths) > 0 {
		for _, root := range repo.From(dir).CheckedOutSubmodules(ctx, paths, true) {
			f.script(ctx, "git reset --hard --no-recurse-submodules", root)
		}
	}
}

// removeSubmodules adds the loss of the checked-out submodules that git rm selects, which go with all their files.
func (f *finder) removeSubmodules(ctx context.Context, command shell.Command, pathspecs []string, dir string) {
	repo, err := git.Find(ctx, dir)
	if err != nil || len(pathspecs) == 0 {
		return
	}
	if slices.ContainsFunc(pathspecs, shell.Fed) {
		pathspecs = nil
	}
	for _, root := range repo.From(dir).CheckedOutSubmodules(ctx, pathspecs, false) {
		f.remove(command, "git rm", root)
	}
}

// submodules follows a git submodule command into each submodule that it would reach.
func (f *finder) submodules(ctx context.Context, parsed options.Git, dir string) {
	f.add(Opaque{Dir: dir})
	repo, err := git.Find(ctx, dir)
	if err != nil || len(parsed.Operands) == 0 {
		return
	}
	script, paths := "git reset --hard", parsed.Operands[1:]
	switch verb := parsed.Operands[0]; {
	case verb == "foreach":
		words := options.Spec("").ParseLeading(parsed.Args[slices.Index(parsed.Args, verb)+1:]).Operands
		script, paths = strings.Join(words, " "), nil
	case verb == "deinit" && parsed.Has("force"):
		script = "git reset --hard; git clean -fd"
	case verb != "update" || !parsed.Has("force"):
		return
	}
	for _, root := range repo.From(dir).CheckedOutSubmodules(ctx, paths, parsed.Has("recursive")) {
		f.script(ctx, script, root)
	}
}

// alias expands a verb by git's settings. An unknown verb that is no alias may do anything.
func (f *finder) alias(ctx context.Context, parsed options.Git, dir string) {
	repo, err := git.Find(ctx, dir)
	if err != nil {
		return
	}
	const mostAliases = 20
	settings, _ := repo.Settings(ctx) // git will fail on them too
	expansion := append(settings, parsed.InlineSettings()...).Get("alias." + strings.ToLower(parsed.Verb))
	f.aliases++
	if expansion == "" || f.aliases > mostAliases {
		f.add(Opaque{Dir: dir})
		return
	}
	args := ""
	for _, arg := range parsed.Args {
		args += " " + text.ScriptQuote(arg)
	}
	if script, isShell := strings.CutPrefix(expansion, "!"); isShell {
		f.script(ctx, script+args, repo.Root)
	} else {
		f.script(ctx, "git "+expansion+args, dir)
	}
}

// newRepository spots a git init or clone into a place that holds nothing yet.
func (f *finder) newRepository(command shell.Command, parsed options.Git) {
	place := command.Dir
	if last := len(parsed.Operands) - 1; last == 0 && parsed.Verb == "clone" {
		source := strings.TrimSuffix(strings.TrimRight(parsed.Operands[0], "/"), ".git")
		source = strings.TrimRight(source, "/")
		place = command.Path(source[strings.LastIndexAny(source, "/:")+1:])
	} else if last >= 0 {
		place = command.Path(parsed.Operands[last])
	}
	if entries, _ := os.ReadDir(place); len(entries) == 0 && shell.Known(place) {
		f.add(NewRepository{place})
	}
}

func (f *finder) gh(command shell.Command) {
	parsed := options.Spec("head,H= help,h repo,R= base,B= title,t= body,b= body-file,F=").Parse(command.Args[1:])
	if words := append(parsed.Operands, "", "", ""); words[0] == "pr" && !parsed.Has("help") {
		effect := PullRequest{
			Dir: command.Dir, Verb: words[1], Args: command.Args[1:], Which: words[2], HasHead: parsed.Has("head"),
		}
		if effect.Verb == "checkout" || effect.Verb == "create" {
			f.add(effect)
		}
	}
	f.opaque(command)
}
