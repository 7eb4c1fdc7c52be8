package safety

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cotenant/cotenant/internal/store/mirror"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// CheckAll lists as backups whatever has left the disk unseen at or below a path, as after a command in a terminal.
// Whoever lists or restores backups calls it first.
func CheckAll(ctx context.Context, w *workspace.Workspace, path string) {
	for _, net := range Touching(w, path) {
		if _, err := net.Check(ctx, "", false); !disk.Unwritable(err) {
			w.Console.WarnIfUnjournalled(err)
		}
	}
}

// CheckIfDue is CheckAll of a working tree for an overview. It takes no lock and writes nothing, unless a file is
// missing or a git command has ended unchecked.
func CheckIfDue(ctx context.Context, w *workspace.Workspace) {
	net := Over(w, ".")
	var due atomic.Bool
	due.Store(slices.ContainsFunc(net.openCalls(), func(call *openCall) bool { return call.over }))
	files := slices.Collect(maps.Keys(net.load().Files))
	lists.InParallel(len(files), func(i int) {
		if !due.Load() && !disk.Exists(w.Repo.Abs(files[i])) {
			due.Store(true)
		}
	})
	if due.Load() {
		CheckAll(ctx, w, ".")
	}
}

// A CurrentCopy is the current copy of one file.
type CurrentCopy struct {
	Path   string
	File   string // where it is kept
	Size   int64
	Taken  time.Time
	Linked bool
}

// Copies lists the current copies.
func (n *Net) Copies() []CurrentCopy {
	var copies []CurrentCopy
	for file, entry := range n.load().Files {
		onlyLinked := entry.Method.IsLink() && !inGitDir(file)
		copies = append(copies, CurrentCopy{file, n.mirror.CopyOf(file), entry.Size, time.Unix(0, entry.Taken), onlyLinked})
	}
	return copies
}

// Gaps returns what a cast would leave out now, with what the last one failed to copy. It changes nothing.
func (n *Net) Gaps(ctx context.Context, status *git.Status) []mirror.Gap {
	header, _ := n.mirror.LoadHeader() // there may have been no cast
	found := n.newSurvey(header.Gaps)
	found.run(ctx, n.root, status, nil)
	for _, gap := range header.Gaps {
		failed := gap.Counted == 0 && gap.Why != whyNoTime
		if failed && !slices.Contains(found.gaps, gap) && disk.Exists(n.w.Repo.Abs(gap.Path)) {
			found.gaps = append(found.gaps, gap)
		}
	}
	return n.worthTelling(found.gaps)
}

// Forget removes the current copies of some files and directories, and returns how many there were.
// The next cast copies those that are still on disk again.
func (n *Net) Forget(ctx context.Context, chosen git.PathSet) (int, error) {
	s, err := n.open(ctx, loadedIndex{})
	if err != nil {
		return 0, err
	}
	defer s.lock.Release()
	for file := range s.index.Files {
		if chosen.Covers(file) {
			s.drop(file)
		}
	}
	count := len(s.dropped)
	if err := s.save(); err != nil {
		return 0, err
	}
	return count, errors.Join(s.mirror.Sweep(s.index), s.forgetTips(ctx, chosen))
}

// Prune removes the copies that a kill has stranded, and all of them if the net has not been cast for a time.
// A Check must come first.
func (n *Net) Prune(ctx context.Context, unused time.Duration) error {
	s, err := n.open(ctx, loadedIndex{})
	if err != nil {
		return err
	}
	defer s.lock.Release()
	// Each call is a file that comes and goes there.
	if calls, err := os.Stat(s.callsDir()); err == nil && len(s.calls) == 0 && time.Since(calls.ModTime()) >= unused {
		if err := disk.Remove(s.mirror.IndexFile()); err != nil {
			return err
		}
		_ = os.RemoveAll(s.mirror.Dir) // Windows keeps the lock file while it is held
		s.index.Files = nil
	}
	return s.mirror.Sweep(s.index)
}

// InUsualOutput reports whether a path lies where a package's build usually writes.
func InUsualOutput(w *workspace.Workspace, path string) bool { return Over(w, ".").inUsualOutput(path) }
