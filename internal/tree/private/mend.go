package private

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
)

// A private tree holds nothing that cannot be made again, so the cure for any damage is to empty it.

// layout numbers the way that a slot is arranged. In the first, which stored no number, ignored files were links.
const layout = 2

// empty removes all that the slot holds. It follows no link.
func (t *Tree) empty() error {
	t.state = state{Layout: layout, Repository: t.w.Mark()}
	t.top, t.isNew, t.trusted = nil, true, false
	if err := disk.RemoveAll(t.slot.file("state.json")); err != nil {
		return err
	}
	if removeExcept(string(t.slot), "lock") == nil || !disk.Exists(t.slot.file("up")) {
		return nil
	}
	// A container may have left files that only root can remove. They can still be moved out of the way.
	return os.Rename(t.slot.file("up"), t.slot.file("stuck-"+rand.Text()))
}

// mending runs a step, and runs it again in an emptied tree if the tree's past or a full disk may be why it failed.
func (t *Tree) mending(ctx context.Context, step func() error) error {
	err := step()
	if known := (*failure.Error)(nil); err == nil || errors.As(err, &known) || ctx.Err() != nil {
		return err
	}
	full := t.lacksSpace(err)
	if full && t.evict(0) == 0 && t.isNew {
		return t.giveSpaceBack(err)
	} else if !full && t.isNew {
		return err
	}
	if t.empty() != nil {
		return err
	}
	if err = step(); err != nil && t.lacksSpace(err) {
		return t.giveSpaceBack(err)
	}
	return err
}

// giveSpaceBack empties a tree that has filled the disk, where other programs need room too.
func (t *Tree) giveSpaceBack(cause error) error {
	problem := t.cannotMake(cause) // while the disk is still full
	_ = t.empty()                  // the next use tries again
	return problem
}

// lacksSpace reports whether an error comes from a full disk. git does not always say so.
func (t *Tree) lacksSpace(err error) bool {
	var failed *git.Error
	if !errors.As(err, &failed) {
		return disk.Full(err)
	}
	const nextToNothing = 64 << 10
	free, freeErr := disk.FreeSpace(string(t.slot))
	says := func(errno error) bool { return strings.Contains(strings.ToLower(failed.Stderr), errno.Error()) }
	return says(syscall.ENOSPC) || says(syscall.EDQUOT) || freeErr == nil && free < nextToNothing
}

func (t *Tree) cannotMake(err error) error {
	if known := (*failure.Error)(nil); err == nil || errors.As(err, &known) {
		return err
	}
	problem := failure.New(failure.General, "cannot make a private tree: %w", err).WithOutcome("nothing was run")
	switch {
	case t.lacksSpace(err):
		return problem.Fix("free some space, or name a directory on another disk in XDG_CACHE_HOME")
	case t.slot == "" || t.lock == nil || disk.Unwritable(err) || errors.Is(err, fs.ErrExist):
		return problem.Fix("name a directory outside the checkout that you can write in XDG_CACHE_HOME")
	}
	return problem
}
