package attribution

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/workspace"
)

// MakerFile is the record of who made the repository at path.
// The record lies inside the repository, so that it is never taken for that of a later one in the same place.
func MakerFile(w *workspace.Workspace, path string) string {
	return filepath.Join(workspace.StateDirOf(w.Repo.Abs(path+"/.git")), "maker.json")
}

// Making is the event of a call that makes a repository at path.
func Making(call journal.Call, path string) journal.Event {
	return journal.Event{Time: call.Started, Kind: journal.Shell, Path: path, Writer: call.Writer, Note: "git"}
}

// nestedSteps credits an untracked repository to its maker, and to every other writer that has been seen in it.
func (f *File) nestedSteps(open []journal.Call) []*weave.Step {
	made, _, _ := record.Load[journal.Event](MakerFile(f.workspace, f.Path))
	at := slices.IndexFunc(open, func(call journal.Call) bool { return slices.Contains(call.Creates, f.Path) })
	if at >= 0 && made.Path == "" {
		made = Making(open[at], f.Path)
	}
	if made.Path != f.Path { // a copy brings the record along
		return []*weave.Step{{}}
	}
	steps := []*weave.Step{{Event: made}}
	inner := journal.At(workspace.StateDirOf(f.workspace.Repo.Abs(f.Path+"/.git")), func(error) {})
	for _, seen := range inner.WritersSince(time.Time{}) {
		steps = append(steps, &weave.Step{Event: journal.Event{
			Time: seen.Seen, Kind: journal.Shell, Path: f.Path, Writer: seen.Name,
		}})
	}
	return steps
}
