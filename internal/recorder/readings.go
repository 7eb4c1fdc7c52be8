package recorder

import (
	"time"

	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// NoteReading remembers that the caller has seen this version of path.
func NoteReading(w *workspace.Workspace, path string, file snapshot.File) {
	w.Touch(nil)
	w.Console.WarnIfUnjournalled(w.Store.Put(file))
	NoteSeen(w, path, file.Version, time.Now())
}

// NoteSeen is NoteReading for a version that is already stored. What a subagent sees, its writer has seen too.
func NoteSeen(w *workspace.Workspace, path string, version snapshot.Version, at time.Time) {
	for _, subagent := range lists.Distinct([]string{"", w.Subagent}) {
		w.Console.WarnIfUnjournalled(w.Journal.SetReading(w.Writer, journal.Reading{Path: path, Subagent: subagent, Version: version, Time: at}))
	}
}

// followOwnChange moves a writer's reading on, as it knows what its own change made of a version that it had seen.
func followOwnChange(w *workspace.Workspace, event journal.Event) {
	if !event.HasContent() || event.Kind == journal.Pull || event.Likely {
		return
	}
	knew := false
	for _, subagent := range lists.Distinct([]string{"", event.Subagent}) {
		reading, found := w.Journal.SubagentReading(event.Writer, subagent, event.Path)
		if found { // else a subagent goes by its writer's
			knew = reading.Version.ID == event.Before.ID
		}
		if knew || !event.Before.Exists() {
			next := journal.Reading{Path: event.Path, Subagent: subagent, Version: event.After, Time: event.Time}
			w.Console.WarnIfUnjournalled(w.Journal.SetReading(event.Writer, next))
		}
	}
}
