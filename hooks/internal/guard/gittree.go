package guard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/writer"
)

// refuseUnderOthers denies moving the ground that other active writers stand on.
func (g *gitCall) refuseUnderOthers(what string) error {
	others := g.ActiveOthers()
	if len(others) == 0 {
		return nil
	}
	return deny("%s would change the tree under %s, still active here", what, text.Some(others, 3)).
		Fix("work in a tree of your own: git worktree add ../NAME")
}

func (g *gitCall) reset(ctx context.Context) error {
	target := ""
	if len(g.Operands) == 1 && g.Dashes != 0 && shell.Known(g.Operands[0]) {
		target, _ = g.Repo.Resolve(ctx, g.Operands[0])
	}
	if g.Has("hard") {
		if err := g.wipe(ctx, "git reset --hard", nil, g.overwrittenBy(ctx, target)); err != nil {
			return err
		}
	}
	if target == "" || g.committed && slices.Contains([]string{"HEAD~", "HEAD~1", "HEAD^"}, g.Operands[0]) {
		return nil
	}
	// Taking back one's own unpushed commits rewrites nobody else's history.
	dropped, err := g.Repo.Log(ctx, "-n", "200", "HEAD", "^"+target, "--")
	if err != nil {
		return err
	}
	if slices.ContainsFunc(dropped, func(commit git.Commit) bool { return g.Journal.WriterOf(commit) != g.Writer }) {
		return g.refuseUnderOthers("resetting past commits that are not yours")
	}
	return nil
}

// overwrittenBy selects what a forced checkout of a commit loses: tracked changes, and untracked files at its paths.
func (g *gitCall) overwrittenBy(ctx context.Context, commit string) func(git.Entry) bool {
	incoming := sync.OnceValue(func() git.PathSet {
		changes, _ := g.Repo.Diff(ctx, "HEAD", commit)
		return git.NewPathSet(git.ChangedPaths(changes))
	})
	return func(entry git.Entry) bool {
		return tracked(entry) || entry.Untracked && commit != "" && incoming()[entry.Path]
	}
}

func (g *gitCall) checkout(ctx context.Context) error {
	operands, source := g.Operands, ""
	creates := g.Has("b", "B", "orphan", "detach")
	switch {
	case g.Has("patch"):
		g.Anywhere = true
		return nil
	case len(operands) == 0 || g.Dashes == 0 || shell.Fed(operands[0]):
	case g.Dashes > 0 || creates || operands[0] == "-" || g.namesCommit(ctx, operands[0]):
		source, operands = operands[0], operands[1:]
	}
	if len(operands) == 0 && !g.Has("pathspec-from-file") || creates {
		return g.switchTo(ctx, source, creates, g.Has("force"))
	}
	return g.restoreFrom(ctx, "git checkout", operands, source != "")
}

// namesCommit also holds for a name that is no path, as git may find such a branch on a remote.
func (g *gitCall) namesCommit(ctx context.Context, word string) bool {
	if !shell.Known(word) {
		return false
	}
	if id, _ := g.Repo.Resolve(ctx, word); id != "" {
		return true
	}
	if disk.Exists(disk.From(g.dir, word)) || strings.ContainsAny(word, "*?[:") {
		return false
	}
	entries, err := g.dirty(ctx, []string{word}, anyEntry)
	return err == nil && len(entries) == 0
}

func (g *gitCall) restoreFrom(ctx context.Context, what string, pathspecs []string, fromCommit bool) error {
	if !fromCommit {
		g.Anywhere = g.Anywhere || g.Has("ours", "theirs", "merge")
		return g.wipe(ctx, what, pathspecs, unstaged)
	}
	sorted := options.SortPathspecs(g.Repo.Root, g.dir, pathspecs, func(string) bool { return false })
	g.Named, g.Anywhere = append(g.Named, slices.Concat(sorted.Files, sorted.Directories)...), g.Anywhere || len(sorted.Sweeps) > 0
	named := git.NewPathSet(sorted.Files)
	return g.wipe(ctx, what, pathspecs, func(entry git.Entry) bool {
		return tracked(entry) && !entry.Conflicted || entry.Untracked && named[entry.Path]
	})
}

func (g *gitCall) restore(ctx context.Context) error {
	if g.Has("staged") && !g.Has("worktree") || len(g.Operands) == 0 && !g.Has("pathspec-from-file") {
		return nil
	}
	if g.Has("patch") {
		g.Anywhere = true
		return nil
	}
	return g.restoreFrom(ctx, "git restore", g.Operands, g.Has("source", "staged"))
}

