// Package recorder writes the journal: cotenant's own changes, what calls changed, and copies of what is at risk.
// A journal that cannot be written is a warning, and never stops the work.
package recorder

import (
	"context"
	"fmt"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Change makes one change to a file and journals it under the lock of the path's history, so that nobody sees the
// change without its event, or the reverse. The event's contents must be stored by the time that change returns.
// Call publish once the caller's own locks are released.
func Change(
	ctx context.Context, w *workspace.Workspace, event journal.Event, change func() error,
) (publish func(), err error) {
	event = byCaller(w, event)
	if event.Kind.DirectEdit() || event.Kind.Cooperative() {
		MarkErasures(ctx, w, "", &event)
	}
	// List the file in the turn first, so that a rewind looks at the file even if this process is killed.
	listInTurn(w, []journal.Event{event})
	history, err := w.Journal.Lock(event.Path, w.Repo.Abs(event.Path))
	if err != nil {
		w.Console.WarnIfUnjournalled(err)
		return func() {}, change()
	}
	defer history.Release()
	w.Console.WarnIfUnjournalled(history.Intend(event))
	if err := change(); err != nil {
		w.Console.WarnIfUnjournalled(history.Finish())
		return nil, err
	}
	w.Console.WarnIfUnjournalled(history.Finish(event))
	return func() {
		compactIfOutgrown(ctx, w, history)
		announce(w, []journal.Event{event})
	}, nil
}

// Append is Change for an entry at the end of a file, whose event is known only once it is written.
// keepWiped must store the entries that have left the file. It runs before a compaction drops their events.
func Append(
	ctx context.Context, w *workspace.Workspace, path string, write func() (journal.Event, error), keepWiped func() error,
) (publish func(), err error) {
	history, lockErr := w.Journal.Lock(path, w.Repo.Abs(path))
	if lockErr == nil {
		defer history.Release()
	}
	event, err := write()
	if err != nil || lockErr != nil {
		w.Console.WarnIfUnjournalled(lockErr)
		return func() {}, err
	}
	event = byCaller(w, event)
	_, err = history.Add(event)
	w.Console.WarnIfUnjournalled(err)
	return func() {
		compactLedgerIfOutgrown(ctx, w, history, keepWiped)
		listInTurn(w, []journal.Event{event})
		announce(w, []journal.Event{event})
	}, nil
}

// FinishInterrupted journals the change to a path that a killed process made and did not get to journal.
func FinishInterrupted(w *workspace.Workspace, path string) {
	history, err := w.Journal.Lock(path, w.Repo.Abs(path))
	w.Console.WarnIfUnjournalled(err)
	if err == nil {
		history.Release()
	}
}

// Record journals events by the caller that change no file, such as an adoption.
func Record(ctx context.Context, w *workspace.Workspace, events ...journal.Event) {
	var recorded []journal.Event
	for _, event := range events {
		event, err := addTo(ctx, w, event.Path, func(history *journal.LockedHistory) (journal.Event, error) {
			return history.Add(byCaller(w, event))
		})
		w.Console.WarnIfUnjournalled(err)
		if err == nil && event.Kind != journal.Anchor {
			recorded = append(recorded, event)
		}
	}
	announce(w, recorded)
}

// addTo runs add with a path's history locked.
func addTo(
	ctx context.Context, w *workspace.Workspace, path string, add func(*journal.LockedHistory) (journal.Event, error),
) (journal.Event, error) {
	history, err := w.Journal.Lock(path, w.Repo.Abs(path))
	if err != nil {
		return journal.Event{}, err
	}
	event, err := add(history)
	history.Release()
	compactIfOutgrown(ctx, w, history)
	return event, err
}

// byCaller makes an event the caller's, in its current turn.
func byCaller(w *workspace.Workspace, event journal.Event) journal.Event {
	event.Writer, event.Turn, event.Time = w.Writer, w.Touch(nil).Turn, time.Now()
	return event
}

// listInTurn adds the events' paths to the turns that a rewind would take them back with.
func listInTurn(w *workspace.Workspace, events []journal.Event) {
	type turn struct {
		writer string
		number int
	}
	paths := map[turn][]string{}
	for _, event := range events {
		if event.Turn > 0 && event.Kind != journal.Pull {
			key := turn{event.Writer, event.Turn}
			paths[key] = append(paths[key], event.Path)
		}
	}
	for key, changed := range paths {
		w.Console.WarnIfUnjournalled(w.Journal.AddTurnPaths(key.writer, key.number, changed))
	}
}

// announce brings the writers' readings and the timeline up to date with events.
// Very many events would push everything else off the timeline, so the timeline gets the first few and a count.
func announce(w *workspace.Workspace, events []journal.Event) {
	if len(events) >= journal.Many {
		const few = 20
		rest := events[few]
		rest.Path, rest.Before, rest.After = "", snapshot.Version{}, snapshot.Version{}
		rest.Note = fmt.Sprintf("%s, and %d more files", rest.Note, len(events)-few)
		w.Console.WarnIfUnjournalled(w.Journal.Announce(append(events[:few:few], rest)...))
		return
	}
	for _, event := range events {
		followOwnChange(w, event)
	}
	if len(events) > 0 {
		w.Console.WarnIfUnjournalled(w.Journal.Announce(events...))
	}
}
