// Package journal stores what cotenant saw: who read, changed and staged what.
// It is sharded by path and by writer, so that a query reads only what it asks about.
package journal

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/record"
)

// A Journal is one worktree's.
type Journal struct {
	dir     string
	damaged func(error)
}

// At returns the journal in a state directory. Damage met while reading goes to damaged.
func At(stateDir string, damaged func(error)) *Journal {
	return &Journal{filepath.Join(stateDir, "journal"), damaged}
}

const (
	// HistoryLimit is the size at which a path's history should be compacted.
	HistoryLimit  = 96 << 10
	timelineLimit = 1 << 20
)

func (j *Journal) events(path string) record.Log[Event] {
	return record.Log[Event]{Path: path, Damaged: j.damaged}
}

func (j *Journal) history(path string) record.Log[Event] {
	return j.events(filepath.Join(j.dir, "paths", record.Name(path)+".jsonl"))
}

// Add appends events to one path's history and returns its size.
func (j *Journal) Add(path string, events ...Event) (int64, error) {
	return j.history(path).Append(events...)
}

// History returns a path's events, oldest first.
func (j *Journal) History(path string) []Event { return j.history(path).Read(8 * HistoryLimit) }

// Latest returns the last few of a path's events, at a cost that does not grow.
func (j *Journal) Latest(path string) []Event { return j.history(path).Read(8 << 10) }

// Reaching returns a path's last events, going back beyond a time if there are that many.
func (j *Journal) Reaching(path string, back time.Time) []Event {
	if latest := j.Latest(path); len(latest) == 0 || slices.ContainsFunc(latest, func(e Event) bool { return e.Kind != Anchor && !e.Time.After(back) }) {
		return latest
	}
	return j.History(path)
}

// Since returns a path's last few events, if they are plain changes of which one started from the given content.
func (j *Journal) Since(path, id string) ([]Event, bool) {
	events := j.history(path).Read(2 << 10)
	plain := !slices.ContainsFunc(events, func(e Event) bool { return !e.HasContent() || e.Kind == Restore || e.From != "" })
	return events, plain && slices.ContainsFunc(events, func(e Event) bool { return e.Before.ID == id && e.Kind != Adopt })
}

// RewriteHistory replaces a path's events.
func (j *Journal) RewriteHistory(path string, edit func([]Event) []Event) error {
	return j.history(path).Rewrite(edit)
}

// Histories yields every path's events.
func (j *Journal) Histories(yield func([]Event) bool) {
	for _, file := range record.Files(filepath.Join(j.dir, "paths"), ".jsonl") {
		if events := j.events(file).Read(8 * HistoryLimit); len(events) > 0 && !yield(events) {
			return
		}
	}
}
