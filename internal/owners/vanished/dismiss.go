package vanished

import (
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Dismiss takes the losses at or below some paths off the list, and returns the paths of those that it held.
// A search must come first. Their copies stay, as far as retention keeps them.
func Dismiss(w *workspace.Workspace, losses []Loss, chosen git.PathSet) (dismissed []string, err error) {
	var inner []string
	for _, loss := range losses {
		if chosen.Covers(loss.Path) || chosen.Covers(loss.Now) {
			dismissed, inner = append(dismissed, loss.Path), append(inner, loss.inner...)
		}
	}
	if len(dismissed) == 0 {
		return nil, nil
	}
	return lists.Distinct(dismissed), w.Journal.ChangeWatched(func(watched *journal.Watched) {
		for _, path := range append(inner, dismissed...) {
			file := watched.Files[path]
			for _, departure := range file.Departures {
				file.Judged = max(file.Judged, departure.Seq)
			}
			file.Departures, file.Dismissed = nil, asStored(w.Now)
			watched.Files[path] = file
		}
	})
}

// NoteRestored takes off the list the changes that a restore has brought back, whatever form their lines now have.
func NoteRestored(w *workspace.Workspace, restored []Loss) error {
	if len(restored) == 0 {
		return nil
	}
	return w.Journal.ChangeWatched(func(watched *journal.Watched) {
		for _, loss := range restored {
			file := watched.Files[loss.Path]
			file.Judged = max(file.Judged, loss.Seq)
			file.Departures = lists.Filter(file.Departures, func(d journal.Departure) bool {
				return d.Seq != loss.Seq || d.Superseded != loss.Superseded || d.Rewritten != loss.Rewritten
			})
			watched.Files[loss.Path] = file
		}
	})
}
