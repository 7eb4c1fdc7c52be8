package copies

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// removeGitObjects removes the unwanted blobs that git has and no longer needs. A commit that a hook refused leaves such
// a blob. What a commit, a stash, a reflog or an index holds stays.
func (h holder) removeGitObjects(ctx context.Context, unwanted *contents, purged *Pruned) error {
	if h.w.Repo.Outside || !disk.Exists(h.w.StateDir) {
		return nil
	}
	if blobs, err := h.strayBlobs(ctx, unwanted); err != nil || len(blobs) == 0 {
		return err
	}
	// The blobs of a commit that is being made look just as unneeded, so look again while none is.
	queue, err := landing.Join(ctx, h.w)
	if err != nil {
		return err
	}
	defer queue.Leave()
	isRunning := func(lock string) bool { return !record.Abandoned(lock) }
	if slices.ContainsFunc(record.Files(h.w.LineupDir(), ""), isRunning) {
		return failure.New(failure.Conflict, "a commit's hooks are running, so git's own objects were left as they are").
			Fix("run this again when the commit has ended")
	}
	blobs, err := h.strayBlobs(ctx, unwanted)
	for _, id := range blobs {
		err = errors.Join(err, disk.Remove(filepath.Join(h.w.Repo.ObjectDirs()[0], id[:2], id[2:])))
		purged.Removed++
	}
	return err
}

// strayBlobs lists git's unreachable blobs that have an unwanted content, or that an unreachable tree has at a chosen
// path. The second kind finds a commit of some lines, and a content that git converted.
func (h holder) strayBlobs(ctx context.Context, unwanted *contents) ([]string, error) {
	blobs, trees, err := h.w.Repo.Unreachable(ctx)
	if err != nil || len(blobs) == 0 {
		return nil, err
	}
	atChosen, err := h.w.Repo.IDsIn(ctx, trees, slices.Collect(maps.Keys(h.chosen)))
	return lists.Filter(blobs, func(id string) bool { return unwanted.ids[id] || atChosen[id] }), err
}
