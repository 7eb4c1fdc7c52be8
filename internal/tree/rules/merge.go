package rules

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// checkMergedLedgers refuses a merge commit that drops a ledger entry which neither side had removed.
// Their order is free.
func (p pending) checkMergedLedgers(ctx context.Context) error {
	w := p.w
	if p.Operation != "merge" || w.Config.Files.Ledgers.Empty() {
		return nil
	}
	base, err := w.Repo.MergeBase(ctx, p.Parent, "MERGE_HEAD")
	if err != nil || base == "" {
		return err
	}
	incoming, err := w.Repo.Diff(ctx, base, "MERGE_HEAD")
	if err != nil {
		return err
	}
	for _, path := range lists.Distinct(git.ChangedPaths(slices.Concat(incoming, p.Changes))) {
		if !w.Config.Files.Ledgers.Match(path) || !p.settled(path) {
			continue
		}
		dropped, err := p.droppedByMerge(ctx, base, path)
		if err != nil {
			return err
		}
		if len(dropped) > 0 {
			return refuse("%s is a ledger, and this merge drops %s of it",
				w.Paths.Shown(path), text.Count(len(dropped), "line")).
				About(path).
				Show(text.List(dropped)).
				Fix("put both sides' entries in it, and commit again after: git add %s", w.Paths.Pathspecs(path))
		}
	}
	return nil
}

func (p pending) droppedByMerge(ctx context.Context, mergeBase, path string) ([]string, error) {
	var sides []git.Blob
	for _, commit := range []string{mergeBase, "MERGE_HEAD", p.Parent} {
		found, err := p.w.Repo.BlobsAt(ctx, commit, []string{path})
		if err != nil {
			return nil, err
		}
		sides = append(sides, found[path])
	}
	base, theirs, ours := sides[0], sides[1], sides[2]
	if onBothSides := theirs.Exists() && ours.Exists(); base.Exists() && !onBothSides { // one side moved or removed it
		return nil, nil
	}
	// A renamed directory or a subtree takes the entries elsewhere.
	holders := lists.Filter(p.Changes, func(change git.Change) bool {
		return filepath.Base(change.Path) == filepath.Base(path)
	})
	if !slices.Contains(git.ChangedPaths(holders), path) {
		holders = append(holders, git.Change{Path: path, Old: ours, New: ours})
	}
	contents, err := p.contents(ctx, holders, sides...)
	if err != nil {
		return nil, err
	}
	// It is empty if both sides rewrote one entry.
	due, _ := merge.JoinLedger(merge.Sides{
		Base: contents[base.ID], Theirs: contents[theirs.ID], Ours: contents[ours.ID], Diverged: true,
	})
	bare := func(line string) string { return strings.TrimSpace(strings.TrimPrefix(line, text.BOM)) }
	kept := map[string]bool{"": true}
	for _, holder := range holders {
		for _, line := range lines.Split(contents[holder.New.ID]) {
			kept[bare(line)] = true
		}
	}
	var dropped []string
	for _, line := range lines.Split(due) {
		if !kept[bare(line)] {
			dropped = append(dropped, text.Clip(bare(line), 100))
		}
	}
	return dropped, nil
}
