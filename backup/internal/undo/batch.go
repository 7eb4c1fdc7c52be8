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
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Result describes files that were, or would be, taken back.
type Result struct {
	Turn     int      `json:"turn,omitempty"`
	Boundary *int     `json:"boundary,omitempty"` // where the conversation stood when the turn began
	Paths    []string `json:"paths"`
	Deleted  []string `json:"deleted,omitempty"` // those of the paths whose deletion a restore brought back
	Gaps     []string `json:"gaps"`              // what could not be covered
	Diff     string   `json:"diff,omitempty"`
	Notes    []string `json:"notes,omitempty"` // how to get back what else left, such as a branch
}

// A batch changes several files all at once, or none.
type batch struct {
	w          *workspace.Workspace
	queue      *landing.Queue
	kind       journal.Kind
	note       string
	draft      *landing.Draft
	entries    []git.Change // what happens in the shared index
	result     Result
	release    func()
	takesAll   bool        // everybody's changes go
	onlyLikely []string    // the files in which the caller's likely changes stay
	inDoubt    git.PathSet // the files in which those may be the person's saves
	// formerPaths lists, for a file that somebody else has renamed, the paths at which the caller changed it.
	formerPaths map[string][]string
	carried     map[journal.Position]bool // others' steps that a rewind takes back with the caller's renames
}

func begin(ctx context.Context, w *workspace.Workspace, kind journal.Kind) (*batch, error) {
	w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, w))
	queue, err := landing.Join(ctx, w)
	return &batch{
		w: w, queue: queue, kind: kind, draft: landing.NewDraft(w, "before a "+string(kind)),
		result: Result{Paths: []string{}, Gaps: []string{}}, release: func() {}, inDoubt: git.PathSet{},
	}, err
}

func (b *batch) hold(ctx context.Context, paths []string) error {
	release, err := landing.Hold(ctx, b.w, paths)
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
// paths are those that the caller named.
func (b *batch) mentionLikely(command string, paths []string) {
	some := func(paths []string) string { return text.Some(b.w.Paths.AllTyped(paths), 5) }
	if rest := lists.Filter(b.onlyLikely, func(path string) bool { return !b.inDoubt[path] }); len(rest) > 0 {
		offer := "cotenant " + command
		if len(paths) > 0 {
			offer = b.w.Paths.Offer(command, paths...)
		}
		b.gap("%s: some changes are only likely yours; to include them: %s", some(rest), offer)
	}
	if inDoubt := lists.Filter(b.onlyLikely, func(path string) bool { return b.inDoubt[path] }); len(inDoubt) > 0 {
		b.gap("%s: some changes are only likely yours, and may be the person's saves; look at each file, and name "+
			"only those that your command changed: %s", some(inDoubt), attribution.OfferByName(b.w, command, inDoubt))
	}
}

// event returns what a change to a file is journalled as.
func (b *batch) event(path string) journal.Event {
	return journal.Event{Kind: b.kind, Path: path, Note: b.note}
}

func (b *batch) add(path string, before, after snapshot.File) {
	if before.Version != after.Version {
		b.draft.Replace(before, after, b.event(path))
	}
}

// takeBack gives a file the content that it has without some changes.
func (b *batch) takeBack(ctx context.Context, file *attribution.File, after weave.Rendering) {
	before, event := file.Current(), b.event(file.Path)
	if before.Version == after.Version {
		return
	}
	event.Hunks, event.Flipped = after.FromCurrent(), after.Flipped
	if !b.takesAll && len(file.Erased()) > 0 { // that overlap stays, even if the file is now as in HEAD
		event.Writer, event.Before, event.After = b.w.Writer, before.Version, after.Version
		recorder.MarkErasures(ctx, b.w, "", &event)
	}
	b.draft.Replace(before, after.File, event)
}

// isEmpty reports whether the batch changes neither a file nor the index.
func (b *batch) isEmpty() bool { return len(b.draft.Edits())+len(b.entries) == 0 }

// checkPlaces refuses to write where a directory or a symlinked parent now stands.
func (b *batch) checkPlaces() error {
	leaving := git.PathSet{}
	for _, edit := range b.draft.Edits() {
		leaving[edit.Event.Path] = !edit.After.Exists()
	}
	for _, path := range b.draft.Paths() {
		if err := landing.CheckParents(b.w, path, leaving); err != nil {
			return err
		}
		if disk.IsDir(b.w.Repo.Abs(path)) && !b.empties(path, leaving) {
			return b.becameOther(path, "a directory")
		}
	}
	return nil
}

// empties reports whether a directory holds files, all of which are leaving.
func (b *batch) empties(dir string, leaving git.PathSet) bool {
	emptied := false
	err := filepath.WalkDir(b.w.Repo.Abs(dir), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path, _ := b.w.Paths.InTree(name)
		if emptied = leaving[path]; !emptied {
			return fs.SkipAll
		}
		return nil
	})
	return err == nil && emptied
}

func (b *batch) becameOther(path, what string) error {
	return failure.New(failure.Conflict, "%s has become %s; nothing was changed", b.w.Paths.Shown(path), what).
		Fix("move it aside, or leave it out by naming the other paths")
}

// apply lands the batch, or for a dry run describes it. beforeLanding may be nil.
func (b *batch) apply(ctx context.Context, dryRun bool, beforeLanding func([]journal.Event) error) error {
	b.result.Paths = b.draft.Paths()
	if err := b.checkPlaces(); err != nil || b.isEmpty() {
		return err
	}
	if dryRun {
		for _, edit := range b.draft.Edits() {
			if path := edit.Event.Path; b.w.MayQuote(ctx, path) {
				b.result.Diff += describe(edit)
			} else {
				b.result.Diff += text.Name(path) + ": changes; it is ignored, so its lines are not shown\n"
			}
		}
		return nil
	}
	if err := attribution.RefuseOpen(b.w, b.result.Paths...); err != nil {
		return err
	}
	index, err := b.nextIndex(ctx)
	if err != nil {
		return err
	}
	if beforeLanding != nil {
		if err := beforeLanding(b.draft.Events()); err != nil {
			return err
		}
	}
	return b.draft.Land(ctx, b.queue, landing.Plan{What: string(b.kind), Entries: b.entries}, index)
}

// nextIndex returns the shared index as the batch leaves it, or nil if that does not change.
func (b *batch) nextIndex(ctx context.Context) (*git.Repo, error) {
	if len(b.entries) == 0 {
		return nil, nil
	}
	index, err := b.queue.DraftIndex(ctx)
	if err != nil {
		return nil, err
	}
	return index, index.SetEntries(ctx, b.entries)
}

func describe(edit landing.Edit) string {
	name := text.Name(edit.Event.Path)
	if diff := lines.Unified("a/"+name, "b/"+name, edit.Before.Content, edit.After.Content, 0); diff != "" {
		return diff
	}
	before, after := cmp.Or(edit.Before.Mode, "none"), cmp.Or(edit.After.Mode, "none")
	return fmt.Sprintf("%s: mode %s becomes %s\n", name, before, after)
}
