package guard

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A gitCall is one git command in one tree.
type gitCall struct {
	*tree
	effects.Git
	skipsGitHooks bool
	putsBack      bool // it gives files that it names the content of a commit that it names
}

func (s *Session) git(ctx context.Context, command effects.Git) error {
	t := s.treeAt(ctx, command.Dir)
	if t == nil {
		return nil
	}
	call := &gitCall{t, command, s.agent.SkipsGitHooks != "", false}
	if err := call.checkFlags(); err != nil {
		return err
	}
	var err error
	if judge, found := gitJudges[command.Verb]; found {
		err = judge(call, ctx)
	}
	call.noteRestaging()
	// An unknown verb is an alias, which is followed by the effects that it stands for.
	if command.Known() && command.Verb != "add" && command.Verb != "push" {
		t.indexUnknown = true
	}
	return err
}

func (s *Session) cotenant(ctx context.Context, command effects.Cotenant) error {
	if command.Verb == "commit" && command.NoVerify {
		return skipsHooks("--no-verify")
	}
	if command.Purges { // the command itself would take --as person at its word
		return rules.Purge(s.WorkspaceAt(ctx, s.caller.Dir))
	}
	if command.SettlesAs == writer.Person && s.WorkspaceAt(ctx, s.caller.Dir).Named() {
		return deny("only the person settles an overlap as the person").
			Fix("leave out --as to yield your own side; if the person has told you to overrule another, add --take")
	}
	if t := s.treeAt(ctx, command.Dir); t != nil {
		t.indexUnknown = true
		if command.Verb == "commit" {
			t.committed = true
			t.noteCommitHooks(ctx)
		}
		t.headMoved = t.headMoved || slices.Contains([]string{"commit", "pull", "branch"}, command.Verb)
	}
	return nil
}

var gitJudges = map[string]func(*gitCall, context.Context) error{
	"add":             (*gitCall).add,
	"commit":          (*gitCall).commit,
	"push":            (*gitCall).push,
	"reset":           (*gitCall).reset,
	"checkout":        (*gitCall).checkout,
	"switch":          (*gitCall).switchBranch,
	"restore":         (*gitCall).restore,
	"clean":           (*gitCall).clean,
	"stash":           (*gitCall).stash,
	"rm":              (*gitCall).rm,
	"rebase":          (*gitCall).rebase,
	"pull":            (*gitCall).integrate,
	"merge":           (*gitCall).integrate,
	"cherry-pick":     (*gitCall).integrate,
	"revert":          (*gitCall).integrate,
	"am":              (*gitCall).integrate,
	"apply":           (*gitCall).apply,
	"read-tree":       (*gitCall).plumbing,
	"checkout-index":  (*gitCall).plumbing,
	"update-ref":      (*gitCall).plumbing,
	"symbolic-ref":    (*gitCall).plumbing,
	"filter-branch":   (*gitCall).rewriteAll,
	"filter-repo":     (*gitCall).rewriteAll,
	"history":         (*gitCall).history,
	"refs":            (*gitCall).refs,
	"replay":          (*gitCall).replay,
	"sparse-checkout": (*gitCall).sparseCheckout,
	"bisect":          (*gitCall).bisect,
}

func (g *gitCall) settings(ctx context.Context) (git.Settings, error) {
	settings, err := g.w.Repo.Settings(ctx)
	return append(settings, g.InlineSettings()...), err
}

func skipsHooks(how string) error {
	return deny("%s skips the checks that keep writers apart; it is the person's escape", how).
		Fix("run the command without it, and fix what a hook reports")
}

func (g *gitCall) checkFlags() error {
	_, hooksMoved := g.InlineSettings().Last("core.hookspath")
	needsHooks := g.Verb == "commit" || g.Verb == "push"
	switch {
	case g.Has("dry-run"):
	case g.Has("no-verify"):
		return skipsHooks("--no-verify")
	case hooksMoved && needsHooks:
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
	return g.list(ctx, git.StatusOptions{Pathspecs: g.typed(pathspecs)}, keep)
}

// typed returns pathspecs as this command reads them.
func (g *gitCall) typed(pathspecs []string) git.Pathspecs {
	return git.Pathspecs{Dir: g.Dir, Words: pathspecs, Literal: g.Global.Has("literal-pathspecs")}
}

func (g *gitCall) list(ctx context.Context, options git.StatusOptions, keep func(git.Entry) bool) ([]git.Entry, error) {
	status, err := g.w.Repo.Status(ctx, options)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(status.Entries, func(entry git.Entry) bool { return !keep(entry) }), nil
}

func anyEntry(git.Entry) bool        { return true }
func isIgnored(entry git.Entry) bool { return entry.Ignored }
func tracked(entry git.Entry) bool   { return !entry.Untracked && !entry.Submodule }
func unstaged(entry git.Entry) bool {
	return tracked(entry) && entry.Unstaged != '.' && !entry.Conflicted
}

// wipe judges the loss of the changes that pathspecs select and that keep accepts.
func (g *gitCall) wipe(ctx context.Context, what string, typed []string, keep func(git.Entry) bool) error {
	entries, err := g.wiped(ctx, what, typed, keep)
	if err != nil || len(entries) == 0 {
		return err
	}
	if err := g.destroy(ctx, remover{name: what}, entries); err != nil || g.Verb == "rm" || g.putsBack {
		return err
	}
	return g.refuseLossOfCommitted(ctx, what, entries)
}

// wiped lists the changes that wipe judges, and adds them to the footprint.
func (g *gitCall) wiped(
	ctx context.Context, what string, typed []string, keep func(git.Entry) bool,
) ([]git.Entry, error) {
	pathspecs, known := g.pathspecs(typed)
	if !known {
		g.Anywhere = true
		return nil, nil
	}
	keep, err := g.inAnyLaterForm(ctx, what, keep)
	if err != nil {
		return nil, err
	}
	selected, err := g.list(ctx, git.StatusOptions{Pathspecs: g.typed(pathspecs), Hidden: true}, keep)
	if err != nil {
		return nil, err
	}
	marksMayChange := slices.ContainsFunc(g.restaged, func(call *gitCall) bool { return call.Verb == "update-index" })
	var entries []git.Entry
	for _, entry := range selected {
		// Git leaves a file that is marked skip-worktree alone, unless the commit that it goes to changes the file.
		if !entry.Skipped || marksMayChange {
			entries = append(entries, entry)
		}
	}
	g.rulesChanged = g.rulesChanged || slices.ContainsFunc(git.Paths(entries), holdsIgnoreRules)
	g.Named = append(g.Named, git.Paths(entries)...)
	return entries, nil
}
