package landing

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/lockfile"
)

// Read is snapshot.Read for a path of the tree, except that nothing counts as being below a symlink.
func Read(w *workspace.Workspace, path string) (snapshot.File, error) {
	return read(w, path, w.Repo.Named(path))
}

func read(w *workspace.Workspace, path, file string) (snapshot.File, error) {
	if CheckParents(w, path, nil) != nil {
		return snapshot.File{}, nil
	}
	return snapshot.Read(file)
}

// CheckParents refuses a path that could be reached only through a symlink or a file, unless that is about to leave.
func CheckParents(w *workspace.Workspace, file string, leaving git.PathSet) error {
	if err := spelling.CheckAllowed(filepath.FromSlash(file)); err != nil {
		return fmt.Errorf("%w; nothing was changed", err)
	}
	// On Windows IsLocal also fails for a device's name, which Abs spells as a file's.
	if !filepath.IsLocal(file) && (!fs.ValidPath(file) || strings.ContainsAny(file, `\:`)) {
		return failure.New(failure.Corrupt, "%q is not a path inside the working tree", file)
	}
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(w.Repo.Abs(dir)); err == nil && !info.IsDir() && !leaving[dir] {
			return failure.New(failure.Conflict,
				"cannot write %s: %s is now a symlink or a file, not a directory; nothing was changed",
				w.Paths.Shown(file), w.Paths.Shown(dir))
		}
	}
	return nil
}

// maxHeld stays below the usual limit on open files. Each swap checks its file again anyway.
const maxHeld = 200

// Hold takes the locks of existing files, so that append, set and update wait until a Draft is carried out.
func Hold(ctx context.Context, w *workspace.Workspace, paths []string) (release func(), err error) {
	var held []*lockfile.File
	var locked []fs.FileInfo
	release = func() {
		for _, file := range held {
			file.Close()
		}
	}
	// A hook's edits are held outside the queue. In any other than one order, two holders could wait for each other.
	for _, path := range slices.Sorted(slices.Values(paths[:min(len(paths), maxHeld)])) {
		name := w.Repo.Abs(path)
		info, err := os.Lstat(name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		// Hard links share a lock, which must not be taken twice.
		if slices.ContainsFunc(locked, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		holder := console.Holder(name, "the lock on "+w.Paths.Shown(path))
		err = w.Console.Wait(ctx, holder, func(ctx context.Context) error {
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

// refuseHeldOpen stops before the first file is changed, if Windows would stop the landing half-way.
func refuseHeldOpen(w *workspace.Workspace, swaps []swap) error {
	for _, swap := range swaps {
		if disk.HeldOpen(w.Repo.Abs(swap.Path)) {
			return failure.New(failure.Conflict, "cannot change %s, as %w; nothing was changed",
				w.Paths.Shown(swap.Path), disk.ErrHeldOpen).
				About(swap.Path).
				Fix("close it there, then run the same command again")
		}
	}
	return nil
}

func checkUnchanged(w *workspace.Workspace, swaps []swap) error {
	for _, swap := range swaps {
		now, err := Read(w, swap.Path)
		if err != nil {
			return err
		}
		if now.Version != swap.Before {
			return failure.New(failure.Conflict, "somebody changed %s just now; nothing was changed",
				w.Paths.Shown(swap.Path)).
				Fix("wait for them and run the command again: cotenant wait %s", w.Paths.Arguments(swap.Path))
		}
	}
	return nil
}
