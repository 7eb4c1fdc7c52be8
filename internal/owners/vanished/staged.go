package vanished

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// A reset also takes the contents that only the index held. A scan lists each just before the file's content on disk.

// seeStaged takes a staged content for a state that the file passed through unseen, if the disk has no work of its own.
// A content that was seen on disk has been judged by the way in which it left.
func (s *states) seeStaged(saved journal.Copy) {
	if saved.Withdrawn && !slices.ContainsFunc(*s, func(one state) bool { return one.version.ID == saved.Version.ID }) {
		s.see(saved.Version, sighting{saved.Position(), saved.Time}, nil).staged = true
	}
}

// lastStaged returns the content that only the index held when the file was last scanned, up to a position.
func (t *trail) lastStaged(until journal.Position) (staged journal.Copy, found bool) {
	for _, saved := range t.copies {
		switch {
		case saved.Position() > until, saved.Lost, saved.Discarded:
		case saved.IsStaged():
			staged, found = saved, !saved.Withdrawn
		case !saved.Time.Equal(staged.Time):
			found = false
		}
	}
	return staged, found
}

// stagedBeside returns the staged work, if any, that went with a state's departure and is no part of that.
func (t *trail) stagedBeside(ctx context.Context, at int, left journal.Departure) ([]journal.Departure, error) {
	saved, found := t.lastStaged(left.Seq)
	if !found || left.Rewritten {
		return nil, nil
	}
	staged, stored := t.load(saved.Version)
	onDisk, known := t.load(left.Version)
	heads, err := t.commits.under(ctx, t.path, t.states[at])
	if err != nil || !stored || !known {
		return nil, err
	}
	left.Began = asStored(saved.Time)
	work, err := t.commits.notIn(ctx, t.path, newChange(closest(heads, staged), staged).without(onDisk, exact), left)
	if err != nil || !work.changesContent() {
		return nil, err
	}
	t.keep(work.base)
	left.Version, left.Base, left.Staged, left.Superseded = staged.Version, work.base.Version, true, true
	left.Uncopied, left.Doubtful = false, false
	return []journal.Departure{left}, nil
}

// isInIndex reports whether a content is staged now.
func (l *look) isInIndex(ctx context.Context, version snapshot.Version) bool {
	staged, err := l.w.CheckedOut(ctx, l.path, l.index)
	return err == nil && staged.ID == version.ID
}
