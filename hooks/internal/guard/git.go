package guard

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/text"
)

// harmlessVerbs neither write the working tree nor need judging.
const harmlessVerbs = " status log diff show blame annotate grep ls-files ls-tree ls-remote rev-parse rev-list cat-file describe shortlog " +
	"branch tag remote fetch config help version reflog show-ref for-each-ref merge-base name-rev count-objects fsck gc notes " +
	"check-ignore check-attr diff-tree diff-files diff-index whatchanged range-diff cherry var hash-object write-tree commit-tree " +
	"merge-tree update-index verify-commit verify-tag show-branch init maintenance repack pack-refs prune "

// A gitCall is one git command in one tree.
type gitCall struct {
	*Tree
	options.Git
	session *Session
	command shell.Command
	dir     string // where its pathspecs are read from
}

func (s *Session) git(ctx context.Context, command shell.Command) error {
	parsed := options.ParseGit(command.Args[1:])
	for _, dir := range parsed.Global.Values("C") {
		command.Dir = command.Path(dir)
	}
	s.noteNewRepository(ctx, command, parsed)
	if parsed.Verb == "" || listed(harmlessVerbs, parsed.Verb) || parsed.Global.Has("help", "version") || parsed.Has("help", "h") {
		return nil
	}
	if tree := cmp.Or(parsed.Global.Value("work-tree"), variable(command, "GIT_WORK_TREE")); tree != "" {
		command.Dir = command.Path(tree)
	}
	// After a cd that cannot be followed, the likeliest repository is the agent's own.
	dir := command.Dir
	if !shell.Known(dir) {
		dir = s.dir
	}
	tree := s.TreeAt(ctx, dir)
	if tree == nil {
		return nil
	}
	if dir, _ = disk.Resolve(dir); !disk.IsDir(dir) { // the command makes it, perhaps by cloning
		tree.Anywhere = true
		return nil
	}
	tree.RunsVCS = true
	call := &gitCall{tree, parsed, s, command, dir}
	if s.checking {
		if err := call.checkFlags(); err != nil {
			return err
		}
	}
	judge, known := gitJudges[parsed.Verb]
	if !known {
		return call.alias(ctx)
	}
	_, takes := parsed.TakesStash()
	tree.Stashes = tree.Stashes || takes
	tree.Picks = tree.Picks || parsed.Verb == "cherry-pick"
	tree.Switches = tree.Switches || parsed.Verb == "switch" || parsed.Verb == "checkout"
	if !s.checking {
		return nil
	}
	return judge(call, ctx)
}

var gitJudges = map[string]func(*gitCall, context.Context) error{
	"add": (*gitCall).add, "commit": (*gitCall).commit, "push": (*gitCall).push,
	"reset": (*gitCall).reset, "checkout": (*gitCall).checkout, "switch": (*gitCall).switchBranch, "restore": (*gitCall).restore,
	"clean": (*gitCall).clean, "stash": (*gitCall).stash, "rm": (*gitCall).rm, "mv": (*gitCall).mv, "worktree": (*gitCall).worktree,
	"rebase": (*gitCall).rebase, "pull": (*gitCall).integrate, "merge": (*gitCall).integrate, "cherry-pick": (*gitCall).integrate,
	"revert": (*gitCall).integrate, "am": (*gitCall).integrate, "apply": (*gitCall).apply,
	"read-tree": (*gitCall).plumbing, "checkout-index": (*gitCall).plumbing, "update-ref": (*gitCall).plumbing, "symbolic-ref": (*gitCall).plumbing,
	"filter-branch": (*gitCall).rewriteAll, "filter-repo": (*gitCall).rewriteAll, "bisect": (*gitCall).bisect,
}

func variable(command shell.Command, name string) string {
	for _, pair := range slices.Backward(command.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// inlineSettings returns what -c sets.
func (g *gitCall) inlineSettings() git.Settings {
	var settings git.Settings
	for _, pair := range g.Global.Values("c") {
		key, value, valued := strings.Cut(pair, "=")
		if !valued {
			value = "true"
		}
		settings = append(settings, git.Setting{Key: strings.ToLower(key), Value: value})
	}
	return settings
}

func (g *gitCall) settings(ctx context.Context) (git.Settings, error) {
	settings, err := g.Workspace.Repo.Settings(ctx)
	return append(settings, g.inlineSettings()...), err
}

func (g *gitCall) alias(ctx context.Context) error {
	settings, err := g.settings(ctx)
	if err != nil {
		return err
	}
	expansion := settings.Get("alias." + strings.ToLower(g.Verb))
	if g.session.aliases++; expansion == "" || g.session.aliases > 20 {
		g.Anywhere = true
		return nil
	}
	args := ""
	for _, arg := range g.Args {
		args += " " + text.ScriptQuote(arg)
	}
	if script, isShell := strings.CutPrefix(expansion, "!"); isShell {
		return g.session.script(ctx, script+args, g.Workspace.Repo.Root)
	}
	return g.session.script(ctx, "git "+expansion+args, g.dir)
}

func skipsHooks(how string) error {
	return deny("%s skips the checks that keep writers apart; it is the person's escape", how).
		Fix("run the command without it, and fix what a hook reports")
}

func (g *gitCall) checkFlags() error {
	_, hooksMoved := g.inlineSettings().Last("core.hookspath")
	switch {
	case g.Has("dry-run"):
	case g.Has("no-verify"):
		return skipsHooks("--no-verify")
	case hooksMoved && (g.Verb == "commit" || g.Verb == "push"):
		return skipsHooks("setting core.hooksPath")
	case g.Has("autostash"):
		return refuseAutostash()
	}
	return nil
}

// pathspecs returns the typed ones, or the whole tree for a command that is fed its files.
// It reports false if they cannot be told.
func (g *gitCall) pathspecs(typed []string) ([]string, bool) {
	if slices.ContainsFunc(typed, shell.Fed) || g.Has("pathspec-from-file") {
		return []string{":/"}, true
	}
	return typed, !slices.ContainsFunc(typed, func(spec string) bool { return !shell.Known(spec) })
}

// dirty lists the uncommitted changes that pathspecs select and that keep accepts.
func (g *gitCall) dirty(ctx context.Context, pathspecs []string, keep func(git.Entry) bool) ([]git.Entry, error) {
	status, err := g.Workspace.Repo.From(g.dir).Status(ctx, git.StatusOptions{Paths: pathspecs, Globs: !g.Global.Has("literal-pathspecs")})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(status.Entries, func(entry git.Entry) bool { return !keep(entry) }), nil
}

func anyEntry(git.Entry) bool      { return true }
func tracked(entry git.Entry) bool { return !entry.Untracked && !entry.Submodule }
func unstaged(entry git.Entry) bool {
	return tracked(entry) && entry.Unstaged != '.' && !entry.Conflicted
}

// wipe judges the loss of the changes that pathspecs select.
func (g *gitCall) wipe(ctx context.Context, what string, typed []string, keep func(git.Entry) bool) error {
	pathspecs, known := g.pathspecs(typed)
	if !known {
		g.Anywhere = true
		return nil
	}
	entries, err := g.dirty(ctx, pathspecs, keep)
	if err != nil {
		return err
	}
	g.Named = append(g.Named, git.Paths(entries)...)
	return g.destroy(ctx, what, entries)
}
