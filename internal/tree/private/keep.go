package private

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// Changed lists the tracked files that a command has changed or deleted, and the new ones that git does not ignore.
// It goes by the files alone, whatever the command staged or committed.
func (t *Tree) Changed(ctx context.Context) ([]string, error) { return t.top.changed(ctx) }

func (c *checkout) changed(ctx context.Context) ([]string, error) {
	t := c.tree
	if filled, _ := os.Stat(c.savedIndex()); !disk.Unchanged(c.repo.Index, filled) {
		if err := errors.Join(disk.Remove(c.repo.Index), os.Link(c.savedIndex(), c.repo.Index)); err != nil {
			return nil, err
		}
		if err := c.freezePointers(ctx); err != nil {
			return nil, err
		}
	}
	entries, err := c.unstaged(ctx)
	var changed []string
	for _, file := range c.editedPointers() {
		changed = append(changed, path.Join(c.path, file))
	}
	ignoredThere := git.NewPathSet(t.unshared) // perhaps by a rule that is not committed
	for _, entry := range entries {
		switch whole := path.Join(c.path, entry.Path); {
		case slices.Contains(c.state.Placed, entry.Path), entry.Untracked && ignoredThere.Covers(whole):
		case entry.Directory:
			t.w.Console.Note("the command made a repository in %s, which stays in the private tree", t.w.Paths.Shown(whole))
		default:
			changed = append(changed, whole)
		}
	}
	for _, inner := range c.submodules {
		more, innerErr := inner.changed(ctx)
		changed, err = append(changed, more...), errors.Join(err, innerErr)
	}
	slices.Sort(changed)
	return slices.Compact(changed), err
}

// Installed reports whether a package manager's command line has changed a manifest or a lock file that has
// installed packages beside it.
func (t *Tree) Installed(args, changed []string) bool {
	rewritten := packagers.Rewrites(args)
	return slices.ContainsFunc(changed, func(file string) bool {
		if !slices.Contains(rewritten, path.Base(file)) {
			return false
		}
		beside, _ := os.ReadDir(t.Repo().Abs(path.Dir(file))) // it only decides on a note
		return slices.ContainsFunc(beside, func(entry os.DirEntry) bool {
			return packagers.HoldsDependencies(entry.Name())
		})
	})
}

// Keep merges a command's changes to some files into the shared tree, as the caller's. It keeps all or none.
func (t *Tree) Keep(ctx context.Context, changed []string) error {
	if at := slices.IndexFunc(changed, git.NewPathSet(t.top.state.Submodules).Covers); at >= 0 {
		return failure.New(failure.Conflict, "the command's change to %s cannot be kept, as that is in a submodule",
			t.w.Paths.Shown(changed[at])).WithOutcome("nothing was changed").About(changed[at]).
			Fix("run try --keep from inside the submodule for its files, and leave them out of this command")
	}
	blobs, err := t.Repo().BlobsAt(ctx, t.top.state.Commit, changed)
	if err != nil {
		return err
	}
	release, err := landing.Hold(ctx, t.w, changed)
	if err != nil {
		return err
	}
	defer release()
	edits, leaving := make([]hookEdit, len(changed)), git.PathSet{}
	for i, file := range changed {
		if edits[i], err = t.readKept(ctx, file, blobs[file]); err != nil {
			return err
		}
		if !edits[i].after.Exists() {
			leaving[file] = true
		}
	}
	draft := landing.NewDraft(t.w, "before try --keep")
	for _, edit := range edits {
		change := landing.Change{
			Path: edit.path, Base: edit.base, Wanted: edit.after, Source: landing.FromWriter, BaseBlob: edit.blob,
		}
		if t.w.Config.Files.Ledgers.Match(edit.path) {
			change.Source = landing.FromAppends
		}
		if err = t.admit(edit, leaving); err == nil {
			err = draft.Merge(ctx, change, journal.Event{Kind: journal.Run, Note: "try --keep"})
		}
		if err != nil {
			return t.refuseToKeep(edit, err)
		}
	}
	return draft.Apply(ctx)
}

// readKept is readEdit, for which a file has gone if its directory has become a link.
func (t *Tree) readKept(ctx context.Context, file string, blob git.Blob) (hookEdit, error) {
	edit, err := t.readEdit(ctx, file, blob)
	if !t.top.isReachable(file) {
		edit.after = snapshot.File{}
	}
	return edit, err
}

func (t *Tree) refuseToKeep(edit hookEdit, cause error) error {
	name := t.w.Paths.Shown(edit.path)
	problem := failure.New(failure.Conflict, "the command's change to %s cannot be kept: %w", name, cause).
		WithOutcome("nothing was changed").About(edit.path)
	if edit.unfit != nil {
		return problem.Fix("make that file in the checkout: cotenant run -- COMMAND")
	}
	return problem.
		Show(lines.Unified(name, name+" (after the command)", edit.base.Content, edit.after.Content,
			failure.LongestDiff)).
		Fix("run it on top of those lines, naming your other files too: %s FILE... -- COMMAND",
			t.w.Paths.Offer("try --keep", edit.path)).
		Fix("or have the other lines committed first; see whose they are: cotenant who --lines %s",
			t.w.Paths.Arguments(edit.path))
}
