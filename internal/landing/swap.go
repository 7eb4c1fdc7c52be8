package landing

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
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
	if after.Mode == git.ModeExecutable {
		mode = 0o777
	}
	if err := os.WriteFile(source, after.Content, mode); err != nil {
		return swap, err
	}
	// An existing file keeps its permissions, apart from the one bit that git tracks.
	if info, err := os.Lstat(q.Repo.Abs(path)); err == nil && info.Mode().IsRegular() {
		mode = info.Mode().Perm()
		if snapshot.ModeOf(info) != after.Mode {
			mode &^= 0o111
			if after.Mode == git.ModeExecutable {
				mode |= mode & 0o444 >> 2
			}
		}
		return swap, errors.Join(disk.Sync(source), os.Chmod(source, mode))
	}
	return swap, disk.Sync(source)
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
		name := q.Repo.Abs(path)
		info, err := os.Lstat(name)
		// Hard links share a lock, which must not be taken twice.
		if err != nil || !info.Mode().IsRegular() || slices.ContainsFunc(locked, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		err = q.Wait(ctx, workspace.Holder(name, "the lock on "+q.Shown(path)), func(ctx context.Context) error {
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
			return failure.New(failure.Conflict, "cannot write %s: %s is now a symlink or a file, not a directory; nothing was changed", w.Shown(file), w.Shown(dir))
		}
	}
	return nil
}

// Read is snapshot.Read, except that nothing counts as being below a symlink.
func (q *Queue) Read(path string) (snapshot.File, error) {
	if CheckParents(q.Workspace, path, nil) != nil {
		return snapshot.File{}, nil
	}
	return snapshot.Read(q.Repo.Abs(path))
}

func (q *Queue) checkUnchanged(swaps []Swap) error {
	for _, swap := range swaps {
		now, err := q.Read(swap.Path)
		if err != nil {
			return err
		}
		if now.Version != swap.Before {
			return failure.New(failure.Conflict, "somebody changed %s just now; nothing was changed", q.Shown(swap.Path)).
				Fix("wait for them and run the command again: cotenant wait %s", q.Arguments(swap.Path))
		}
	}
	return nil
}

// swap is safe to repeat: a source that is gone has been moved into place.
func (q *Queue) swap(ctx context.Context, plan Plan, swap Swap) error {
	target, source := q.Repo.Abs(swap.Path), q.Scratch(swap.Source)
	if swap.Source != "" && !disk.Exists(source) {
		return nil
	}
	now, err := q.Read(swap.Path)
	if err != nil {
		return err
	}
	if now.Version != swap.Before && now.Exists() {
		return q.swapChanged(ctx, plan, swap, now)
	}
	if swap.Source == "" {
		if now.Exists() {
			err = os.Remove(target)
		}
		for dir := path.Dir(swap.Path); dir != "." && q.Repo.Abs(dir) != q.Dir && syscall.Rmdir(q.Repo.Abs(dir)) == nil; {
			dir = path.Dir(dir)
		}
		return err
	}
	if err := CheckParents(q.Workspace, swap.Path, nil); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	_ = syscall.Rmdir(target) // an emptied directory may stand in the way
	return move(source, target)
}

// swapChanged deals with a write that came after the last check, or between a kill and its recovery.
// That write always stays on disk; ours joins it if the two merge.
func (q *Queue) swapChanged(ctx context.Context, plan Plan, swap Swap, now snapshot.File) error {
	wanted := snapshot.File{}
	if swap.Source != "" {
		var err error
		if wanted, err = snapshot.Read(q.Scratch(swap.Source)); err != nil || wanted.Version == now.Version {
			return err
		}
	}
	base, err := q.Store.Get(swap.Before)
	if err != nil {
		base, err = q.CheckedOut(ctx, swap.Path, git.Blob{Mode: swap.Before.Mode, ID: swap.Before.ID})
	}
	merge := q.Merge
	if q.Config.Files.Ledgers.Match(swap.Path) { // an entry appended since is a new one, whatever its text
		merge = func(_ context.Context, _ string, base, theirs, ours []byte) ([]byte, bool, error) {
			merged, clean := lines.JoinLedgers(base, theirs, ours)
			return merged, clean, nil
		}
	}
	if err == nil && wanted.Exists() && !wanted.Oversized() && !now.Oversized() && now.Mode != git.ModeSymlink {
		if merged, clean, _ := merge(ctx, swap.Path, base.Content, wanted.Content, now.Content); clean {
			if _, err := q.Preserve(swap.Path, now, "before a merge during recovery"); err != nil {
				return err
			}
			result := snapshot.NewFile(merged, wanted.Mode)
			again, err := q.Prepare(swap.Path, now.Version, result)
			if err != nil {
				return err
			}
			q.recordMerge(ctx, plan, swap.Path, now, result)
			if err := move(q.Scratch(again.Source), q.Repo.Abs(swap.Path)); err != nil {
				return err
			}
			return disk.Remove(q.Scratch(swap.Source))
		}
	}
	if !wanted.Oversized() {
		if _, err := q.Preserve(swap.Path, wanted, "not applied, because the file had changed"); err != nil {
			return err
		}
	}
	q.Warn("%s changed meanwhile and was left as it is; see cotenant backup list %s", q.Shown(swap.Path), q.Arguments(swap.Path))
	return nil
}

// recordMerge journals the planned change to a file as it turned out.
func (q *Queue) recordMerge(ctx context.Context, plan Plan, path string, before, after snapshot.File) {
	if at := slices.IndexFunc(plan.Events, func(event journal.Event) bool { return event.Path == path }); at >= 0 {
		event := plan.Events[at]
		event.Before, event.After, event.Hunks = before.Version, after.Version, nil
		q.Unrecorded(q.Store.Put(after))
		q.author(plan).Record(ctx, event)
	}
}

// move renames, going by way of a copy when the git directory is on another file system.
func move(source, target string) error {
	err := os.Rename(source, target)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	temp := filepath.Join(filepath.Dir(target), ".cotenant-"+record.Name(target)+".tmp")
	if err := disk.Remove(temp); err != nil {
		return err
	}
	if link, linkErr := os.Readlink(source); linkErr == nil {
		err = os.Symlink(link, temp)
	} else if err = disk.Copy(source, temp); err == nil {
		err = disk.Sync(temp)
	}
	if err == nil {
		err = os.Rename(temp, target)
	}
	if err != nil {
		_ = os.Remove(temp)
		return fmt.Errorf("write %q: %w", target, err)
	}
	return os.Remove(source)
}
