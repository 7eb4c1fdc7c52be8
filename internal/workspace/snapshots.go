package workspace

import (
	"io/fs"
	"os"
	"path"
	"sync"

	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// Snapshots stores contents of files, with who may use those files and their directories. It may be used in parallel.
type Snapshots struct {
	w    *Workspace
	mu   sync.Mutex
	seen map[string]disk.Access
}

// Snapshots begins storing several files. Finish must follow.
func (w *Workspace) Snapshots() *Snapshots { return &Snapshots{w: w, seen: map[string]disk.Access{}} }

// Snapshot stores one content of a path. A failure is a warning.
func (w *Workspace) Snapshot(path string, file snapshot.File) {
	one := w.Snapshots()
	one.Put(path, file)
	one.Finish()
}

// Put stores a content of a path. A failure is a warning.
func (s *Snapshots) Put(path string, file snapshot.File) {
	if file.Exists() && !file.Oversized() {
		file.Private = s.IsPrivate(path) || file.Private
		s.w.Console.WarnIfUnjournalled(s.w.Store.Put(file))
	}
}

// IsPrivate notes the access of a file and its directories, and reports whether they keep the group out.
func (s *Snapshots) IsPrivate(file string) bool {
	private := false
	for name := file; name != "." && name != "/"; name = path.Dir(name) {
		s.mu.Lock()
		access, known := s.seen[name]
		s.mu.Unlock()
		if !known {
			info, err := os.Lstat(s.w.Repo.Abs(name))
			if err != nil || info.Mode()&fs.ModeSymlink != 0 {
				continue
			}
			access = disk.WholeAccessOf(s.w.Repo.Abs(name), info)
			s.mu.Lock()
			s.seen[name] = access
			s.mu.Unlock()
		}
		private = private || access.Mode&0o040 == 0
	}
	return private
}

// Finish journals the access that was seen.
func (s *Snapshots) Finish() { s.w.Console.WarnIfUnjournalled(s.w.Journal.NoteAccess(s.seen)) }

// LastAccess returns who could use a file or a directory when it was last seen.
func (w *Workspace) LastAccess(path string, isDir bool) (disk.Access, bool) {
	known := w.Journal.Access(path)
	if len(known) == 0 || known[len(known)-1].Mode.IsDir() != isDir {
		return disk.Access{}, false
	}
	return known[len(known)-1], true
}

// MakeParents makes a file's missing directories, each with the access that it was last seen with.
func (w *Workspace) MakeParents(file string) error {
	dir := path.Dir(file)
	if dir == "." || dir == "/" || disk.Exists(w.Repo.Abs(dir)) {
		return nil
	}
	if err := w.MakeParents(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(w.Repo.Abs(dir), 0o777); err != nil {
		return err
	}
	if access, known := w.LastAccess(dir, true); known {
		access.Mode |= 0o700 // or the file could not be put there
		return access.GiveWholeTo(w.Repo.Abs(dir))
	}
	return nil
}
