package recorder

import (
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// RecordStaged notes that the caller put these blobs in the shared index.
func RecordStaged(w *workspace.Workspace, changes []git.Change, how journal.How, command string) {
	if len(changes) == 0 {
		return
	}
	w.Console.WarnIfUnjournalled(w.Journal.ChangeStagings(func(stagings journal.Stagings) error {
		for _, change := range changes {
			stagings[change.Path] = journal.Staging{
				Blob: change.New, How: how, Writer: w.Writer, Command: command, Time: time.Now(),
			}
		}
		return nil
	}))
	AnnounceStaged(w, git.ChangedPaths(changes), command)
}

// AnnounceStaged puts the first few of the paths that the caller staged on the timeline.
func AnnounceStaged(w *workspace.Workspace, paths []string, command string) {
	var events []journal.Event
	for _, path := range paths[:min(len(paths), 50)] {
		events = append(events, journal.Event{
			Time: time.Now(), Kind: journal.Stage, Path: path, Writer: w.Writer, Note: command,
		})
	}
	if len(events) > 0 {
		w.Touch(nil)
		w.Console.WarnIfUnjournalled(w.Journal.Announce(events...))
	}
}

// RecordRestaged credits files that a hook has staged again to whoever staged them before the hook ran.
func RecordRestaged(w *workspace.Workspace, before, after []git.Change) {
	if len(after) == 0 {
		return
	}
	restaged := map[string]git.Blob{}
	for _, change := range after {
		restaged[change.Path] = change.New
	}
	w.Console.WarnIfUnjournalled(w.Journal.ChangeStagings(func(stagings journal.Stagings) error {
		for _, change := range before {
			blob, changed := restaged[change.Path]
			if staging, seen := stagings.Of(change); seen && changed {
				staging.Blob = blob
				stagings[change.Path] = staging
			}
		}
		return nil
	}))
}
