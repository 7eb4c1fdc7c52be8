// Package journal stores what cotenant saw: who read, changed and staged what.
// It is sharded by path and by writer, so that a query reads only what it asks about.
package journal

import (
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// A Journal holds the records of one worktree.
type Journal struct {
	dir      string
	damaged  func(error)
	sawNewer atomic.Bool

	bulkEvents record.Buckets[Event]
	bulkCopies record.Buckets[Copy]
	access     record.Buckets[disk.Access]
}

// At returns the journal in a state directory. Damage met while reading goes to damaged.
func At(stateDir string, damaged func(error)) *Journal {
	j := &Journal{dir: filepath.Join(stateDir, "journal")}
	j.damaged = func(err error) {
		if errors.Is(err, record.ErrNewer) {
			j.sawNewer.Store(true)
		}
		damaged(err)
	}
	j.bulkEvents.Dir, j.bulkEvents.Damaged = filepath.Join(j.dir, "bulk-events"), j.damaged
	j.bulkCopies.Dir, j.bulkCopies.Damaged = filepath.Join(j.dir, "bulk-copies"), j.damaged
	j.access.Dir, j.access.Damaged = filepath.Join(j.dir, "access"), j.damaged
	return j
}

// SawNewer reports whether a read has met a newer release's record, and so missed whatever that refers to.
func (j *Journal) SawNewer() bool { return j.sawNewer.Load() }

const (
	// compactEvery is the size at whose multiples a path's history should be compacted.
	// A history that stays long is so not compacted again for each event.
	compactEvery  = 96 << 10
	timelineLimit = 1 << 20
	// mostEvents bounds the reading of a history that could not be compacted.
	mostEvents = 4096
)

func (j *Journal) events(path string) record.Log[Event] {
	return record.Log[Event]{Path: path, Damaged: j.damaged}
}

// logOf returns the history of the path with a given record.Name.
func (j *Journal) logOf(name string) record.Log[Event] {
	return j.events(filepath.Join(j.dir, "paths", name+".jsonl"))
}

func (j *Journal) history(path string) record.Log[Event] { return j.logOf(record.Name(path)) }

// History returns a path's events, oldest first.
func (j *Journal) History(path string) []Event { return j.last(record.Name(path), mostEvents) }

// Latest returns the last few of a path's events, at a cost that does not grow.
func (j *Journal) Latest(path string) []Event { return j.last(record.Name(path), 24) }

// BackTo returns a path's events from before a position on, reading no more than a few if that is enough.
func (j *Journal) BackTo(path string, position Position) []Event {
	latest := j.Latest(path)
	later := Following(latest, position)
	// An anchor may speak of a much older content.
	if len(later) < len(latest) && !slices.ContainsFunc(later, func(e Event) bool { return e.Kind == Anchor }) {
		return latest
	}
	return j.History(path)
}

// SinceBlob returns a path's events from the given content on, reading no more than a few if that is enough.
func (j *Journal) SinceBlob(path, id string) []Event {
	const few = 7
	events := j.last(record.Name(path), few)
	refersBack := func(e Event) bool { return !e.HasContent() || e.Kind == Restore || e.From != "" || e.Erases }
	startsThere := func(e Event) bool { return e.Before.ID == id && e.Kind != Adopt }
	// The event that led to the content must be among them, as it may be an erasure.
	later := events[max(0, len(events)-few+1):]
	if slices.ContainsFunc(later, startsThere) && !slices.ContainsFunc(events, refersBack) {
		return events
	}
	return j.History(path)
}

// RewriteHistory replaces a path's events. Unless edit keeps the last event, call Unpack first.
func (j *Journal) RewriteHistory(path string, edit func([]Event) []Event) error {
	return j.history(path).Rewrite(edit)
}

// Histories yields every path's events.
func (j *Journal) Histories(yield func([]Event) bool) {
	for _, name := range namesIn(filepath.Join(j.dir, "paths"), j.bulkEvents.Keys()) {
		if events := j.last(name, mostEvents); len(events) > 0 && !yield(events) {
			return
		}
	}
}

// PathsUnder lists the paths with a history that are, or lie below, any of some.
func (j *Journal) PathsUnder(dirs []string) []string {
	var paths []string
	wanted := git.NewPathSet(dirs)
	for events := range j.Histories {
		if path := events[len(events)-1].Path; wanted.Covers(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
