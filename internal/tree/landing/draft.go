package landing

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Draft collects changes to files of the shared tree, and is the one way to put them on disk.
// Nothing is written until Land or Apply. Both keep a copy of what they replace, and journal each edit.
type Draft struct {
	w      *workspace.Workspace
	reason string
	edits  []Edit
	ready  []swap // of files that wait in the queue's scratch directory already
}

// An Edit is the change that a Draft makes to one file.
type Edit struct {
	Before, After snapshot.File
	Event         journal.Event // names the file
}

// NewDraft returns an empty Draft. reason labels the copies that it keeps, as in "before a rewind".
func NewDraft(w *workspace.Workspace, reason string) *Draft { return &Draft{w: w, reason: reason} }

// Replace plans that the file at event.Path, which was read as before, becomes after. A missing after deletes it.
func (d *Draft) Replace(before, after snapshot.File, event journal.Event) {
	if before.Version != after.Version {
		event.Before, event.After = before.Version, after.Version
		d.edits = append(d.edits, Edit{before, after, event})
	}
}

// Merge plans to make a change to its file as that now is. If the two do not merge, the error is a *Collision.
func (d *Draft) Merge(ctx context.Context, change Change, event journal.Event) error {
	now, err := Read(d.w, change.Path)
	if err != nil {
		return err
	}
	merged, err := change.Onto(ctx, d.w, now)
	if err != nil {
		return err
	}
	event.Path = change.Path
	d.Replace(now, merged, event)
	return nil
}

// Rename plans that the file at from, which was read as before, goes to event.Path and becomes after.
// No file may be there. The journal hands the old path's history over to the new one.
func (d *Draft) Rename(from string, before, after snapshot.File, event journal.Event) {
	event.From, event.Before, event.After = from, before.Version, after.Version
	d.edits = append(d.edits, Edit{before, after, event})
}

// CheckOut plans to replace a file that holds nothing uncommitted, and so needs neither a copy nor an event.
// source names its successor in the queue's scratch directory, or is "" to delete it.
func (d *Draft) CheckOut(path string, before snapshot.Version, source string) {
	d.ready = append(d.ready, swap{Path: path, Before: before, Source: source})
}

// Edits returns what Replace, Merge and Rename have planned, in order.
func (d *Draft) Edits() []Edit { return d.edits }

// Paths returns the files of the edits.
func (d *Draft) Paths() []string {
	paths := make([]string, len(d.edits))
	for i, edit := range d.edits {
		paths[i] = edit.Event.Path
	}
	return paths
}

// Events returns what the edits will be journalled as.
func (d *Draft) Events() []journal.Event {
	events := make([]journal.Event, len(d.edits))
	for i, edit := range d.edits {
		events[i] = edit.Event
	}
	return events
}

// Land carries the draft out together with the rest of a plan, as Queue.Land does.
func (d *Draft) Land(ctx context.Context, queue *Queue, plan Plan, index *git.Repo) error {
	swaps, err := d.prepare(ctx, queue.swapper)
	if err != nil {
		return err
	}
	plan.Swaps, plan.Events = swaps, slices.Concat(plan.Events, d.Events())
	return queue.Land(ctx, plan, index)
}

// Apply carries the edits out without the queue. Each file changes whole, but a kill may leave some as they were.
// It is for a hook's edits: the git command that runs the hook may hold index.lock, which the queue's holder waits for.
func (d *Draft) Apply(ctx context.Context) error {
	if len(d.edits) == 0 {
		return nil
	}
	dir, err := d.w.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files := swapper{d.w, dir}
	swaps, err := d.prepare(ctx, files)
	if err != nil {
		return err
	}
	events := eventsByPath(d.Events())
	for _, swap := range swaps {
		if err := files.carryOut(ctx, d.w, swap, events[swap.Path]); err != nil {
			return fmt.Errorf("write %s: %w", d.w.Paths.Shown(swap.Path), err)
		}
	}
	return nil
}

// prepare keeps a copy of each file that an edit replaces, and writes its successor aside.
func (d *Draft) prepare(ctx context.Context, files swapper) ([]swap, error) {
	replaced := map[string]snapshot.File{}
	for _, edit := range d.edits {
		replaced[cmp.Or(edit.Event.From, edit.Event.Path)] = edit.Before
	}
	if err := recorder.PreserveAll(ctx, d.w, replaced, d.reason); err != nil {
		return nil, err
	}
	swaps := slices.Clone(d.ready)
	for _, ready := range swaps {
		if ready.Source != "" && ready.Before.Exists() {
			if err := files.keepAttributes(ready.Path, files.Scratch(ready.Source)); err != nil {
				return nil, err
			}
		}
	}
	for _, edit := range d.edits {
		path, from := edit.Event.Path, edit.Event.From
		next, err := files.prepare(path, cmp.Or(from, path), edit.After)
		if err != nil {
			return nil, err
		}
		if from == "" {
			next.Before = edit.Before.Version
		} else {
			swaps = append(swaps, swap{Path: from, Before: edit.Before.Version})
		}
		swaps = append(swaps, next)
	}
	// Deletions go first, so that a file can take a directory's place and the reverse.
	slices.SortStableFunc(swaps, func(a, b swap) int { return min(len(a.Source), 1) - min(len(b.Source), 1) })
	if err := fitToVolume(d.w, swaps); err != nil {
		return nil, err
	}
	return swaps, refuseHeldOpen(d.w, swaps)
}
