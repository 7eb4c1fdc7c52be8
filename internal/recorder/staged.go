package recorder

import (
	"time"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/workspace"
)

// RecordStaged notes that the caller put these blobs in the shared index.
func RecordStaged(w *workspace.Workspace, changes []git.Change, how journal.How, command string) {
	if len(changes) == 0 {
		return
	}
	w.Console.WarnIfUnjournalled(w.Journal.ChangeStagings(func(stagings journal.Stagings) error {
		for _, change := range changes {
			stagings[change.Path] = journal.Staging{Blob: change.New, How: how, Writer: w.Writer, Command: command, Time: time.Now()}
		}
		return nil
	}))
	AnnounceStaged(w, git.ChangedPaths(changes), command)
}

// AnnounceStaged puts the first few of the paths that the caller staged on the timeline.
func AnnounceStaged(w *workspace.Workspace, paths []string, command string) {
	var events []journal.Event
	for _, path := range paths[:min(len(paths), 50)] {
		events = append(events, journal.Event{Time: time.Now(), Kind: journal.Stage, Path: path, Writer: w.Writer, Note: command})
	}
	if len(events) > 0 {
		w.Touch(nil)
		w.Console.WarnIfUnjournalled(w.Journal.Announce(events...))
	}
}
