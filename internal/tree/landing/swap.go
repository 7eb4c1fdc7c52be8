package landing

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/lockfile"
)

// A Swap replaces one file in the tree with one that is ready in the pending directory.
type Swap struct {
	Path   string           `json:"path"`
	Before snapshot.Version `json:"before,omitzero"`
	Source string           `json:"source,omitempty"` // "" deletes the file
}

// Prepare writes a file's next content into the pending directory.
func (q *Queue) Prepare(path string, before snapshot.Version, after snapshot.File) (Swap, error) {
	swap := Swap{Path: path, Before: before}
	if !after.Exists() {
		return swap, nil
	}
	swap.Source = "file-" + record.Name(path)
	source := q.Scratch(swap.Source)
	if err := disk.Remove(source); err != nil {
		return swap, err
	}
	if after.Mode == git.ModeSymlink {
		return swap, os.Symlink(string(after.Content), source)
	}
	mode := fs.FileMode(0o666)
	access, known := q.accessFor(path)
	if known {
		mode = 0o600
	} else if after.Mode == git.ModeExecutable {
		mode = 0o777
	}
	if err := os.WriteFile(source, after.Content, mode); err != nil {
		return swap, err
	}
	if err := disk.Sync(source); err != nil {
		return swap, err
	}
	if !known {
		return swap, nil
	}
	// A file keeps its permissions, apart from the one bit that git tracks.
	if executable := after.Mode == git.ModeExecutable; executable != (access.Mode&0o100 != 0) {
		access.Mode &^= 0o111
		if executable {
			access.Mode |= access.Mode & 0o444 >> 2
		}
	}
	return swap, access.GiveTo(source)
}

// accessFor returns the access of the file at a path, or else what it had when it was last seen.
func (q *Queue) accessFor(path string) (disk.Access, bool) {
	if info, err := os.Lstat(q.w.Repo.Abs(path)); err == nil && info.Mode().IsRegular() {
		return disk.AccessOf(info), true
	}
	return q.w.LastAccess(path, false)
}

// Hold takes the locks of existing files, so that append, set and update wait for the landing.
func (q *Queue) Hold(ctx context.Context, paths []string) (release func(), err error) {
	var held []*lockfile.File
	var locked []fs.FileInfo
	release = func() {
		for _, file := range held {
			file.Close()
		}
	}
	for _, path := range paths[:min(len(paths), maxHeld)] {
		name := q.w.Repo.Abs(path)
		info, err := os.Lstat(name)
		// Hard links share a lock, which must not be taken twice.
		if err != nil || !info.Mode().IsRegular() || slices.ContainsFunc(locked, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		err = q.w.Console.Wait(ctx, console.Holder(name, "the lock on "+q.w.Paths.Shown(path)), func(ctx context.Context) error {
			file, err := lockfile.Open(ctx, name)
			if err == nil {
				held, locked = append(held, file), append(locked, info)
			}
			return err
		})
		if err != nil {
			release()
			return nil, err
		}
	}
	return release, nil
}

// maxHeld stays below the usual limit on open files. Each swap checks its file again anyway.
const maxHeld = 200

// CheckParents refuses a path that could be reached only through a symlink or a file.
func CheckParents(w *workspace.Workspace, file string, leaving git.PathSet) error {
	if !filepath.IsLocal(file) {
		return failure.New(failure.Corrupt, "%q is not a path inside the working tree", file)
	}
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(w.Repo.Abs(dir)); err == nil && !info.IsDir() && !leaving[dir] {
			return failure.New(failure.Conflict, "cannot write %s: %s is now a symlink or a file, not a directory; nothing was changed", w.Paths.Shown(file), w.Paths.Shown(dir))
		}
	}
	return nil
}

// Read is snapshot.Read, except that nothing counts as being below a symlink.
func (q *Queue) Read(path string) (snapshot.File, error) {
	if CheckParents(q.w, path, nil) != nil {
		return snapshot.File{}, nil
	}
	return snapshot.Read(q.w.Repo.Abs(path))
}

func (q *Queue) checkUnchanged(swaps []Swap) error {
	for _, swap := range swaps {
		now, err := q.Read(swap.Path)
		if err != nil {
			return err
		}
		if now.Version != swap.Before {
			return failure.New(failure.Conflict, "somebody changed %s just now; nothing was changed", q.w.Paths.Shown(swap.Path)).
				Fix("wait for them and run the command again: cotenant wait %s", q.w.Paths.Arguments(swap.Path))
		}
	}
	return nil
}
