package journal

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// Rejected is the Reason of a copy whose content was offered for a file, but never written.
const Rejected = "rejected as a stale write"

// StagedPrefix starts the Reason of a copy whose content only the index held.
const StagedPrefix = "staged "

// A Copy lists a snapshot that was taken for safety, not as part of a change.
type Copy struct {
	Time    time.Time        `json:"time"`
	Seq     Position         `json:"seq,omitempty"` // read it through Position
	Path    string           `json:"path"`
	Version snapshot.Version `json:"version"`
	Writer  string           `json:"writer,omitempty"`
	Reason  string           `json:"reason"`
	// Discarded marks what may be the only copy of somebody's work. It is kept longest.
	Discarded bool `json:"discarded,omitempty"`
	// Lost marks a content that the safety net held, and found gone from the disk at Time. Seq is where it was copied.
	Lost bool `json:"lost,omitempty"`
	// Made marks a lost content of an ignored file as a command's output, and not data that was there before.
	Made bool `json:"made,omitempty"`
	// Overwritten marks a lost content that a call was seen to replace whole, as cp does, and not to edit.
	Overwritten bool `json:"overwritten,omitempty"`
	// Merged marks what an unfinished merge, rebase or the like had put on disk, and nobody had changed since.
	Merged bool `json:"merged,omitempty"`
	// Doubtful marks a copy of no content as a deletion that may have been an accident.
	Doubtful bool `json:"doubtful,omitempty"`
	// Withdrawn marks a staged content whose file was missing from the disk, or was there as committed.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// IsStaged reports whether only the index held the content.
func (c Copy) IsStaged() bool { return strings.HasPrefix(c.Reason, StagedPrefix) }

// Position returns the copy's place in the journal.
func (c Copy) Position() Position { return PositionOr(c.Seq, c.Time) }

// copyLog returns the copies of the path with a given record.Name.
func (j *Journal) copyLog(name string) record.Log[Copy] {
	return record.Log[Copy]{Path: filepath.Join(j.dir, "copies", name+".jsonl"), Damaged: j.damaged}
}

// AddCopies lists snapshots, durably if any is of discarded work. A copy without a position gets the next one.
func (j *Journal) AddCopies(copies ...Copy) (err error) {
	if len(copies) == 0 {
		return nil
	}
	keyed, position := make([]record.Keyed[Copy], len(copies)), j.NextPosition()
	for i, saved := range copies {
		saved.Seq = cmp.Or(saved.Seq, position)
		keyed[i] = record.Keyed[Copy]{Key: record.Name(saved.Path), Record: saved}
	}
	var files []string
	if len(copies) >= Many {
		files, err = j.bulkCopies.Add(keyed, nil)
	} else {
		files, err = j.appendCopies(keyed)
	}
	if err != nil || !slices.ContainsFunc(copies, func(one Copy) bool { return one.Discarded }) {
		return err
	}
	return disk.SyncAll(files)
}

// appendCopies adds each copy to its path's own log, and returns those files.
func (j *Journal) appendCopies(copies []record.Keyed[Copy]) (files []string, err error) {
	for _, saved := range copies {
		log := j.copyLog(saved.Key)
		if _, err := log.Append(saved.Record); err != nil {
			return nil, err
		}
		files = append(files, log.Path)
	}
	return files, nil
}

func (j *Journal) unpackCopies() (err error) {
	rewriteErr := j.bulkCopies.Rewrite(func(all []record.Keyed[Copy]) []record.Keyed[Copy] {
		files, moveErr := j.appendCopies(all)
		isDiscarded := func(one record.Keyed[Copy]) bool { return one.Record.Discarded }
		if moveErr == nil && slices.ContainsFunc(all, isDiscarded) {
			moveErr = disk.SyncAll(files)
		}
		if moveErr != nil {
			err = moveErr
			return all
		}
		return nil
	})
	return cmp.Or(err, rewriteErr)
}

// Copies lists a path's copies, oldest first.
func (j *Journal) Copies(path string) []Copy { return j.copiesNamed(record.Name(path)) }

func (j *Journal) copiesNamed(name string) []Copy {
	return inOrder(append(j.bulkCopies.Get(name), j.copyLog(name).Read(1<<30)...))
}

// inOrder also drops the repeats that a killed Unpack leaves.
func inOrder(copies []Copy) []Copy {
	slices.SortStableFunc(copies, func(a, b Copy) int { return cmp.Compare(a.Position(), b.Position()) })
	return slices.CompactFunc(copies, func(a, b Copy) bool {
		return a.Position() == b.Position() && a.Version == b.Version
	})
}

// RewriteCopies replaces the list of a path's copies. Unpack must come first.
func (j *Journal) RewriteCopies(path string, edit func([]Copy) []Copy) error {
	return j.copyLog(record.Name(path)).Rewrite(func(all []Copy) []Copy { return edit(inOrder(all)) })
}

// AllCopies yields every path's copies.
func (j *Journal) AllCopies(yield func([]Copy) bool) {
	for _, name := range namesIn(filepath.Join(j.dir, "copies"), j.bulkCopies.Keys()) {
		if copies := j.copiesNamed(name); len(copies) > 0 && !yield(copies) {
			return
		}
	}
}
