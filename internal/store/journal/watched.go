package journal

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Watched is where to look for uncommitted work that has left the disk, so that nobody need read every history.
type Watched struct {
	Paths []string  `json:"paths,omitempty"`
	Until time.Time `json:"until,omitzero"` // the last event of the timeline whose path has been taken in
	// Purged is when copies were last removed on purpose. Earlier work that has no copy is then not missed.
	Purged time.Time `json:"purged,omitzero"`
	// Discards lists when a git command that discards work last began, oldest first.
	Discards []time.Time `json:"discards,omitempty"`
	// Files holds what earlier searches have found out, by path.
	Files map[string]WatchedFile `json:"files,omitempty"`
	// Gone is where an earlier release listed its losses, by path. It is read into Paths, so that they are judged again.
	Gone map[string]struct{} `json:"gone,omitempty"`
}

func (w *Watched) takeInGone() {
	if len(w.Gone) > 0 {
		w.Paths, w.Gone = lists.Distinct(append(slices.Sorted(maps.Keys(w.Gone)), w.Paths...)), nil
	}
}

// A WatchedFile is what is known of the work that has left one file.
type WatchedFile struct {
	// Judged is the position up to which the file's contents need no second look.
	Judged     Position    `json:"judged,omitempty"`
	Departures []Departure `json:"departures,omitempty"` // oldest first
	// LastLoss is when work last left the file. Judged must outlast that, or the work could be found again.
	LastLoss time.Time `json:"last_loss,omitzero"`
	// Dismissed is when the file's losses were last given up.
	Dismissed time.Time `json:"dismissed,omitzero"`
}

// A Departure is a content that a file no longer has, and that held work which is now nowhere else.
type Departure struct {
	Version snapshot.Version `json:"version,omitzero"`
	Base    snapshot.Version `json:"base,omitzero"` // Version without that work
	Writers []string         `json:"writers,omitempty"`
	Began   time.Time        `json:"began"`   // no earlier commit can hold the work
	Seq     Position         `json:"seq"`     // at which the file still had it
	Seen    time.Time        `json:"seen"`    // the same, by the clock
	Noticed time.Time        `json:"noticed"` // that it was gone
	// Uncopied is set if some of the work was never stored.
	Uncopied bool `json:"uncopied,omitempty"`
	// Doubtful marks a deletion by a command that did not name the file, which may have been an accident.
	Doubtful bool `json:"doubtful,omitempty"`
	// Staged marks a content that only the index held. It is not lost while the index has it.
	Staged bool `json:"staged,omitempty"`
	// Superseded marks a staged content that other work had followed on disk. The two are never merged.
	Superseded bool `json:"superseded,omitempty"`
	// Rewritten marks lines that seem to have been changed or removed on purpose. Only their remover can tell.
	Rewritten bool `json:"rewritten,omitempty"`
}

func (j *Journal) watchedFile() string { return filepath.Join(j.dir, "watched.json") }

// Watched returns the list.
func (j *Journal) Watched() Watched {
	watched, _ := load[Watched](j, j.watchedFile())
	watched.takeInGone()
	return watched
}

// Departed lists the paths that work is known to have left.
func (w Watched) Departed() (paths []string) {
	for path, file := range w.Files {
		if len(file.Departures) > 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

// ChangeWatched edits the list under its lock.
func (j *Journal) ChangeWatched(edit func(*Watched)) error {
	return record.Change(j.watchedFile(), j.damaged, func(watched *Watched) error {
		if watched.Files == nil {
			watched.Files = map[string]WatchedFile{}
		}
		watched.takeInGone()
		edit(watched)
		return nil
	})
}

// NoteDiscard records that a git command is about to discard work.
func (j *Journal) NoteDiscard() error {
	const most = 500
	return j.ChangeWatched(func(watched *Watched) {
		recent := lists.Filter(watched.Discards, func(when time.Time) bool { return time.Since(when) < LastCopyLifetime })
		watched.Discards = append(recent[max(0, len(recent)+1-most):], time.Now().UTC())
	})
}

// Watch adds paths to the list.
func (j *Journal) Watch(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return j.ChangeWatched(func(watched *Watched) { watched.Paths = lists.Distinct(append(watched.Paths, paths...)) })
}