func (g *gitCall) switchBranch(ctx context.Context) error {
	target := ""
	if len(g.Operands) > 0 {
		target = g.Operands[0]
	}
	return g.switchTo(ctx, target, g.Has("create", "force-create", "orphan", "detach"), g.Has("force", "discard-changes"))
}

func (g *gitCall) switchTo(ctx context.Context, target string, creates, forced bool) error {
	if forced {
		commit, _ := g.Repo.Resolve(ctx, cmp.Or(strings.ReplaceAll(target, shell.Unknown, ""), "HEAD"))
		if err := g.wipe(ctx, "git "+g.Verb+" --force", nil, g.overwrittenBy(ctx, commit)); err != nil {
			return err
		}
	}
	if branch, _ := g.Repo.Branch(ctx); !creates && (target == "" || target == "HEAD" || target == branch) {
		return nil
	}
	g.Anywhere = g.Anywhere || g.Has("merge")
	return g.refuseUnderOthers("switching branch")
}

func (g *gitCall) clean(ctx context.Context) error {
	if g.Has("dry-run") {
		return nil
	}
	if !g.Has("force", "interactive") {
		settings, err := g.settings(ctx)
		if _, set := settings.Last("clean.requireforce"); err != nil || !set || settings.Bool("clean.requireforce") {
			return err
		}
	}
	pathspecs, known := g.pathspecs(g.Operands)
	if !known {
		g.Anywhere = true
		return nil
	}
	list := func(args ...string) ([]string, error) {
		args = append([]string{"ls-files", "-z", "--full-name", "--others", "--exclude-standard"}, args...)
		if !g.Has("d") && len(pathspecs) == 0 || slices.Contains(args, "--ignored") {
			args = append(args, "--directory", "--no-empty-directory")
		}
		paths, err := g.Repo.From(g.dir).Git(slices.Concat(args, []string{"--"}, pathspecs)...).Globs().Fields(ctx)
		// Without -d, untracked directories stay.
		return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") && !g.Has("d") && len(pathspecs) == 0 }), err
	}
	if g.Has("x", "X") {
		ignored, err := list("--ignored")
		if err != nil {
			return err
		}
		if len(ignored) > 0 {
			return deny("git clean -x would delete ignored files, which may be anybody's and have no copy: %s", text.Some(g.AllTyped(ignored), 5)).
				Fix("delete what you mean by name, with rm")
		}
	}
	var spared []string
	for _, pattern := range g.Values("exclude") {
		spared = append(spared, "--exclude="+pattern)
	}
	paths, err := list(spared...)
	if err != nil || g.Has("X") {
		return err
	}
	entries := make([]git.Entry, len(paths))
	for i, path := range paths {
		entries[i] = git.Entry{Path: strings.TrimSuffix(path, "/"), Untracked: true, Staged: '.', Unstaged: '.'}
	}
	g.Named = append(g.Named, git.Paths(entries)...)
	return g.destroy(ctx, "git clean", entries)
}

func (g *gitCall) stash(ctx context.Context) error {
	if pathspecs, takes := g.TakesStash(); takes {
		if g.Has("all") {
			return deny("git stash --all would take ignored files off the disk, which may be anybody's").Fix("name your own files: git stash push -- FILE...")
		}
		before := len(g.Doomed)
		err := g.wipe(ctx, "git stash", pathspecs, func(entry git.Entry) bool {
			return tracked(entry) && (entry.Staged != '.' || !g.Has("staged")) || entry.Untracked && g.Has("include-untracked")
		})
		// With nothing to take, git makes no stash, and a later pop gets somebody else's.
		if len(g.Doomed) > before || g.Anywhere || len(g.Named) > 0 {
			g.stashed++
		}
		return err
	}
	action, which := g.Operands[0], "stash@{0}"
	if last := g.Operands[len(g.Operands)-1]; len(g.Operands) > 1 && (action != "branch" || len(g.Operands) > 2) {
		if which = last; strings.Trim(last, "0123456789") == "" {
			which = "stash@{" + last + "}"
		}
	}
	g.Anywhere = g.Anywhere || action == "pop" || action == "apply" || action == "branch"
	selection := []string{"-1", "--ignore-missing", which, "--"}
	switch {
	case action == "clear":
		selection = []string{"--walk-reflogs", "--ignore-missing", "refs/stash", "--"}
	case action != "pop" && action != "drop" && action != "branch" || !shell.Known(which):
		return nil
	case g.stashed > 0: // its own new stashes lie on top
		depth, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(which, "stash@{"), "}"))
		if depth < g.stashed {
			g.stashed--
			return nil
		}
		selection[2] = fmt.Sprintf("stash@{%d}", depth-g.stashed)
	}
	stashes, _ := g.Repo.Log(ctx, selection...) // git will say if there is none
	for _, stash := range stashes {
		if owner := g.Journal.WriterOf(stash); owner != g.Writer {
			return deny("git stash %s would remove a stash by %s (%s); all writers share one stack", action, writer.Label(owner), text.Clip(stash.Subject, 60)).
				Fix("find yours with git stash list; git stash apply copies one without removing it")
		}
	}
	return nil
}

