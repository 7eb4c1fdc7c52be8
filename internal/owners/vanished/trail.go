package vanished

import (
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A trail is one file's past and present.
type trail struct {
	w        *workspace.Workspace
	path     string
	events   []journal.Event
	copies   []journal.Copy
	states   states // the last is on disk
	now      snapshot.Version
	commits  *commits
	purged   time.Time   // when copies were last removed on purpose
	discards []time.Time // when git was about to discard some work
}

// readTrail reports false for a file that cannot be read, of which nothing can be told.
func readTrail(w *workspace.Workspace, path string) (*trail, bool) {
	t := &trail{w: w, path: path, copies: w.Journal.Copies(path)} // first, so that none is newer than the look at the disk
	seen, err := w.Journal.Observe(path, w.Repo.Named(path), w.Journal.History)
	t.events, t.now, t.states = seen.History, seen.File.Version, statesOf(seen.History, t.copies)
	t.states.see(t.now, sighting{time: changedAt(w, path)}, nil)
	return t, err == nil
}

// clockTick is how far a file's times can lag, as the kernel dates files by a coarse clock.
const clockTick = 20 * time.Millisecond

// changedAt is the latest time at which a file can have changed or gone.
func changedAt(w *workspace.Workspace, path string) time.Time {
	if changed := disk.LastChange(w.Repo.Abs(path)); !changed.IsZero() && changed.Before(w.Now) {
		return changed
	}
	return w.Now
}

// load returns a content of the file from the store, the disk or git.
func (t *trail) load(version snapshot.Version) (snapshot.File, bool) {
	if version == t.now {
		if file, err := snapshot.Read(t.w.Repo.Named(t.path)); err == nil && file.Version == version {
			return file, true
		}
	}
	file, err := t.w.Store.Get(version)
	return file, err == nil
}

// keep stores a content that was worked out, so that a later search or a restore finds it.
func (t *trail) keep(file snapshot.File) {
	if _, err := t.w.Store.Get(file.Version); err != nil {
		t.w.Snapshot(t.path, file)
	}
}
