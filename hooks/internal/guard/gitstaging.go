package guard

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

func (g *gitCall) add(ctx context.Context) error {
	stagesNothing := len(g.Operands) == 0 && !g.Has("all", "update", "pathspec-from-file", "no-ignore-removal")
	switch {
	case g.Has("patch", "interactive", "edit"):
		g.indexUnknown = true
		return nil
	case g.Has("dry-run", "intent-to-add", "refresh") || stagesNothing:
		return nil
	}
	g.added = append(g.added, g)
	return g.checkSweep(ctx, "add")
}

func (g *gitCall) commit(ctx context.Context) error {
	if g.Has("dry-run", "short", "porcelain", "long") {
		return nil
	}
	if len(g.jumpedOver) > 0 && len(g.Operands) == 0 {
		return rules.RefuseJump(g.w, git.ChangedPaths(g.jumpedOver)).
			Fix("take them in first, and then run this again: cotenant pull")
	}
	defer func() {
		g.committed, g.headMoved = true, true
		g.noteCommitHooks(ctx)
	}()
	// A writer with a branch is refused anyway, and with the command that it needs.
	if _, hasBranch := g.ownBranch(ctx); g.stagesFiles() && !g.Has("patch", "interactive") && !hasBranch {
		if err := g.checkSweep(ctx, rules.CommitCommand(g.Has("amend"))); err != nil {
			return err
		}
	}
	proposal, err := g.forecast(ctx)
	if err == nil {
		err = rules.Commit(ctx, g.w, proposal)
	}
	if err == nil && g.skipsGitHooks && proposal.Forecast.Unsettled["."] && len(proposal.Changes) == 0 {
		err = g.refuseUnchecked(ctx)
	}
	if err != nil && landing.Overtook(ctx, g.w, proposal.Parent) {
		return nil // the index will have changed again by the time that the command runs
	}
	return err
}

// noteCommitHooks notes that the repository's own hook may change any file during a commit, as a linter's fixes do.
// Otherwise those changes would be unknown, and stop the caller's next attempt.
func (t *tree) noteCommitHooks(ctx context.Context) {
	settings, err := t.w.Repo.Settings(ctx)
	t.Anywhere = t.Anywhere || err != nil || hookrun.New(t.w, settings).Has(hookrun.PreCommit)
}

// stagesFiles reports whether a commit takes files from the disk, and not only what is staged.
func (g *gitCall) stagesFiles() bool {
	return g.Has("all", "pathspec-from-file") || len(g.Operands) > 0
}

// stages selects the entries that a git add or git commit would take from those that its pathspecs match.
func (g *gitCall) stages(entry git.Entry) bool {
	takesNewFiles := g.Verb == "add" && !g.Has("update")
	return !entry.Untracked || takesNewFiles
}

func (g *gitCall) checkSweep(ctx context.Context, instead string) error {
	pathspecs, known := g.pathspecs(g.Operands)
	if !known || !g.w.Config.Staging.Sweep.MayRefuse() {
		return nil
	}
	sorted := options.SortPathspecs(g.w.Repo, g.Dir, pathspecs, func(string) bool { return false })
	plain := len(pathspecs) > 0 && len(sorted.Sweeps) == 0 && !g.Globbed
	if plain && len(sorted.Directories) == 0 {
		return nil
	}
	entries, err := g.dirty(ctx, pathspecs, g.stages)
	if err != nil {
		return err
	}
	if plain { // only what lies below a directory is unnamed
		named := git.NewPathSet(slices.Concat(sorted.Files, sorted.Directories))
		entries = slices.DeleteFunc(entries, func(entry git.Entry) bool { return named[entry.Path] })
		if passes, err := rules.DirectoryIsNamed(ctx, g.w, sorted.Directories, entries); passes || err != nil {
			return err
		}
	}
	// Marking a merge's conflicts as resolved takes nothing that the merge did not bring.
	besideMerge := func(entry git.Entry) bool { return entry.Untracked || unstaged(entry) }
	if g.w.Repo.Operation(ctx) != "" && !slices.ContainsFunc(entries, besideMerge) {
		return nil
	}
	return rules.CheckSweep(ctx, g.w, rules.Sweep{Command: "this git " + g.Verb, Entries: entries, Instead: instead})
}

// refuseUnchecked denies a commit that could take a neighbour's lines,
// when neither the guard nor a git hook can see what it holds.
func (g *gitCall) refuseUnchecked(ctx context.Context) error {
	_, files, err := attribution.InspectPaths(ctx, g.w, nil)
	claimed := func(file *attribution.File) bool { return len(attribution.ActiveClaimants(g.w, file)) > 0 }
	if err != nil || !slices.ContainsFunc(files, claimed) {
		return err
	}
	return deny("what this commit would hold cannot be told before the command runs, "+
		"and your shell turns git's hooks off").
		Fix("stage first, and then run git commit as a call of its own").
		Fix("or name the files: %s", g.w.Paths.Offer(rules.CommitCommand(g.Has("amend"))))
}
