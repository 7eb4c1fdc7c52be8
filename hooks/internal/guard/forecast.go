package guard

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// forecast describes the commit that a git commit would make. Where earlier parts of
// the command leave its contents in doubt, it has no changes, and the git hook judges those.
func (g *gitCall) forecast(ctx context.Context) (rules.Proposal, error) {
	head, err := g.w.Repo.Head(ctx)
	operation := g.w.Repo.Operation(ctx)
	proposal := rules.Proposal{
		Parent: head, Amends: g.Has("amend") && !g.headMoved, Operation: operation,
		Ledgers:  rules.LedgerPolicyOfGit(g.w.Repo, operation),
		Instead:  func(files string) string { return effects.AsCotenantCommit(g.Git.Git, files) },
		Stagings: journal.Stagings{}, Unwatched: g.skipsGitHooks || !setup.Installed(g.w.Repo),
		Forecast: &rules.Forecast{OnDisk: git.PathSet{}, Unsettled: git.NewPathSet(g.Named)},
	}
	inDoubt := g.indexUnknown || g.OwnIndex || g.Has("patch", "interactive") || !g.namesAll() ||
		slices.ContainsFunc(g.added, func(add *gitCall) bool { return !add.namesAll() || add.OwnIndex })
	if g.Anywhere || inDoubt {
		proposal.Forecast.Unsettled["."] = true
	}
	if err != nil || inDoubt {
		return proposal, err
	}
	maps.Copy(proposal.Stagings, g.w.Journal.Stagings())
	changes := map[string]git.Change{}
	staged, fromDisk, err := g.sources(ctx, head)
	for _, change := range staged {
		changes[change.Path] = change
	}
	for _, entry := range fromDisk {
		file, readErr := snapshot.Read(g.w.Repo.Named(entry.Path))
		change := git.Change{Path: entry.Path, Old: entry.Head, New: git.Blob{Mode: file.Mode, ID: file.ID}}
		changes[entry.Path], proposal.Forecast.OnDisk[entry.Path] = change, true
		proposal.Stagings.Restage(change, journal.Staging{How: journal.Named, Writer: g.w.Writer, Time: g.w.Now})
		if readErr != nil || entry.Submodule || file.Oversized() || g.replaced.Covers(entry.Path) {
			delete(changes, entry.Path) // what is there now is not what will be committed
			proposal.Forecast.Unsettled[entry.Path] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		if change := changes[path]; change.New != change.Old {
			proposal.Changes = append(proposal.Changes, change)
		}
	}
	return proposal, err
}

// namesAll reports whether all of the command's pathspecs can be told.
func (g *gitCall) namesAll() bool {
	return !g.Has("pathspec-from-file") && shell.Known(strings.Join(g.Operands, " "))
}

// sources returns what a commit takes from the index as it is now, and the files that it takes from the disk.
func (g *gitCall) sources(ctx context.Context, head string) (staged []git.Change, fromDisk []git.Entry, err error) {
	for _, add := range g.added {
		entries, err := add.dirty(ctx, add.Operands, add.stages)
		if err != nil {
			return nil, nil, err
		}
		fromDisk = append(fromDisk, entries...)
	}
	var named []git.Entry
	if g.stagesFiles() {
		added := git.NewPathSet(git.Paths(fromDisk))
		taken := func(entry git.Entry) bool { return g.stages(entry) || added[entry.Path] }
		if named, err = g.dirty(ctx, g.Operands, taken); err != nil {
			return nil, nil, err
		}
	}
	onlyNamed := len(g.Operands) > 0 && !g.Has("include")
	if onlyNamed || g.Has("only") || strings.HasPrefix(g.Value("fixup"), "reword:") {
		return nil, named, nil
	}
	staged, err = g.w.Repo.Staged(ctx, head)
	return staged, append(fromDisk, named...), err
}
