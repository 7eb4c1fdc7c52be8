package copies

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/files"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
)

// What the safety net kept may not fit in memory, and may belong in another repository than the one that kept it.
// So it comes back as a stream, and not as an edit with lines and writers.

// putBack replaces a file with a copy, after saving what is there.
func putBack(ctx context.Context, target *files.Target, chosen Backup) error {
	if disk.IsDir(target.File) {
		return failure.New(failure.Conflict, "%s has become a directory; nothing was changed", text.Name(target.Name)).
			Fix("move it aside, and run this again")
	}
	temp, err := chosen.keeper.writeBeside(chosen.version)
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	// Only now, so that a write during the long copy is saved too.
	if err := recorder.PreserveOnDisk(ctx, target.Workspace, []string{target.Path}, "before a restore"); err != nil {
		return err
	}
	if chosen.version.Mode != git.ModeSymlink {
		if err := syncRestored([]string{temp}); err != nil {
			return err
		}
	}
	if err := disk.Rename(temp, target.File); err != nil {
		return err
	}
	restored := journal.Copy{Path: chosen.keeper.path, Version: chosen.version}
	target.Workspace.Console.WarnIfUnjournalled(vanished.NotePutBack(chosen.keeper.w, restored))
	return nil
}

// A keeper is a workspace that may have copies of a file, with the file's path there.
type keeper struct {
	w    *workspace.Workspace
	path string
}

// keepersOf lists a target's own workspace, and then those around it that have stored anything.
func keepersOf(ctx context.Context, w *workspace.Workspace, path string) []keeper {
	keepers := []keeper{{w, path}}
	for _, outer := range w.Enclosing(ctx) {
		if there, inside := outer.Paths.InTree(w.Repo.Abs(path)); inside && disk.Exists(outer.StateDir) {
			keepers = append(keepers, keeper{outer, there})
		}
	}
	return keepers
}

