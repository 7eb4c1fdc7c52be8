package private

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// Changed lists the tracked files that a command has changed or deleted, and the new ones that git does not ignore.
// It goes by the files alone, whatever the command staged or committed.
func (t *Tree) Changed(ctx context.Context) ([]string, error) {
	c := t.top
	if filled, _ := os.Stat(c.savedIndex()); !disk.Unchanged(c.repo.Index, filled) {
		if err := errors.Join(disk.Remove(c.repo.Index), os.Link(c.savedIndex(), c.repo.Index)); err != nil {
			return nil, err
		}
		if err := c.repo.Freeze(ctx, c.redirected); err != nil {
			return nil, err
		}
	}
	entries, err := c.unstaged(ctx)
	return git.Paths(lists.Filter(entries, func(entry git.Entry) bool {
		return !entry.Directory && !slices.Contains(c.state.Placed, entry.Path)
	})), err
}

// Keep merges a command's changes to some files into the shared tree, as the caller's. It keeps all or none.
func (t *Tree) Keep(ctx context.Context, changed []string) error {
	blobs, err := t.Repo().BlobsAt(ctx, t.top.state.Commit, changed)
	if err != nil {
		return err
	}
	release, err := landing.Hold(ctx, t.w, changed)
	if err != nil {
		return err
	}
	defer release()
	draft := landing.NewDraft(t.w, "before try --keep")
	for _, path := range changed {
		edit, err := t.readEdit(ctx, path, blobs[path])
		if err != nil {
			return err
		}
		change := landing.Change{
			Path: path, Base: edit.base, Wanted: edit.after, Source: landing.FromWriter, BaseBlob: edit.blob,
		}
		if err = t.checkEdit(edit); err == nil {
			err = draft.Merge(ctx, change, journal.Event{Kind: journal.Run, Note: "try --keep"})
		}
		if err != nil {
			return t.refuseToKeep(edit, err)
		}
	}
	return draft.Apply(ctx)
}

func (t *Tree) refuseToKeep(edit hookEdit, cause error) error {
	name := t.w.Paths.Shown(edit.path)
	return failure.New(failure.Conflict, "the command's change to %s cannot be kept: %w", name, cause).
		WithOutcome("nothing was changed").About(edit.path).
		Show(lines.Unified(name, name+" (after the command)", edit.base.Content, edit.after.Content,
			failure.LongestDiff)).
		Fix("merge the command's files by hand; until the next try they are in %s", text.Quote(t.Repo().Root)).
		Fix("or have the other lines committed first; see whose they are: cotenant who --lines %s",
			t.w.Paths.Arguments(edit.path))
}
