// Package safety is the net under every call that may write. It holds a current copy of the files that neither git nor
// a snapshot could bring back, and remembers branch tips and stashes. What then leaves the disk becomes a backup.
// Nothing here depends on what a command is thought to do.
package safety

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/store/mirror"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/lockfile"
)

// Limits keep a net within a hook's time and a disk's space.
type Limits struct {
	Files int // past which the largest directories of ignored data are left out
	// Past these sizes a file that cannot be cloned is hard-linked.
	FileBytes, TotalBytes int64
	SpareBytes            int64 // of the disk, which no large copy may take

	CountTime time.Duration // for finding the files
	CopyTime  time.Duration // for starting copies; the files that are left are linked, and copied by later calls
	TotalTime time.Duration // for finishing both
}

var defaultLimits = Limits{
	Files: 100_000, FileBytes: 1 << 30, TotalBytes: 4 << 30, SpareBytes: 512 << 20,
	CountTime: 6 * time.Second, CopyTime: 5 * time.Second, TotalTime: 12 * time.Second,
}

// The reasons for a gap that are not a failure's.
const (
	whyTooMany    = "is past the limit of 100,000 files"
	whyNotReached = "could not be looked through in time"
	whyNoTime     = "is still being copied"
)

// why words a failure to copy as the end of a sentence about the file.
func why(err error) string {
	var onPath *fs.PathError
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return whyNoTime
	case errors.Is(err, mirror.ErrOnlyClone):
		return "is too large to copy, and cannot be linked"
	case errors.As(err, &onPath):
		err = onPath.Err
	}
	return fmt.Sprintf("cannot be copied (%v)", err)
}

// A Net covers one working tree, or one folder or file that is in no repository.
type Net struct {
	Limits Limits
	w      *workspace.Workspace
	root   string
	mirror mirror.Mirror
}

// DirName is the name of the nets' directory within a state directory.
const DirName = "net"

// Over returns the net of a path: "." for a working tree, or else one in the workspace of the files in no repository.
func Over(w *workspace.Workspace, root string) *Net {
	return &Net{defaultLimits, w, root, mirror.Mirror{Dir: filepath.Join(w.StateDir, DirName, record.Name(root))}}
}

// Touching returns the stored nets that may hold files at or below a path.
func Touching(w *workspace.Workspace, path string) []*Net {
	var nets []*Net
	for _, dir := range record.Files(filepath.Join(w.StateDir, DirName), "") {
		stored := mirror.Mirror{Dir: dir}
		header, err := stored.LoadHeader()
		overlaps := git.PathSet{path: true}.Covers(header.Root) || git.PathSet{header.Root: true}.Covers(path)
		if err == nil && overlaps {
			nets = append(nets, &Net{defaultLimits, w, header.Root, stored})
		}
	}
	return nets
}

// A session is a net while its lock is held.
type session struct {
	*Net
	index   *mirror.Index
	lock    *lockfile.Lock
	calls   []*openCall
	group   int      // that the state directory belongs to
	changed bool     // the index must be saved
	dropped []string // the paths whose copies go once it has been
}

// A loadedIndex is an index that was read without the lock, and how its file then stood.
type loadedIndex struct {
	*mirror.Index
	file fs.FileInfo
	err  error
}

func (n *Net) load() loadedIndex {
	file, _ := os.Stat(n.mirror.IndexFile()) // there may be none
	index, err := n.mirror.Load()
	return loadedIndex{index, file, err}
}

// open takes the net's lock. It reads the index again unless early is still the one in place.
func (n *Net) open(ctx context.Context, early loadedIndex) (*session, error) {
	lockFile := filepath.Join(n.mirror.Dir, "lock")
	if err := disk.EnsureState(lockFile); err != nil {
		return nil, err
	}
	lock, err := lockfile.Acquire(ctx, lockFile)
	if err != nil {
		return nil, err
	}
	now, err := os.Stat(n.mirror.IndexFile())
	if err != nil || early.file == nil || disk.FingerprintOf(now) != disk.FingerprintOf(early.file) {
		early = n.load()
	}
	if errors.Is(early.err, mirror.ErrDamaged) {
		n.w.Console.Warn("%v", early.err)
	} else if early.err != nil {
		lock.Release()
		return nil, early.err
	}
	s := &session{Net: n, index: early.Index, lock: lock, calls: n.openCalls()}
	s.changed = early.Root != n.root || early.err != nil
	s.index.Root = n.root
	if dir, err := os.Stat(n.mirror.Dir); err == nil {
		s.group = disk.AccessOf(dir).GID
	}
	return s, nil
}

func (s *session) set(path string, entry mirror.Entry) {
	s.changed = s.changed || s.index.Files[path] != entry
	s.index.Files[path] = entry
}

func (s *session) drop(path string) {
	delete(s.index.Files, path)
	s.changed, s.dropped = true, append(s.dropped, path)
}

// save stores the index before it removes a copy. The other order could list a copy that is not there.
func (s *session) save() error {
	if !s.changed {
		return nil
	}
	if err := s.mirror.Save(s.index); err != nil {
		return err
	}
	for _, path := range s.dropped {
		if _, copiedAgain := s.index.Files[path]; !copiedAgain {
			_ = disk.Remove(s.mirror.CopyOf(path)) // else a prune does
		}
	}
	s.changed, s.dropped = false, nil
	return nil
}
