package guard

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

func (g *gitCall) clean(ctx context.Context) error {
	if g.Has("dry-run") {
		return nil
	}
	if !g.Has("force", "interactive") {
		settings, err := g.settings(ctx)
		_, set := settings.Last("clean.requireforce")
		if err != nil || !set || settings.Bool("clean.requireforce") {
			return err
		}
	}
	pathspecs, known := g.pathspecs(g.Operands)
	if !known {
		g.Anywhere = true
		return nil
	}
	if err := g.refuseIfRulesChanged(ctx, "git clean", pathspecs); err != nil {
		return err
	}
	forms, err := g.laterForms(ctx, "git clean")
	if err != nil {
		return err
	}
	removed, err := g.cleanedLater(ctx, pathspecs, forms)
	if err != nil {
		return err
	}
	inReach, err := g.untrackedByThen(ctx, pathspecs, forms)
	if err != nil {
		return err
	}
	entries, err := g.atRisk(ctx, removed)
	if err != nil {
		return err
	}
	if ignored := lists.Filter(entries, isIgnored); len(ignored) > 0 {
		return deny("git clean would delete ignored files, which may be anybody's: %s",
			text.Some(g.w.Paths.AllTyped(git.Paths(ignored)), 5)).
			Fix("delete what you mean by name, with rm")
	}
	entries = append(entries, inReach...)
	g.Named = append(g.Named, git.Paths(entries)...)
	by := remover{name: "git clean"}
	if !g.Globbed {
		sorted := options.SortPathspecs(g.w.Repo, g.Dir, pathspecs, func(string) bool { return false })
		by.named = slices.Concat(sorted.Files, sorted.Directories)
	}
	return g.destroy(ctx, by, entries)
}

// untrackedByThen lists the files in a git clean's reach that an earlier part of the command stops tracking.
func (g *gitCall) untrackedByThen(
	ctx context.Context, pathspecs []string, forms map[string][]git.Entry,
) ([]git.Entry, error) {
	if len(forms) == 0 || g.Has("X") {
		return nil, nil
	}
	if len(pathspecs) == 0 {
		pathspecs = []string{"."}
	}
	untracked := func(form git.Entry) bool { return form.Untracked }
	return g.list(ctx, git.StatusOptions{Pathspecs: g.typed(pathspecs), Hidden: true}, func(entry git.Entry) bool {
		return !entry.Untracked && slices.ContainsFunc(forms[entry.Path], untracked)
	})
}

// cleanedLater is cleaned after the earlier parts.
// Without -d git spares an untracked directory, but not once a file in it is staged.
func (g *gitCall) cleanedLater(
	ctx context.Context, pathspecs []string, forms map[string][]git.Entry,
) ([]string, error) {
	removed, err := g.cleaned(ctx, pathspecs, g.Has("d"))
	if err != nil || g.Has("d") || len(forms) == 0 {
		return removed, err
	}
	entered := git.PathSet{}
	for file := range forms {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			entered[dir] = true
		}
	}
	deeper, err := g.cleaned(ctx, pathspecs, true)
	opened := lists.Filter(deeper, func(file string) bool { return entered[file] || entered[path.Dir(file)] })
	return append(removed, opened...), err
}

// cleaned returns the files and directories that a git clean would remove.
// Only git can tell, so it is asked for a dry run.
func (g *gitCall) cleaned(ctx context.Context, pathspecs []string, directories bool) (paths []string, err error) {
	args := []string{"-c", "core.quotePath=true", "clean", "--dry-run"}
	if excludes, set := g.InlineSettings().Last("core.excludesfile"); set {
		args = append([]string{"-c", "core.excludesFile=" + excludes.Value}, args...)
	}
	if directories {
		args = append(args, "-d")
	}
	for _, flag := range []string{"x", "X"} {
		if g.Has(flag) {
			args = append(args, "-"+flag)
		}
	}
	for range g.Values("force") { // a second one removes repositories
		args = append(args, "--force")
	}
	for _, pattern := range g.Values("exclude") {
		args = append(args, "--exclude="+pattern)
	}
	args = slices.Concat(args, []string{"--"}, pathspecs)
	report, err := g.w.Repo.From(g.Dir).Git(args...).Globs().Env("LC_ALL=C").Line(ctx)
	for line := range strings.Lines(report) {
		name, removes := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove ")
		if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			name = unquoted
		}
		if path, inside := g.w.Paths.InTree(disk.From(g.Dir, name)); removes && inside {
			paths = append(paths, path)
		}
	}
	return paths, err
}
