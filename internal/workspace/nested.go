package workspace

import (
	"time"

	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/ownership"
)

// RecordRepository notes that the caller is making a repository at path, so that it may remove it again.
func (w *Workspace) RecordRepository(path string) {
	path += "/.git" // which no file's history can be under
	_, err := w.Journal.Add(path, journal.Event{Time: time.Now(), Kind: journal.Shell, Path: path, Writer: w.Writer, Note: "git"})
	w.Unrecorded(err)
}

// nestedSteps credits an untracked repository to its maker, and to every other writer that has been seen in it.
func (f *File) nestedSteps() []*ownership.Step {
	made := f.workspace.Journal.Latest(f.Path + "/.git")
	if len(made) == 0 {
		return []*ownership.Step{{}}
	}
	steps := []*ownership.Step{{Event: made[len(made)-1]}}
	inner := journal.At(StateDirOf(f.workspace.Repo.Abs(f.Path+"/.git")), func(error) {})
	for _, seen := range inner.WritersSince(time.Time{}) {
		steps = append(steps, &ownership.Step{Event: journal.Event{Time: seen.Seen, Kind: journal.Shell, Path: f.Path, Writer: seen.Name}})
	}
	return steps
}