func (g *gitCall) rm(ctx context.Context) error {
	if g.Has("cached", "dry-run") {
		return nil
	}
	sorted := options.SortPathspecs(g.Repo.Root, g.dir, g.Operands, func(string) bool { return false })
	g.Named = append(g.Named, slices.DeleteFunc(slices.Concat(sorted.Files, sorted.Directories), func(path string) bool { return !shell.Known(path) })...)
	if g.Anywhere = g.Anywhere || len(sorted.Sweeps) > 0; !g.Has("force") { // git itself then refuses a changed file
		return nil
	}
	return g.wipe(ctx, "git rm --force", g.Operands, tracked)
}

func (g *gitCall) mv(ctx context.Context) error {
	if g.Has("dry-run") {
		return nil
	}
	return g.session.copyOrMove(ctx, g.command, "mv", g.Parsed)
}

func (g *gitCall) worktree(ctx context.Context) error {
	if len(g.Operands) < 2 || g.Operands[0] != "remove" || !g.Has("force") {
		return nil
	}
	return g.session.remove(ctx, g.command, "git worktree remove --force", g.command.Path(g.Operands[1]))
}

func (g *gitCall) rebase(ctx context.Context) error {
	switch {
	case g.Has("quit", "edit-todo", "show-current-patch"):
		return nil
	case !g.Has("continue", "abort", "skip"):
		if err := g.refuseUnderOthers("a rebase"); err != nil {
			return failure.From(err).Fix("to take in the upstream: cotenant pull")
		}
	}
	return g.integrate(ctx)
}

// integrate covers the commands that bring commits in. git itself refuses to overwrite a change, unless it stashes or gives up.
func (g *gitCall) integrate(ctx context.Context) error {
	g.Anywhere = true
	if g.Has("abort", "skip") && (g.Verb == "rebase" || g.Verb == "am") { // these reset hard
		return g.wipe(ctx, "giving up the "+g.Verb, nil, unstaged)
	}
	if g.Has("continue", "abort", "skip", "quit", "no-autostash") || g.Verb != "pull" && g.Verb != "rebase" && g.Verb != "merge" {
		return nil
	}
	settings, err := g.settings(ctx)
	style := g.Verb
	if style == "pull" {
		if style = "merge"; g.Has("rebase") || settings.Bool("pull.rebase") && !g.Has("no-rebase") {
			style = "rebase"
		}
	}
	if err != nil || !settings.Bool(style+".autostash") && !settings.Bool(g.Verb+".autostash") {
		return err
	}
	if failure.Is(g.wipe(ctx, "", nil, tracked), failure.Refused) {
		return refuseAutostash()
	}
	return nil
}

func (g *gitCall) apply(context.Context) error {
	g.Anywhere = g.Anywhere || !g.Has("check", "stat", "numstat", "summary", "cached") || g.Has("apply")
	return nil
}

func (g *gitCall) plumbing(ctx context.Context) error {
	switch branch, _ := g.Repo.Branch(ctx); {
	case g.Verb == "read-tree" && g.Has("reset") && g.Has("u") && !g.Has("dry-run"):
		return g.wipe(ctx, "git read-tree --reset -u", nil, tracked)
	case g.Verb == "checkout-index" && g.Has("force") && !g.Has("prefix", "temp") && (g.Has("all") || len(g.Operands) > 0):
		return g.wipe(ctx, "git checkout-index --force", g.Operands, unstaged)
	case strings.HasSuffix(g.Verb, "-ref") && (len(g.Operands) > 1 || g.Has("d") && len(g.Operands) > 0) && (g.Operands[0] == "HEAD" || g.Operands[0] == "refs/heads/"+branch):
		return g.refuseUnderOthers("moving HEAD")
	}
	return nil
}

func (g *gitCall) rewriteAll(context.Context) error {
	g.Anywhere = true
	return g.refuseUnderOthers("rewriting history")
}

func (g *gitCall) bisect(context.Context) error {
	if len(g.Operands) == 0 || g.Operands[0] != "start" {
		return nil
	}
	return g.refuseUnderOthers("a bisect")
}
