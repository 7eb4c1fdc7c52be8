package recorder

import (
	"context"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// NoteReading remembers that the caller has seen this version of path.
func NoteReading(ctx context.Context, w *workspace.Workspace, path string, file snapshot.File) {
	w.Touch(nil)
	KeepReading(ctx, w, path, file)
	NoteSeen(w, path, file.Version, time.Now())
}

// KeepReading stores a content that was read, so that a later write can be merged with what has changed since.
// A file that is ignored or in no repository may hold a secret key, so reading such a file leaves no copy.
func KeepReading(ctx context.Context, w *workspace.Workspace, path string, file snapshot.File) {
	if w.Store.Renew(file.Version) || w.Repo.Outside || w.Repo.MatchesIgnoreRule(ctx, path) {
		return
	}
	w.Snapshot(path, file)
}

// NoteSeen is NoteReading without keeping the content.
func NoteSeen(w *workspace.Workspace, path string, version snapshot.Version, at time.Time) {
	w.Console.WarnIfUnjournalled(w.Journal.SetReading(w.Writer, journal.Reading{
		Path: path, Version: version, Time: at,
	}))
}

// followOwnChange counts a writer's own change as read, if the writer had seen the content before the change.
func followOwnChange(w *workspace.Workspace, event journal.Event) {
	if !event.HasContent() || event.Kind == journal.Pull || event.Likely {
		return
	}
	reading, found := w.Journal.Reading(event.Writer, event.Path)
	sawBefore := found && reading.Version.ID == event.Before.ID
	if sawBefore || !event.Before.Exists() {
		next := journal.Reading{Path: event.Path, Version: event.After, Time: event.Time}
		w.Console.WarnIfUnjournalled(w.Journal.SetReading(event.Writer, next))
	}
}
