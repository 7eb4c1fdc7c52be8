package undo

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Result describes files that were, or would be, taken back.
type Result struct {
	Turn     int      `json:"turn,omitempty"`
	Boundary *int     `json:"boundary,omitempty"` // where the conversation stood when the turn began
	Paths    []string `json:"paths"`
	Gaps     []string `json:"gaps"` // what could not be covered
	Diff     string   `json:"diff,omitempty"`
}

// A batch changes several files all at once, or none.
type batch struct {
	w          *workspace.Workspace
	queue      *landing.Queue
	kind       journal.Kind
	note       string
	edits      []edit
	entries    []git.Change
	result     Result
	release    func()
	onlyLikely []string // the files in which the caller's likely changes stay
}

type edit struct {
	path          string
	before, after snapshot.File
	hunks         []lines.Hunk
	flipped       []string
	parts         []journal.Event
}

func begin(ctx context.Context, w *workspace.Workspace, kind journal.Kind) (*batch, error) {
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	queue, err := landing.Join(ctx, w)
	return &batch{w: w, queue: queue, kind: kind, result: Result{Paths: []string{}, Gaps: []string{}}, release: func() {}}, err
}

func (b *batch) hold(ctx context.Context, paths []string) error {
	release, err := b.queue.Hold(ctx, paths)
	if err == nil {
		b.release = release
	}
	return err
}

func (b *batch) end() {
	b.release()
	b.queue.Leave()
}

func (b *batch) gap(format string, args ...any) {
	b.result.Gaps = append(b.result.Gaps, fmt.Sprintf(format, args...))
}

// mentionLikely says, once, which likely changes stay, and gives the command that takes them too.
func (b *batch) mentionLikely(command string) {
	if len(b.onlyLikely) > 0 {
		b.gap("%s: some changes are only likely yours; to include them: %s", text.Some(b.w.Paths.AllTyped(b.onlyLikely), 5), command)
	}
}

func (b *batch) add(path string, before snapshot.File, after weave.Rendering) {
	if before.Version != after.Version {
		b.edits = append(b.edits, edit{path, before, after.File, after.FromCurrent(), after.Flipped, nil})
		b.result.Paths = append(b.result.Paths, path)
	}
}

// checkPlaces refuses to write where a directory or a symlinked parent now stands.
func (b *batch) checkPlaces() error {
	leaving := git.PathSet{}
	for _, edit := range b.edits {
		leaving[edit.path] = !edit.after.Exists()
	}
	for _, edit := range b.edits {
		if err := landing.CheckParents(b.w, edit.path, leaving); err != nil {
			return err
		}
		if !disk.IsDir(b.w.Repo.Abs(edit.path)) {
			continue
		}
		emptied := false
		err := filepath.WalkDir(b.w.Repo.Abs(edit.path), func(name string, entry fs.DirEntry, err error) error {
			path, _ := b.w.Paths.InTree(name)
			if err == nil && !entry.IsDir() {
				if emptied = leaving[path]; !emptied {
					return fs.SkipAll
				}
			}
			return err
		})
		if err != nil || !emptied {
			return b.becameOther(edit.path, "a directory")
		}
	}
	return nil
}

func (b *batch) becameOther(path, what string) error {
	return failure.New(failure.Conflict, "%s has become %s; nothing was changed", b.w.Paths.Shown(path), what).
		Fix("move it aside, or leave it out by naming the other paths")
}

// apply saves what it replaces and lands the edits.
func (b *batch) apply(ctx context.Context, dryRun bool, beforeLanding func([]journal.Event) error) error {
	if err := b.checkPlaces(); err != nil {
		return err
	}
	if dryRun {
		for _, edit := range b.edits {
			diff := lines.Unified("a/"+text.Name(edit.path), "b/"+text.Name(edit.path), edit.before.Content, edit.after.Content, 0)
			b.result.Diff += cmp.Or(diff, fmt.Sprintf("%s: mode %s becomes %s\n", text.Name(edit.path), cmp.Or(edit.before.Mode, "none"), cmp.Or(edit.after.Mode, "none")))
		}
		return nil
	}
	if len(b.edits)+len(b.entries) == 0 {
		return nil
	}
	if err := attribution.RefuseOpen(b.w, b.result.Paths...); err != nil {
		return err
	}
	plan := landing.Plan{What: string(b.kind), Entries: b.entries}
	replaced := map[string]snapshot.File{}
	for _, edit := range b.edits {
		replaced[edit.path] = edit.before
	}
	if err := recorder.PreserveAll(ctx, b.w, replaced, "before a "+string(b.kind)); err != nil {
		return err
	}
	for _, edit := range b.edits {
		b.w.Snapshot(edit.path, edit.after)
		swap, err := b.queue.Prepare(edit.path, edit.before.Version, edit.after)
		if err != nil {
			return err
		}
		plan.Swaps = append(plan.Swaps, swap)
		plan.Events = append(plan.Events, journal.Event{
			Kind: b.kind, Path: edit.path, Note: b.note, Before: edit.before.Version, After: edit.after.Version, Hunks: edit.hunks, Flipped: edit.flipped, Parts: edit.parts,
		})
	}
	var draft *git.Repo
	if len(b.entries) > 0 {
		var err error
		if draft, err = b.queue.DraftIndex(ctx); err == nil {
			err = draft.SetEntries(ctx, b.entries)
		}
		if err != nil {
			return err
		}
	}
	if beforeLanding != nil {
		if err := beforeLanding(plan.Events); err != nil {
			return err
		}
	}
	return b.queue.Land(ctx, plan, draft)
}
