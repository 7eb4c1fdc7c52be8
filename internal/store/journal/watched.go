package journal

import (
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// Watched is where to look for uncommitted work that has left the disk, so that nobody need read every history.
type Watched struct {
	Paths []string  `json:"paths,omitempty"`
	Until time.Time `json:"until,omitzero"` // the last event of the timeline whose path has been taken in
	// Gone holds the contents that have left the disk, or seem to have, by path.
	Gone map[string]Departure `json:"gone,omitempty"`
}

// A Departure is a content that a file no longer has.
type Departure struct {
	Version snapshot.Version `json:"version"`
	Seq     Position         `json:"seq"`     // at which the file still had it
	Seen    time.Time        `json:"seen"`    // the same, by the clock
	Noticed time.Time        `json:"noticed"` // that it was gone
}

func (j *Journal) watchedFile() string { return filepath.Join(j.dir, "watched.json") }

// Watched returns the list.
func (j *Journal) Watched() Watched {
	watched, _ := load[Watched](j, j.watchedFile())
	return watched
}

// ChangeWatched edits the list under its lock.
func (j *Journal) ChangeWatched(edit func(*Watched)) error {
	return record.Change(j.watchedFile(), j.damaged, func(watched *Watched) error {
		edit(watched)
		return nil
	})
}

// Watch adds paths to the list.
func (j *Journal) Watch(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return j.ChangeWatched(func(watched *Watched) { watched.Paths = lists.Distinct(append(watched.Paths, paths...)) })
}
