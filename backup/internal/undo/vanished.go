package undo

import (
	"context"
	"math"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// RestoreVanished brings back the uncommitted work that left the disk unasked, and keeps what has been written since.
func RestoreVanished(ctx context.Context, request console.Request, dryRun bool) (*Result, error) {
	w, err := landing.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	b, err := begin(ctx, w, journal.Restore)
	if err != nil {
		return nil, err
	}
	defer b.end()
	_, uncommitted, err := attribution.InspectPaths(ctx, w, nil)
	if err != nil {
		return nil, err
	}
	losses := vanished.Find(ctx, w, uncommitted, math.MaxInt)
	var paths []string
	for _, loss := range losses {
		paths = append(paths, loss.Path)
	}
	if err := b.hold(ctx, paths); err != nil {
		return nil, err
	}
	past := newPast(ctx, w, paths...)
	for _, loss := range losses {
		err := b.bringBack(ctx, past, loss)
		if failure.Is(err, failure.Conflict) {
			b.gap("%s: it has changed since, in the same place; to see how: cotenant backup restore --merge %s %s",
				w.Paths.Typed(loss.Path), w.Paths.Arguments(loss.Path), text.Short(loss.Version.ID))
		} else if err != nil {
			return nil, err
		}
	}
	return &b.result, b.apply(ctx, dryRun, nil)
}

func (b *batch) bringBack(ctx context.Context, past *past, loss vanished.Loss) error {
	file, err := b.w.Store.Get(loss.Version)
	if err != nil {
		return err
	}
	if err := landing.CheckParents(b.w, loss.Path, nil); err != nil {
		return err
	}
	if disk.IsDir(b.w.Repo.Abs(loss.Path)) {
		return b.becameOther(loss.Path, "a directory")
	}
	now, err := landing.Read(b.w, loss.Path)
	if err != nil {
		return err
	}
	return b.addMerged(ctx, past, loss.Path, SavedFile{file, loss.Seen}, now)
}
