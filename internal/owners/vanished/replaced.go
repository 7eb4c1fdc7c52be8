package vanished

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Replaced returns the caller's last changes to some files, where most of a change is now neither on disk nor in a
// commit. uncommitted is the whole tree's changes.
//
// Find leaves out lines that somebody rewrote or removed on purpose, since nobody should restore those in bulk.
// Their writer must still hear of it, or it goes on as if its change were there.
func Replaced(ctx context.Context, w *workspace.Workspace, paths []string, uncommitted []*attribution.File) []Loss {
	var suspects []suspect
	for _, path := range paths {
		last := lastOwnEvent(w, path)
		ownChoice := last.Kind.DirectEdit() || last.Kind == journal.Set
		if ownChoice && !last.Unsure && !wasRenamed(w, path, last.After, uncommitted) {
			suspects = append(suspects, suspect{Path: path, Base: last.Before, Version: last.After})
		}
	}
	var losses []Loss
	for _, one := range confirmSuspects(ctx, w, suspects) {
		if len(one.lost) >= one.kept {
			losses = append(losses, Loss{Path: one.Path, Version: one.Version, Writers: []string{w.Writer}})
		}
	}
	return losses
}

// lastOwnEvent returns what the caller last did to a file, or no event if another writer has adopted that work.
func lastOwnEvent(w *workspace.Workspace, path string) (last journal.Event) {
	for _, event := range w.Journal.Latest(path) {
		switch {
		case w.Owns(event.Writer):
			last = event
		case event.Kind == journal.Adopt && slices.Contains(event.Among, w.Writer):
			last = journal.Event{}
		}
	}
	return last
}
