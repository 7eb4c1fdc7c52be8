package private

import (
	"bytes"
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
func (t *Tree) Changed(ctx context.Context) ([]string, error) {
	c := t.top
	if filled, _ := os.Stat(c.savedIndex()); !disk.Unchanged(c.repo.Index, filled) {
		if err := errors.Join(disk.Remove(c.repo.Index), os.Link(c.savedIndex(), c.repo.Index)); err != nil {
			return nil, err
		}
		if err := c.hideRedirected(ctx); err != nil {
			return nil, err
		}
	}
	entries, err := c.unstaged(ctx)
	changed, pointersErr := c.editedPointers()
	for _, entry := range entries {
		switch {
		case slices.Contains(c.state.Placed, entry.Path):
		case entry.Directory:
			t.w.Console.Note("the command made a repository in %s, which stays in the private tree",
				t.w.Paths.Shown(entry.Path))
		default:
			changed = append(changed, entry.Path)
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed), errors.Join(err, pointersErr)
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
		if err = t.checkEdit(edit, leaving); err == nil {
			err = draft.Merge(ctx, change, journal.Event{Kind: journal.Run, Note: "try --keep"})
		}
		if err != nil {
			return t.refuseToKeep(edit, err)
		}
	}
	return draft.Apply(ctx)
}

// readKept is readEdit, with the file as the command would have written it in the shared tree.
func (t *Tree) readKept(ctx context.Context, file string, blob git.Blob) (hookEdit, error) {
	edit, err := t.readEdit(ctx, file, blob)
	switch content := edit.after.Content; {
	case !t.top.isReachable(file): // its directory has become a link
		edit.after = snapshot.File{}
	case len(content) > 0 && !bytes.Contains(content, []byte{0}): // a binary file would break if its length changed
		edit.after = snapshot.NewFile([]byte(t.paths.rewriteBack(string(content))), edit.after.Mode)
	}
	return edit, err
}

func (t *Tree) refuseToKeep(edit hookEdit, cause error) error {
	name := t.w.Paths.Shown(edit.path)
	return failure.New(failure.Conflict, "the command's change to %s cannot be kept: %w", name, cause).
		WithOutcome("nothing was changed").About(edit.path).
		Show(lines.Unified(name, name+" (after the command)", edit.base.Content, edit.after.Content,
			failure.LongestDiff)).
		Fix("run it on top of those lines, naming your other files too: %s FILE... -- COMMAND",
			t.w.Paths.Offer("try --keep", edit.path)).
		Fix("or have the other lines committed first; see whose they are: cotenant who --lines %s",
			t.w.Paths.Arguments(edit.path))
}
