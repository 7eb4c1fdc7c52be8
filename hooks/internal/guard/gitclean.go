package guard

import (
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/text"
)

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
		paths, err := g.w.Repo.From(g.Dir).Git(slices.Concat(args, []string{"--"}, pathspecs)...).Globs().Fields(ctx)
		// Without -d, untracked directories stay.
		return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") && !g.Has("d") && len(pathspecs) == 0 }), err
	}
	if g.Has("x", "X") {
		ignored, err := list("--ignored")
		if err != nil {
			return err
		}
		if len(ignored) > 0 {
			return deny("git clean -x would delete ignored files, which may be anybody's and have no copy: %s", text.Some(g.w.Paths.AllTyped(ignored), 5)).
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
