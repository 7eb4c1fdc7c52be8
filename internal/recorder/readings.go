package recorder

import (
	"time"

	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// NoteReading remembers that the caller has seen this version of path.
func NoteReading(w *workspace.Workspace, path string, file snapshot.File) {
	w.Touch(nil)
	w.Console.WarnIfUnjournalled(w.Store.Put(file))
	NoteSeen(w, path, file.Version, time.Now())
}

// NoteSeen is NoteReading without keeping the content.
func NoteSeen(w *workspace.Workspace, path string, version snapshot.Version, at time.Time) {
	w.Console.WarnIfUnjournalled(w.Journal.SetReading(w.Writer, journal.Reading{Path: path, Version: version, Time: at}))
}

// followOwnChange moves a writer's reading on, as it knows what its own change made of a version that it had seen.
func followOwnChange(w *workspace.Workspace, event journal.Event) {
	if !event.HasContent() || event.Kind == journal.Pull || event.Likely {
		return
	}
	if reading, found := w.Journal.Reading(event.Writer, event.Path); found && reading.Version.ID == event.Before.ID || !event.Before.Exists() {
		w.Console.WarnIfUnjournalled(w.Journal.SetReading(event.Writer, journal.Reading{Path: event.Path, Version: event.After, Time: event.Time}))
	}
}
