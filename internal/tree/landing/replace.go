package landing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// swap puts one file in place, and journals its event if it has one. It is safe to repeat: a source that is gone has been moved.
func (q *Queue) swap(ctx context.Context, author *workspace.Workspace, swap Swap, event journal.Event) error {
	now, err := q.Read(swap.Path)
	alreadyMoved := swap.Source != "" && !disk.Exists(q.Scratch(swap.Source))
	alreadyDeleted := swap.Source == "" && err == nil && !now.Exists()
	switch {
	case alreadyMoved || alreadyDeleted:
		if event.Path != "" {
			recorder.FinishInterrupted(q.w, swap.Path)
		}
		q.removeEmptyParents(swap.Path)
		return nil
	case err != nil:
		return err
	case now.Version != swap.Before && now.Exists():
		return q.swapChanged(ctx, author, swap, event, now)
	}
	event.Before = now.Version
	return q.replace(ctx, author, swap, event)
}

func (q *Queue) replace(ctx context.Context, author *workspace.Workspace, swap Swap, event journal.Event) error {
	if event.Path == "" {
		return q.putInPlace(swap)
	}
	publish, err := recorder.Change(ctx, author, event, func() error { return q.putInPlace(swap) })
	if err == nil {
		publish()
	}
	return err
}

func (q *Queue) putInPlace(swap Swap) error {
	target := q.w.Repo.Abs(swap.Path)
	if swap.Source == "" {
		err := os.Remove(target)
		q.removeEmptyParents(swap.Path)
		return err
	}
	if err := CheckParents(q.w, swap.Path, nil); err != nil {
		return err
	}
	if err := q.w.MakeParents(swap.Path); err != nil {
		return err
	}
	_ = syscall.Rmdir(target) // an emptied directory may stand in the way
	return move(q.Scratch(swap.Source), target)
}

// removeEmptyParents does as git does after a deletion, but spares the directory that the caller stands in.
func (q *Queue) removeEmptyParents(file string) {
	for dir := path.Dir(file); dir != "." && !q.w.Repo.Outside; dir = path.Dir(dir) {
		if q.w.Repo.Abs(dir) == q.w.Paths.Dir || syscall.Rmdir(q.w.Repo.Abs(dir)) != nil {
			return
		}
	}
}

// swapChanged deals with a write that came after the last check, or between a kill and its recovery.
// That write always stays on disk; ours joins it if the two merge.
func (q *Queue) swapChanged(ctx context.Context, author *workspace.Workspace, swap Swap, event journal.Event, now snapshot.File) error {
	var wanted snapshot.File
	if swap.Source != "" {
		var err error
		if wanted, err = snapshot.Read(q.Scratch(swap.Source)); err != nil || wanted.Version == now.Version {
			return err
		}
	}
	merged, clean := q.mergeWithLateWrite(ctx, swap, wanted, now)
	if !clean {
		return q.leaveChanged(swap.Path, wanted)
	}
	if _, err := recorder.Preserve(q.w, swap.Path, now, "before a merge during recovery"); err != nil {
		return err
	}
	again, err := q.Prepare(swap.Path, now.Version, merged)
	if err != nil {
		return err
	}
	q.w.Snapshot(swap.Path, merged)
	event.Before, event.After, event.Hunks, event.Flipped = now.Version, merged.Version, nil, nil
	if err := q.replace(ctx, author, again, event); err != nil {
		return err
	}
	return disk.Remove(q.Scratch(swap.Source))
}

func (q *Queue) mergeWithLateWrite(ctx context.Context, swap Swap, wanted, now snapshot.File) (snapshot.File, bool) {
	base, err := q.w.CheckedOut(ctx, swap.Path, git.Blob{Mode: swap.Before.Mode, ID: swap.Before.ID})
	if err != nil || !wanted.Exists() || wanted.Oversized() || now.Oversized() || now.Mode == git.ModeSymlink {
		return snapshot.File{}, false
	}
	// An entry appended to a ledger since is a new one, whatever its text.
	sides := merge.Sides{Base: base.Content, Theirs: wanted.Content, Ours: now.Content, Diverged: true}
	merged, clean, _ := q.w.Merges().File(ctx, swap.Path, sides) // a merge that fails is not clean
	return snapshot.NewFile(merged, wanted.Mode), clean
}

// leaveChanged keeps a copy of the content that could not be put in place.
func (q *Queue) leaveChanged(path string, wanted snapshot.File) error {
	if !wanted.Oversized() {
		if _, err := recorder.Preserve(q.w, path, wanted, "not applied, because the file had changed"); err != nil {
			return err
		}
	}
	q.w.Console.Warn("%s changed meanwhile and was left as it is; see cotenant backup list %s", q.w.Paths.Shown(path), q.w.Paths.Arguments(path))
	return nil
}

// move renames, going by way of a copy when the git directory is on another file system.
func move(source, target string) error {
	err := disk.Rename(source, target)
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
		err = disk.Rename(temp, target)
	}
	if err != nil {
		_ = os.Remove(temp)
		return fmt.Errorf("write %q: %w", target, err)
	}
	return os.Remove(source)
}
