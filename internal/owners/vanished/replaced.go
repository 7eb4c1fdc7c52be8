package vanished

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Replaced returns the caller's last changes to some files, where most of a change is now neither on disk nor in a
// commit. uncommitted is the whole tree's changes.
//
// Lines that somebody seems to have rewritten or removed on purpose raise no alarm, and nobody restores them in bulk.
// Their writer must still hear of it, or it goes on as if its change were there.
func Replaced(
	ctx context.Context, w *workspace.Workspace, paths []string, uncommitted []*attribution.File,
) (losses []Loss, err error) {
	moved, since := newRenames(w, byPath(uncommitted)), w.Now
	missing := map[string]change{}
	made := map[string]journal.Event{}
	isMostlyGone := func(whole, rest change) bool { return !rest.isEmpty() && 2*rest.size() >= whole.size() }
	for _, path := range paths {
		last := lastOwnEvent(w, path)
		if ownChoice := last.Kind.DirectEdit() || last.Kind == journal.Set; !ownChoice || last.Unsure {
			continue
		}
		now, readErr := snapshot.Read(w.Repo.Named(path))
		if readErr != nil || now.Oversized() || now.Version == last.After || !last.After.Exists() {
			continue
		}
		before, _ := w.Store.Get(last.Before) // without it, every line counts as new
		after, getErr := w.Store.Get(last.After)
		work := newChange(before, after)
		wasRenamed := !now.Exists() && moved.has(last.After)
		if getErr == nil && !wasRenamed && isMostlyGone(work, work.without(now, reworded)) && !w.Repo.Ignores(ctx, path) {
			missing[path], made[path] = work, last
			since = slices.MinFunc([]time.Time{since, last.Time}, time.Time.Compare)
		}
	}
	paths = slices.Sorted(maps.Keys(missing))
	known := newCommits(ctx, w, paths, since)
	for _, path := range paths {
		rest, err := known.notIn(ctx, path, missing[path], journal.Departure{Began: made[path].Time})
		if err != nil {
			return nil, err
		}
		if isMostlyGone(missing[path], rest) {
			departure := journal.Departure{Version: made[path].After, Writers: []string{w.Writer}}
			losses = append(losses, Loss{Departure: departure, Path: path, Now: path})
		}
	}
	return losses, nil
}

// lastOwnEvent returns what the caller last did to a file, or no event if another writer has adopted that work.
func lastOwnEvent(w *workspace.Workspace, path string) (last journal.Event) {
	for _, event := range w.Journal.Latest(path) {
		switch {
		case w.Owns(event.Writer):
			last = event
		case event.Kind == journal.Adopt && slices.Contains(event.Among, w.Writer):
			last = journal.Event{}
		}
	}
	return last
}
