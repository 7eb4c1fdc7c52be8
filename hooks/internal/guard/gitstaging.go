package guard

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/config"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/rules"
)

func (g *gitCall) add(ctx context.Context) error {
	if g.Has("dry-run", "patch", "interactive", "edit", "intent-to-add", "refresh") || len(g.Operands) == 0 && !g.Has("all", "update", "pathspec-from-file", "no-ignore-removal") {
		return nil
	}
	return g.checkSweep(ctx, "add")
}

func (g *gitCall) commit(ctx context.Context) error {
	if g.Has("dry-run", "short", "porcelain", "long") {
		return nil
	}
	amendsOwn := g.committed
	g.committed = true
	if g.Has("amend") && !amendsOwn {
		if err := rules.CheckAmend(ctx, g.Workspace); err != nil && g.Workspace.Repo.Operation(ctx) == "" {
			return err
		}
	}
	if !g.Has("all") && len(g.Operands) == 0 || g.Has("patch", "interactive") {
		return nil
	}
	return g.checkSweep(ctx, "commit -m MESSAGE")
}

func (g *gitCall) checkSweep(ctx context.Context, instead string) error {
	pathspecs, known := g.pathspecs(g.Operands)
	if !known || g.Workspace.Config.Staging.Sweep != config.Deny {
		return nil
	}
	sorted := options.SortPathspecs(g.Workspace.Repo.Root, g.dir, pathspecs, func(string) bool { return false })
	plain := len(pathspecs) > 0 && len(sorted.Sweeps) == 0 && !g.command.Globbed
	if plain && len(sorted.Directories) == 0 {
		return nil
	}
	entries, err := g.dirty(ctx, pathspecs, anyEntry)
	if err != nil {
		return err
	}
	if plain { // only what lies below a directory is unnamed
		named := git.NewPathSet(slices.Concat(sorted.Files, sorted.Directories))
		entries = slices.DeleteFunc(entries, func(entry git.Entry) bool { return named[entry.Path] })
	}
	files, err := attribution.Inspect(ctx, g.Workspace, entries)
	if err != nil || plain && rules.KnownToBe(g.Workspace.Writer, files) {
		return err
	}
	// Marking a merge's conflicts as resolved takes nothing that the merge did not bring.
	if g.Workspace.Repo.Operation(ctx) != "" && !slices.ContainsFunc(entries, func(e git.Entry) bool { return e.Untracked || unstaged(e) }) {
		return nil
	}
	own := rules.OwnPaths(g.Workspace, files)
	return deny("this git %s is a sweep: it takes files without naming them, and other writers share this tree", g.Verb).
		Show(rules.ListOwners(g.Workspace, files[:min(len(files), 8)])).Fix("name your files: %s", g.offer(instead, own...))
}
