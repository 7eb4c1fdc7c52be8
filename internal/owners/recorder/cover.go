package recorder

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Cover asks for the safety net under a call.
type Cover struct {
	// Roots lists what the call may destroy unseen: "." for the working tree, or folders in no repository.
	// A call that can change only what it names has none.
	Roots []string
	// Removes and Overwrites list what the call is seen to destroy. That must not be among the net's gaps.
	Removes, Overwrites []string
	// Discards lists the uncommitted files that it gives up on purpose. They are listed as such, and so kept longest.
	Discards []string
}

// BeginCovered notes how the files that a call may write stand before it runs, and makes safe whatever it can destroy.
// If that fails, the error is a *safety.UncopiedError or a *safety.GapError, and the call is not opened.
func BeginCovered(ctx context.Context, w *workspace.Workspace, call journal.Call, cover Cover) (journal.Call, error) {
	call, err := start(ctx, w, call)
	w.Console.WarnIfUnjournalled(err)
	c := &coverer{w: w, call: call, Cover: cover}
	var before Dirty
	if len(cover.Roots) > 0 && !w.Repo.Outside {
		w.MarkRepository()
		c.repository = safety.RepositoryOf(w)
		before, err = c.scan(ctx)
		before = observe(w, before.narrowedTo(call), call.Named)
	} else {
		before, err = survey(ctx, w, call, call.Named)
	}
	coverErr := c.cast(ctx, before)
	if coverErr == nil {
		coverErr = c.listDiscarded(ctx)
	}
	if call.Nets = c.roots; coverErr != nil {
		CheckNets(ctx, w, call, true)
		return call, coverErr
	}
	if err != nil && call.Scanned { // the files are safe all the same, but what the call changes cannot be told
		call.Named, call.Anywhere, call.Scanned, before = nil, false, false, noneDirty()
	}
	call, openErr := open(ctx, w, call, before)
	return call, errors.Join(err, openErr)
}

// narrowedTo leaves out the files that a call is not thought to write, whose changes are not to be credited to it.
func (d Dirty) narrowedTo(call journal.Call) Dirty {
	if !call.Anywhere {
		named := git.NewPathSet(call.Named)
		maps.DeleteFunc(d.Versions, func(path string, _ snapshot.Version) bool { return !named.Covers(path) })
	}
	return d
}

// A coverer casts the nets for one call in one workspace.
type coverer struct {
	Cover
	w       *workspace.Workspace
	call    journal.Call
	tree    safety.Known
	scanned bool
	roots   []string // of the nets that were cast

	repository safety.Repository // if the call may remove its git directory
}

func netKey(call journal.Call) string { return call.Writer + "\x00" + call.ID }

// scan takes the snapshot of the uncommitted files. If git fails, the net is left to copy every file.
func (c *coverer) scan(ctx context.Context) (Dirty, error) {
	dirty, tree, err := ScanForNet(ctx, c.w, "before "+c.call.Note)
	c.tree, c.scanned = tree, true
	return dirty, err
}

// listDiscarded durably lists the discarded files. Large ones, and those in a notes folder, are left to the net.
func (c *coverer) listDiscarded(ctx context.Context) error {
	folders := git.NewPathSet(c.Roots)
	paths := lists.Filter(c.Discards, func(path string) bool {
		inNotes := c.w.Repo.Outside && folders.Covers(path) && !c.call.Names(path)
		return !inNotes && c.w.Stamp(path).Size <= snapshot.MaxSize
	})
	if err := PreserveOnDisk(ctx, c.w, paths, "before "+c.call.Note); err != nil {
		return &safety.UncopiedError{Path: paths[0], Cause: err}
	}
	return nil
}

func (c *coverer) cast(ctx context.Context, before Dirty) error {
	stored := func(path string) bool { return c.w.Store.Has(before.Versions[path]) }
	unsaved := lists.Filter(c.call.Named, func(path string) bool {
		return disk.Exists(c.w.Repo.Abs(path)) && !stored(path)
	})
	switch {
	case c.w.Repo.Outside:
		unsaved = lists.Distinct(append(unsaved, lists.Filter(c.Removes, func(path string) bool {
			return disk.IsDir(c.w.Repo.Abs(path)) || c.w.Stamp(path).Size > snapshot.MaxSize
		})...))
		c.roots = append(slices.DeleteFunc(unsaved, git.NewPathSet(c.Roots).Covers), c.Roots...)
	case len(c.Roots)+len(unsaved) > 0:
		c.roots = []string{"."}
		if !c.scanned {
			_, err := c.scan(ctx)
			c.w.Console.WarnIfUnjournalled(err)
		}
	}
	if len(c.roots) > 0 && ctx.Err() != nil {
		return &safety.UncopiedError{Path: c.roots[0], Cause: ctx.Err()}
	}
	removes := slices.DeleteFunc(slices.Clone(c.Removes), stored)
	overwrites := slices.DeleteFunc(slices.Clone(c.Overwrites), stored)
	c.tree.First = slices.Concat(removes, overwrites)
	call := safety.Call{Key: netKey(c.call), Writer: c.call.Writer, Reason: "before " + c.call.Note, Overwrites: c.Overwrites}
	for _, root := range c.roots {
		coverage, err := safety.CastAnywhere(ctx, c.w, root, call, c.tree)
		if err == nil {
			err = coverage.Allows(removes, overwrites)
		}
		if err != nil {
			return err
		}
	}
	// If git fails here, the standby may be the only whole git directory. doctor tells if none can be kept.
	if c.tree.Status != nil {
		_ = c.repository.KeepStandby(ctx, c.w, safety.Upkeep{OwnCall: call.Key})
	}
	return nil
}

// CheckNets lists as backups what has left the disk since a call began, and returns it.
// With ended, it does so only once.
func CheckNets(ctx context.Context, w *workspace.Workspace, call journal.Call, ended bool) (all safety.Losses) {
	for _, root := range call.Nets {
		net := safety.Over(w, root)
		if !net.Covers(netKey(call)) {
			continue
		}
		losses, err := net.Check(ctx, netKey(call), ended)
		onlyForThisCall := w.Repo.Outside && slices.Contains(call.Named, root)
		if err == nil && ended && onlyForThisCall {
			err = net.Prune(ctx, 0)
		}
		w.Console.WarnIfUnjournalled(err)
		all.Files, all.Tips = append(all.Files, losses.Files...), append(all.Tips, losses.Tips...)
		all.Count += losses.Count
	}
	return all
}
