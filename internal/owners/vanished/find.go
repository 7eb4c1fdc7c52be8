// Package vanished finds uncommitted work that has left the disk without anybody asking cotenant for that,
// as after a git reset --hard in a terminal, or a script that writes over a file.
//
// A file's history and copies give its states. Each end of a state that nobody asked for is judged once, and what it
// took is kept as a departure, until the disk, a restore or a commit has those lines.
package vanished

import (
	"context"
	"math"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Loss is work that has left a file. For one path, the losses come oldest first.
type Loss struct {
	journal.Departure
	Path string
	// Now is where the file is, which differs from Path if it has been renamed since.
	Now   string
	Kind  Kind
	inner []string // of a Repository: the paths of the losses in it
	made  bool     // a command made the file, which git ignores
}

// A Kind says how a loss comes back.
type Kind int

// The kinds of loss. All but Change are of files that only the safety net keeps, such as ignored and large ones.
const (
	Change      Kind = iota // from Base to Version, which merges with what was written since
	Removed                 // a file that is missing, or is again as committed
	Overwritten             // a file that has another content, which may be the wanted one
	Output                  // a missing file that a build had made
	Repository              // a nested repository or worktree that is gone or damaged
)

// MayBeMeant reports whether a loss is of a kind that is meant more often than not, and so raises no alarm:
// a log is overwritten, a program removes what it made, a script's deletion is undone as an accident, and
// a staged version or a line has been improved on.
func (l Loss) MayBeMeant() bool {
	return l.Kind == Overwritten || l.made || l.Doubtful || l.Superseded || l.Rewritten
}

// How many files a search looks at closely.
const (
	// Few suits a hook or an overview. It leaves the rest on the list.
	Few = 200
	// All looks at every file that the journal knows.
	All = math.MaxInt
)

// Find returns the work that has vanished, by path. uncommitted is the whole tree's changes.
func Find(ctx context.Context, w *workspace.Workspace, uncommitted []*attribution.File, limit int) ([]Loss, error) {
	recorder.FollowRenames(ctx, w) // work that has only moved has not vanished
	s := newSearch(w, uncommitted)
	s.addCandidates(limit)
	return s.run(ctx, s.choose(limit))
}

// FindAll is Find for every file that the journal knows.
func FindAll(ctx context.Context, w *workspace.Workspace) ([]Loss, error) {
	_, uncommitted, err := attribution.InspectPaths(ctx, w, nil)
	if err != nil {
		return nil, err
	}
	return Find(ctx, w, uncommitted, All)
}

// FindIn is Find for some files only.
func FindIn(ctx context.Context, w *workspace.Workspace, paths []string) ([]Loss, error) {
	s := newSearch(w, nil)
	s.candidates, s.partial = lists.Distinct(slices.Concat(s.candidates, paths)), true
	return s.run(ctx, lists.Distinct(paths))
}

// JudgeNow stores what has left one file, for good, as the events that tell of it are about to be dropped.
func JudgeNow(ctx context.Context, w *workspace.Workspace, path string) error {
	s := newSearch(w, nil)
	s.candidates, s.partial, s.final = lists.Distinct(slices.Concat(s.candidates, []string{path})), true, true
	_, err := s.run(ctx, []string{path})
	return err
}
