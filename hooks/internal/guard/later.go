package guard

import (
	"context"
	"path"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/git"
)

// A later part of a command runs on what the earlier parts leave. If they stage or unstage a file, that file is judged
// in each form that it may have by then. If they may change what git ignores, the later part has to be run alone.

func holdsIgnoreRules(file string) bool { return path.Base(file) == ".gitignore" }

// noteRestaging remembers a command that changes what is staged, tracked or ignored.
func (g *gitCall) noteRestaging() {
	switch {
	case g.Has("dry-run"):
	case g.Verb == "add", g.Verb == "update-index",
		g.Verb == "reset" && !g.Has("soft", "hard"),
		g.Verb == "read-tree" && !g.Has("u"),
		g.Verb == "restore" && g.Has("staged"),
		g.Verb == "rm" && g.Has("cached"):
		g.restaged = append(g.restaged, g)
	}
	switch g.Verb {
	case "pull", "merge", "rebase", "cherry-pick", "revert", "am", "apply":
		g.rulesChanged = true
	case "rm":
		g.rulesChanged = g.rulesChanged || slices.ContainsFunc(g.Operands, holdsIgnoreRules)
	}
}

// restagedPathspecs returns what a command stages or unstages. None is the whole tree.
func (g *gitCall) restagedPathspecs(ctx context.Context) []string {
	typed := g.Operands
	if g.Verb == "read-tree" {
		return nil
	}
	if g.Verb == "reset" && len(typed) > 0 && g.Dashes != 0 && shell.Known(typed[0]) {
		if id, _ := g.w.Repo.Resolve(ctx, typed[0]); id != "" {
			typed = typed[1:]
		}
	}
	if pathspecs, known := g.pathspecs(typed); known {
		return pathspecs
	}
	return nil
}

// laterForms returns how uncommitted files may stand after the earlier parts, where that is not as they do now.
func (g *gitCall) laterForms(ctx context.Context, what string) (map[string][]git.Entry, error) {
	forms := map[string][]git.Entry{}
	for _, earlier := range g.restaged {
		stages := earlier.Verb == "add" || earlier.Verb == "update-index"
		overridesIgnoring := earlier.Has("force", "add") || g.rulesChanged
		pathspecs := earlier.typed(earlier.restagedPathspecs(ctx))
		options := git.StatusOptions{Pathspecs: pathspecs, Ignored: stages && overridesIgnoring, Hidden: true}
		entries, err := earlier.list(ctx, options, anyEntry)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			form := git.Entry{Path: entry.Path, Staged: '.', Unstaged: 'M'}
			switch {
			case entry.Ignored:
				return nil, refuseUnforeseen(what, "stages ignored files")
			case stages && entry.Untracked && earlier.Has("update"):
				continue
			case stages:
				form.Staged = 'M' // and it may still be unstaged, if it is only an intent or its marks change
			case earlier.Verb == "rm" || !entry.Head.Exists():
				form.Untracked, form.Unstaged = true, '.'
			}
			forms[entry.Path] = append(forms[entry.Path], form)
		}
	}
	return forms, nil
}

// inAnyLaterForm widens a test of which files a command takes.
func (g *gitCall) inAnyLaterForm(
	ctx context.Context, what string, keep func(git.Entry) bool,
) (func(git.Entry) bool, error) {
	forms, err := g.laterForms(ctx, what)
	return func(entry git.Entry) bool { return keep(entry) || slices.ContainsFunc(forms[entry.Path], keep) }, err
}

// refuseIfListChanges denies destroying what git lists after a part that may have changed its answer.
func (s *Session) refuseIfListChanges(ctx context.Context, destroy effects.Destroy) error {
	if destroy.Lister == nil {
		return nil
	}
	g := &gitCall{tree: s.treeAt(ctx, destroy.Lister.Dir), Git: *destroy.Lister}
	if g.tree == nil {
		return nil
	}
	if forms, err := g.laterForms(ctx, destroy.By); err != nil {
		return err
	} else if len(forms) > 0 {
		return refuseUnforeseen(destroy.By, "may change which files git lists")
	}
	if slices.Contains(g.Args, "--exclude-standard") {
		return g.refuseIfRulesChanged(ctx, destroy.By, nil)
	}
	return nil
}

// refuseIfRulesChanged denies taking untracked files after a part that may have made ignored files untracked.
func (g *gitCall) refuseIfRulesChanged(ctx context.Context, what string, pathspecs []string) error {
	if !g.rulesChanged {
		return nil
	}
	ignored, err := g.list(ctx, git.StatusOptions{Pathspecs: g.typed(pathspecs), Ignored: true}, isIgnored)
	if len(ignored) > 0 {
		return refuseUnforeseen(what, "may change which files git ignores")
	}
	return err
}

func refuseUnforeseen(what, earlier string) error {
	return deny("an earlier part of this command %s, so what %s would destroy cannot be told", earlier, what).
		Fix("run the earlier parts first, and then that one alone")
}
