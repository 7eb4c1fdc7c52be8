package workspace

import (
	"context"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/journal"
)

// Record journals events whose contents are already stored. Those without a
// writer are the caller's, in its current turn. A failure is only a warning.
func (w *Workspace) Record(ctx context.Context, events ...journal.Event) {
	if len(events) == 0 {
		return
	}
	turn := w.Touch(nil).Turn
	for i := range events {
		event := &events[i]
		if len(event.Writers()) == 0 {
			event.Writer, event.Turn = w.Writer, turn
		}
	}
	w.recordAs(ctx, events)
}

func (w *Workspace) recordAs(ctx context.Context, events []journal.Event) {
	// A renamed file's history is copied before the old path's deletion joins it.
	inherited := map[string][]journal.Event{}
	for _, event := range events {
		if event.From != "" {
			inherited[event.Path] = w.Journal.History(event.From)
		}
	}
	events = slices.Clone(events)
	for i, event := range events {
		late := !event.Time.IsZero()
		if !late {
			events[i].Time = time.Now()
		}
		w.Unrecorded(w.addToHistory(ctx, events[i], inherited[event.Path], late))
	}
	w.publish(events)
}

// RecordAhead journals a change by the caller just before it is made, so that no kill
// can leave it on disk without a writer. Call the result once the change is made.
func (w *Workspace) RecordAhead(ctx context.Context, event journal.Event) (made func()) {
	event.Writer, event.Turn, event.Time = w.Writer, w.Touch(nil).Turn, time.Now()
	w.Unrecorded(w.addToHistory(ctx, event, nil, false))
	w.Unrecorded(w.Journal.AddTurnPaths(w.Writer, event.Turn, []string{event.Path}))
	event.Turn = 0
	return func() { w.publish([]journal.Event{event}) }
}

// publish brings the writers' readings and turns, and the timeline, up to date with events.
func (w *Workspace) publish(events []journal.Event) {
	var public []journal.Event
	var turnPaths []string
	for _, event := range events {
		if event.Kind == journal.Anchor {
			continue
		}
		public = append(public, event)
		if event.Turn > 0 && event.Kind != journal.Adopt && event.Kind != journal.Pull {
			turnPaths = append(turnPaths, event.Path)
		}
		// A writer knows what its own change made of a version that it had seen.
		if reading, ok := w.Journal.Reading(event.Writer, event.Path); event.HasContent() && event.Kind != journal.Pull &&
			!event.Likely && (ok && reading.Version.ID == event.Before.ID || !event.Before.Exists()) {
			w.Unrecorded(w.Journal.SetReading(event.Writer, journal.Reading{Path: event.Path, Version: event.After, Time: event.Time}))
		}
	}
	if i := slices.IndexFunc(public, func(e journal.Event) bool { return e.Turn > 0 }); i >= 0 && len(turnPaths) > 0 {
		w.Unrecorded(w.Journal.AddTurnPaths(public[i].Writer, public[i].Turn, turnPaths))
	}
	if len(public) > 0 {
		w.Unrecorded(w.Journal.Announce(public...))
	}
}

func (w *Workspace) addToHistory(ctx context.Context, event journal.Event, inherited []journal.Event, late bool) error {
	if event.From != "" {
		for i := range inherited {
			inherited[i].Path = event.Path
		}
		return w.Journal.RewriteHistory(event.Path, func([]journal.Event) []journal.Event { return append(inherited, event) })
	}
	if late {
		return w.Journal.RewriteHistory(event.Path, func(all []journal.Event) []journal.Event {
			at := slices.IndexFunc(all, func(e journal.Event) bool { return e.Time.After(event.Time) })
			if at < 0 {
				at = len(all)
			}
			return slices.Insert(all, at, event)
		})
	}
	size, err := w.Journal.Add(event.Path, event)
	if err != nil || size < journal.HistoryLimit {
		return err
	}
	return w.compact(ctx, event)
}