// writeBeside writes a version next to the keeper's file, as open to others as that was, and returns its name.
func (k keeper) writeBeside(version snapshot.Version) (string, error) {
	if err := landing.CheckParents(k.w, k.path, nil); err != nil {
		return "", err
	}
	if err := k.w.MakeParents(k.path); err != nil {
		return "", err
	}
	temp := filepath.Join(filepath.Dir(k.w.Repo.Abs(k.path)), ".cotenant-"+rand.Text())
	if version.Mode == git.ModeSymlink {
		var link bytes.Buffer
		if err := k.w.Store.CopyTo(&link, version); err != nil {
			return "", err
		}
		return temp, os.Symlink(link.String(), temp)
	}
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	access, known := k.w.LastAccess(k.path, false)
	if err = k.w.Store.CopyTo(file, version); err == nil && known && isUnreadable(access.Mode) {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil && known {
		err = access.GiveWholeTo(temp)
	}
	if err == nil {
		err = disk.KeepAttributes(k.w.Repo.Abs(k.path), temp)
	}
	if err != nil {
		_ = os.Remove(temp) // the first error says more
	}
	return temp, err
}

func isUnreadable(mode fs.FileMode) bool { return mode&0o400 == 0 }

// syncRestored makes files durable. Those that cannot be opened again were synced by writeBeside.
func syncRestored(written []string) error {
	return disk.SyncAll(lists.Filter(written, func(file string) bool {
		info, err := os.Lstat(file)
		return err != nil || !isUnreadable(info.Mode())
	}))
}

// oneDestruction is how far apart the losses of one command may have been noticed.
const oneDestruction = time.Minute

// lastDestroyed returns the copies of the files below the keeper's path that left the disk last, and are still missing
// or damaged.
func (k keeper) lastDestroyed() (lost []journal.Copy, latest time.Time) {
	var all []journal.Copy
	for saved := range k.w.Journal.AllCopies {
		file := saved[0].Path
		if !(git.PathSet{k.path: true}).Covers(file) {
			continue
		}
		var newest journal.Copy
		for _, one := range saved {
			if one.Lost && one.Time.After(newest.Time) && k.w.Store.Has(one.Version) {
				newest = one
			}
		}
		if !newest.Lost || k.isThere(file) && !vanished.IsStillDamaged(k.w, newest) {
			continue
		}
		all = append(all, newest)
		if newest.Time.After(latest) {
			latest = newest.Time
		}
	}
	// git removes files of its own all the time. They come back only with their repository's HEAD.
	gone := git.PathSet{}
	for _, one := range all {
		if root, isHead := strings.CutSuffix(one.Path, "/.git/HEAD"); isHead {
			gone[root] = true
		}
	}
	for _, one := range all {
		root, inner, isGits := strings.Cut(one.Path, "/.git/")
		wanted := !isGits || gone[root] || one.Overwritten || strings.HasPrefix(inner, "objects/")
		if wanted && latest.Sub(one.Time) < oneDestruction {
			lost = append(lost, one)
		}
	}
	return lost, latest
}

// isThere reports whether a file at or below the keeper's path is on disk, and not merely behind a symlink.
func (k keeper) isThere(file string) bool {
	for dir := path.Dir(file); (git.PathSet{k.path: true}).Covers(dir) && dir != "."; dir = path.Dir(dir) {
		if !disk.IsDir(k.w.Repo.Abs(dir)) {
			return false
		}
	}
	return disk.Exists(k.w.Repo.Abs(file))
}

// makeWay saves and removes a symlink or a file that has taken the place of a directory above a file, up to
// the keeper's path.
func (k keeper) makeWay(ctx context.Context, file string) error {
	above := ""
	for dir := path.Dir(file); (git.PathSet{k.path: true}).Covers(dir) && dir != "."; dir = path.Dir(dir) {
		if name := k.w.Repo.Abs(dir); disk.Exists(name) && !disk.IsDir(name) {
			above = dir // the outermost, as the others lie behind it
		}
	}
	if above == "" {
		return nil
	}
	return k.saveAndRemove(ctx, above)
}

func (k keeper) saveAndRemove(ctx context.Context, file string) error {
	if err := recorder.PreserveOnDisk(ctx, k.w, []string{file}, "before a restore"); err != nil {
		return err
	}
	return disk.Remove(k.w.Repo.Abs(file))
}

// A lostDirectory is what the last destruction took from a directory.
type lostDirectory struct {
	from  keeper
	files []journal.Copy
	time  time.Time
}

// lastLostDirectory returns the latest that any keeper has. It has no files if there is none.
func lastLostDirectory(keepers []keeper) (latest lostDirectory) {
	for _, candidate := range keepers {
		if copies, when := candidate.lastDestroyed(); len(copies) > 0 && when.After(latest.time) {
			latest = lostDirectory{candidate, copies, when}
		}
	}
	return latest
}

// restore brings the files back. It replaces only what stands in a directory's place, and a repository's damaged files.
func (d lostDirectory) restore(ctx context.Context, target *files.Target) (Backup, error) {
	from, lost, restored := d.from, d.files, Backup{Time: d.time}
	var errs []error
	var written, repositories []string
	for _, one := range lost {
		file := from.w.Repo.Abs(one.Path)
		err := from.makeWay(ctx, one.Path)
		if err == nil && vanished.IsStillDamaged(from.w, one) {
			err = from.saveAndRemove(ctx, one.Path)
		}
		if err == nil {
			err = keeper{from.w, one.Path}.create(one.Version)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("restore %s: %w", from.w.Paths.Shown(one.Path), err))
		} else if root, isHead := strings.CutSuffix(one.Path, "/.git/HEAD"); isHead {
			repositories = append(repositories, from.w.Repo.Abs(root))
		} else if one.Version.Mode != git.ModeSymlink {
			written = append(written, file)
		}
	}
	for _, root := range repositories {
		errs = append(errs, completeRepository(ctx, root))
	}
	restored.ID, restored.Path, restored.Kind = text.Count(len(lost), "file"), target.ShownPath(), "directory"
	restored.Writer, restored.Reason = lost[0].Writer, lost[0].Reason
	return restored, errors.Join(append(errs, syncRestored(written))...)
}

// create writes a version at the keeper's path, unless something is there.
func (k keeper) create(version snapshot.Version) error {
	temp, err := k.writeBeside(version)
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	if file := k.w.Repo.Abs(k.path); !disk.Exists(file) {
		return disk.Rename(temp, file)
	}
	return fs.ErrExist
}

// completeRepository adds what the net does not copy of a repository: its empty directories, and the files
// that git has.
func completeRepository(ctx context.Context, root string) error {
	for _, dir := range []string{"objects", "refs"} {
		if err := os.MkdirAll(filepath.Join(root, ".git", dir), 0o777); err != nil {
			return err
		}
	}
	repo, err := git.Find(ctx, root)
	if err != nil {
		return err
	}
	missing, err := repo.Git("ls-files", "--deleted", "-z").Fields(ctx)
	if err != nil || len(missing) == 0 {
		return err
	}
	return repo.Git("checkout-index", "-z", "--stdin").InputPaths(missing).Run(ctx)
}
