package landing

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A swap replaces one file in the tree with one that is ready in a scratch directory.
type swap struct {
	Path   string           `json:"path"`
	Before snapshot.Version `json:"before,omitzero"`
	Source string           `json:"source,omitempty"` // "" deletes the file
	// Successor is, for a deletion, the Source of the file that will take its place under another spelling.
	Successor string `json:"successor,omitempty"`
}

// A swapper writes files into a scratch directory, and renames them from there into the tree.
type swapper struct {
	w   *workspace.Workspace
	dir string
}

// Scratch names a file in the scratch directory. A queue's is deleted when the queue is left.
func (s swapper) Scratch(name string) string { return filepath.Join(s.dir, name) }

// prepare stores a file's next content for the journal, and writes it into the scratch directory,
// with the permissions of the file at predecessor. The caller fills in the swap's Before.
func (s swapper) prepare(path, predecessor string, after snapshot.File) (swap, error) {
	if !after.Exists() {
		return swap{Path: path}, nil
	}
	s.w.Snapshot(path, after)
	name := "file-" + record.Name(path)
	return swap{Path: path, Source: name}, s.writeSuccessor(s.Scratch(name), predecessor, after)
}

// writeSuccessor writes a file under another name, with the permissions and owner of the one at path.
func (s swapper) writeSuccessor(name, path string, file snapshot.File) error {
	if err := disk.Remove(name); err != nil {
		return err
	}
	if file.Mode == git.ModeSymlink {
		return os.Symlink(string(file.Content), name)
	}
	executable, mode := file.Mode == git.ModeExecutable, fs.FileMode(0o666)
	access, known := s.accessFor(path)
	if known {
		mode = 0o600
	} else if executable {
		mode = 0o777
	}
	if err := os.WriteFile(name, file.Content, mode); err != nil {
		return err
	}
	if err := disk.Sync(name); err != nil || !known {
		return err
	}
	// A file keeps its permissions, apart from the one bit that git tracks.
	if err := access.WithExecutable(executable).GiveWholeTo(name); err != nil {
		return err
	}
	return s.keepAttributes(path, name)
}

// keepAttributes gives a successor in the scratch directory the ACL and extended attributes of the file at path.
func (s swapper) keepAttributes(path, successor string) error {
	err := disk.KeepAttributes(s.w.Repo.Abs(path), successor)
	if err == nil || errors.Is(err, errors.ErrUnsupported) { // then it is on another file system, and move sees to it
		return nil
	}
	return fmt.Errorf("replace %s: %w", s.w.Paths.Shown(path), err)
}

// accessFor returns the access of the file at a path, or else what it had when it was last seen.
func (s swapper) accessFor(path string) (disk.Access, bool) {
	if info, err := os.Lstat(s.w.Repo.Abs(path)); err == nil && info.Mode().IsRegular() {
		return disk.AccessOf(info), true
	}
	return s.w.LastAccess(path, false)
}

// carryOut puts one file in place, and journals its event, if it has one, as author's.
// It is safe to repeat: a source that is gone has been moved.
func (s swapper) carryOut(ctx context.Context, author *workspace.Workspace, swap swap, event journal.Event) error {
	now, err := read(s.w, swap.Path, s.w.Repo.Abs(swap.Path)) // whatever its name, this is what would be replaced
	alreadyMoved := swap.Source != "" && !disk.Exists(s.Scratch(swap.Source))
	succeeded := swap.Successor != "" && !disk.Exists(s.Scratch(swap.Successor))
	alreadyDeleted := succeeded || swap.Source == "" && err == nil && !now.Exists()
	switch {
	case alreadyMoved || alreadyDeleted:
		if event.Path != "" {
			recorder.FinishInterrupted(s.w, swap.Path)
		}
		s.removeEmptyParents(swap.Path)
		return nil
	case err != nil:
		return err
	case now.Version != swap.Before && now.Exists():
		return s.joinLateWrite(ctx, author, swap, event, now)
	}
	if event.From == "" { // the event of a rename starts from what the old path held
		event.Before = now.Version
	}
	return s.replace(ctx, author, swap, event)
}

func (s swapper) replace(ctx context.Context, author *workspace.Workspace, swap swap, event journal.Event) error {
	if event.Path == "" {
		return s.putInPlace(swap)
	}
	publish, err := recorder.Change(ctx, author, event, func() error { return s.putInPlace(swap) })
	if err == nil {
		publish()
	}
	return err
}

func (s swapper) putInPlace(swap swap) error {
	target := s.w.Repo.Abs(swap.Path)
	if swap.Source == "" {
		err := disk.Delete(target)
		s.removeEmptyParents(swap.Path)
		return err
	}
	if err := CheckParents(s.w, swap.Path, nil); err != nil {
		return err
	}
	if err := s.w.MakeParents(swap.Path); err != nil {
		return err
	}
	_ = syscall.Rmdir(target) // an emptied directory may stand in the way
	return move(s.Scratch(swap.Source), target)
}

// removeEmptyParents does as git does after a deletion, but spares the directory that the caller stands in.
func (s swapper) removeEmptyParents(file string) {
	for dir := path.Dir(file); dir != "." && !s.w.Repo.Outside; dir = path.Dir(dir) {
		if s.w.Repo.Abs(dir) == s.w.Paths.Dir || syscall.Rmdir(s.w.Repo.Abs(dir)) != nil {
			return
		}
	}
}

// move renames, going by way of a copy when the git directory is on another file system.
func move(source, target string) error {
	err := disk.Rename(source, target)
	if !disk.CrossesVolumes(err) {
		return err
	}
	temp := filepath.Join(filepath.Dir(target), ".cotenant-"+record.Name(target)+".tmp")
	if err := disk.Remove(temp); err != nil {
		return err
	}
	if link, linkErr := os.Readlink(source); linkErr == nil {
		err = os.Symlink(link, temp)
	} else {
		err = copyBeside(source, temp, target)
	}
	if err == nil {
		err = disk.Rename(temp, target)
	}
	if err != nil {
		_ = os.Remove(temp)
		return fmt.Errorf("write %q: %w", target, err)
	}
	return os.Remove(source)
}

// copyBeside copies the successor of target to temp, as open to others as it is meant to be.
func copyBeside(source, temp, target string) error {
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	if err := disk.Copy(source, temp); err != nil {
		return err
	}
	if err := errors.Join(disk.Sync(temp), disk.WholeAccessOf(source, info).GiveWholeTo(temp)); err != nil {
		return err
	}
	return disk.KeepAttributes(target, temp)
}
