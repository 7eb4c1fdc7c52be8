package journal

import (
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// Rejected is the Reason of a copy whose content was offered for a file, and never in it.
const Rejected = "rejected as a stale write"

// A Copy lists a snapshot that was taken for safety, not as part of a change.
type Copy struct {
	Time    time.Time        `json:"time"`
	Path    string           `json:"path"`
	Version snapshot.Version `json:"version"`
	Writer  string           `json:"writer,omitempty"`
	Reason  string           `json:"reason"`
	// Discarded marks what may be the only copy of somebody's work. It is kept longest.
	Discarded bool `json:"discarded,omitempty"`
}

func (j *Journal) copies(file string) record.Log[Copy] {
	return record.Log[Copy]{Path: file, Damaged: j.damaged}
}

func (j *Journal) copiesOf(path string) record.Log[Copy] {
	return j.copies(filepath.Join(j.dir, "copies", record.Name(path)+".jsonl"))
}

// AddCopy lists a snapshot, durably if it is of discarded work.
func (j *Journal) AddCopy(saved Copy) error {
	log := j.copiesOf(saved.Path)
	if _, err := log.Append(saved); err != nil || !saved.Discarded {
		return err
	}
	if err := disk.Sync(log.Path); err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(log.Path))
}

// Copies lists a path's copies, oldest first.
func (j *Journal) Copies(path string) []Copy { return j.copiesOf(path).Read(1 << 30) }

// RewriteCopies replaces the list of a path's copies.
func (j *Journal) RewriteCopies(path string, edit func([]Copy) []Copy) error {
	return j.copiesOf(path).Rewrite(edit)
}

// AllCopies yields every path's copies.
func (j *Journal) AllCopies(yield func([]Copy) bool) {
	for _, file := range record.Files(filepath.Join(j.dir, "copies"), ".jsonl") {
		if copies := j.copies(file).Read(1 << 30); len(copies) > 0 && !yield(copies) {
			return
		}
	}
}
