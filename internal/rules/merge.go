package rules

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/merge"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// CheckMergedLedgers refuses a merge commit that drops a ledger entry which neither side had removed. Their order is free.
func CheckMergedLedgers(ctx context.Context, w *workspace.Workspace, staged []git.Change) error {
	if w.Config.Files.Ledgers.Empty() {
		return nil
	}
	base, err := w.Repo.Git("merge-base", "HEAD", "MERGE_HEAD").Line(ctx)
	if git.Exited(err, 1) { // unrelated histories
		return nil
	} else if err != nil {
		return err
	}
	incoming, err := w.Repo.Diff(ctx, base, "MERGE_HEAD")
	if err != nil {
		return err
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(git.ChangedPaths(slices.Concat(incoming, staged))))) {
		if !w.Config.Files.Ledgers.Match(path) {
			continue
		}
		dropped, err := droppedByMerge(ctx, w, base, path, staged)
		if err != nil {
			return err
		}
		if len(dropped) > 0 {
			return failure.New(failure.Refused, "%s is a ledger, and this merge drops %s of it; nothing was committed", w.Paths.Shown(path), text.Count(len(dropped), "line")).
				Show(text.List(dropped)).Fix("put both sides' entries in it, and commit again after: git add %s", w.Paths.Pathspecs(path))
		}
	}
	return nil
}

func droppedByMerge(ctx context.Context, w *workspace.Workspace, base, path string, staged []git.Change) ([]string, error) {
	var sides []git.Blob
	for _, commit := range []string{base, "MERGE_HEAD", "HEAD"} {
		found, err := w.Repo.BlobsAt(ctx, commit, []string{path})
		if err != nil {
			return nil, err
		}
		sides = append(sides, found[path])
	}
	if sides[0].Exists() && (!sides[1].Exists() || !sides[2].Exists()) { // one side moved or removed it
		return nil, nil
	}
	indexed, err := w.Repo.IndexBlobs(ctx, path)
	if err != nil {
		return nil, err
	}
	holders := []git.Blob{indexed[path]}
	for _, change := range staged { // a renamed directory or a subtree takes the entries elsewhere
		if filepath.Base(change.Path) == filepath.Base(path) {
			holders = append(holders, change.New)
		}
	}
	contents, err := w.Repo.Contents(ctx, slices.Concat(sides, holders)...)
	if err != nil {
		return nil, err
	}
	due, _ := merge.Ledger(merge.Sides{Base: contents[sides[0].ID], Theirs: contents[sides[1].ID], Ours: contents[sides[2].ID], Diverged: true}) // empty if both rewrote one entry
	bare := func(line string) string { return strings.TrimSpace(strings.TrimPrefix(line, text.BOM)) }
	kept := map[string]bool{"": true}
	for _, holder := range holders {
		for _, line := range lines.Split(contents[holder.ID]) {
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
