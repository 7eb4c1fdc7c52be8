package rules

import (
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/lines"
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
		dropped, err := droppedByMerge(ctx, w, base, path)
		if err != nil {
			return err
		}
		if len(dropped) > 0 {
			return failure.New(failure.Refused, "%s is a ledger, and this merge drops %s of it; nothing was committed", w.Shown(path), text.Count(len(dropped), "line")).
				Show(text.List(dropped)).Fix("put both sides' entries in it, and commit again after: git add %s", w.Pathspecs(path))
		}
	}
	return nil
}

func droppedByMerge(ctx context.Context, w *workspace.Workspace, base, path string) ([]string, error) {
	staged, err := w.Repo.IndexBlobs(ctx, path)
	if err != nil {
		return nil, err
	}
	blobs := []git.Blob{staged[path]}
	for _, commit := range []string{base, "MERGE_HEAD", "HEAD"} {
		found, err := w.Repo.BlobsAt(ctx, commit, []string{path})
		if err != nil {
			return nil, err
		}
		blobs = append(blobs, found[path])
	}
	if blobs[1].Exists() && (!blobs[2].Exists() || !blobs[3].Exists()) { // one side moved or removed it
		return nil, nil
	}
	contents, err := w.Repo.Contents(ctx, blobs...)
	if err != nil {
		return nil, err
	}
	due, _ := lines.JoinLedgers(contents[blobs[1].ID], contents[blobs[2].ID], contents[blobs[3].ID]) // empty if both rewrote one entry
	bare := func(line string) string { return strings.TrimSpace(strings.TrimPrefix(line, text.BOM)) }
	kept := map[string]bool{"": true}
	for _, line := range lines.Split(contents[blobs[0].ID]) {
		kept[bare(line)] = true
	}
	var dropped []string
	for _, line := range lines.Split(due) {
		if !kept[bare(line)] {
			dropped = append(dropped, text.Clip(bare(line), 100))
		}
	}
	return dropped, nil
}
