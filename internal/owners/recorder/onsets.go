package recorder

import (
	"os"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Onsets say how early each uncommitted change may have begun. A file's own time tells only of its last save.
// They stay true however old they get, so a record that is lost or not written only makes the times earlier.
type Onsets struct {
	Looked time.Time `json:"looked"` // when every path that Clean lacks was as committed
	// Clean has the last time at which each other path was seen so, or zero if it never was.
	Clean map[string]time.Time `json:"clean"`
}

// Of returns a time before which a path's uncommitted change cannot have begun.
func (o Onsets) Of(path string) time.Time {
	if at, found := o.Clean[path]; found {
		return at
	}
	return o.Looked
}

func onsetsFile(w *workspace.Workspace) string { return filepath.Join(w.StateDir, "onsets.json") }

// NoteOnsets records a status of the whole tree that this command has taken.
func NoteOnsets(w *workspace.Workspace, status *git.Status) Onsets {
	last, _, _ := record.Load[Onsets](onsetsFile(w))
	next := Onsets{Looked: w.Now, Clean: map[string]time.Time{}}
	for _, entry := range status.Entries {
		if !entry.Ignored {
			next.Clean[entry.Path] = last.Of(entry.Path)
		}
	}
	if next.Looked.After(last.Looked) {
		_ = record.Save(onsetsFile(w), next) // see Onsets
	}
	return next
}

// noteOnsetsCheaply is NoteOnsets for an agent's hook, which passes where that would add much to its time.
func noteOnsetsCheaply(w *workspace.Workspace, status *git.Status) {
	const mostPaths, leastAge = 1000, 2 * time.Second
	info, err := os.Stat(onsetsFile(w))
	if isDue := err != nil || time.Since(info.ModTime()) > leastAge; isDue && len(status.Entries) <= mostPaths {
		NoteOnsets(w, status)
	}
}
