package private

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A hookEdit is what hooks did to one file of a private tree.
type hookEdit struct {
	path        string
	blob        git.Blob // what the file was checked out from
	base, after snapshot.File
	staged      bool // the commit takes it, so it must reach the shared tree
	inCommit    bool
	guarded     map[string]disk.Access // see guardedAt
	unfit       error                  // why it cannot leave the tree, if so
}

// resets reports whether the hooks, by what they staged, took the commit's change to the edit's file back.
func (e hookEdit) resets(staged, commit []git.Change) bool {
	return slices.ContainsFunc(staged, func(change git.Change) bool {
		reverse := git.Change{Path: change.Path, Old: change.New, New: change.Old}
		return change.Path == e.path && slices.Contains(commit, reverse)
	})
}

// collectEdits reads what hooks changed. For a commit that passed, it also finds what they staged.
func (e *Effects) collectEdits(ctx context.Context, content Content, passed bool) error {
	t := e.tree
	// After a checkout, or a stash that was not put back, the files differ for a reason that is no edit.
	if head, _ := t.Repo().Head(ctx); head != content.Parent {
		e.dropped = append(e.dropped, "move of HEAD, with whatever it did to files,")
		return nil
	}
	if !passed && disk.Exists(filepath.Join(t.Repo().Dir, "refs", "stash")) {
		return nil
	}
	edits, staged, err := t.hookEdits(ctx, content)
	if err != nil {
		return err
	}
	if e.edits = edits; !passed { // a failing hook's reset must not take the caller's work off the disk
		e.edits = slices.DeleteFunc(edits, func(edit hookEdit) bool { return edit.resets(staged, content.Changes) })
	}
	if !passed || !content.Committing {
		return nil
	}
	if e.Staged, err = t.leadStagedBack(ctx, e.event, staged); err != nil {
		return err
	}
	if err := e.stageLedgerEntries(ctx, content); err != nil {
		return err
	}
	var blobs []git.Blob
	for _, change := range e.Staged {
		blobs = append(blobs, change.New)
	}
	return t.Repo().CopyBlobs(ctx, t.w.Repo, blobs)
}

// stageLedgerEntries adds to the commit what hooks appended to its ledgers. Those are frozen, so git add passed over
// them and left no sign. A ledger is committed with all of its entries in any case.
func (e *Effects) stageLedgerEntries(ctx context.Context, content Content) (err error) {
	frozen := git.NewPathSet(e.tree.ledgersIn(content))
	for i, edit := range e.edits {
		if !frozen[edit.path] || edit.staged || edit.unfit != nil {
			continue
		}
		change := git.Change{Path: edit.path, Old: edit.blob, New: edit.blob}
		if change.New.ID, err = e.tree.Repo().Store(ctx, edit.path, edit.after.Content); err != nil {
			return err
		}
		if change.New != change.Old {
			e.Staged, e.edits[i].staged = append(e.Staged, change), true
		}
	}
	return nil
}

var errRewritesLedger = errors.New("it is a ledger, which may only gain lines at its end")

func (t *Tree) hookEdits(ctx context.Context, content Content) (edits []hookEdit, staged []git.Change, err error) {
	repo, commit, inCommit := t.Repo(), t.top.state.Commit, git.NewPathSet(git.ChangedPaths(content.Changes))
	if filled, _ := os.Stat(t.top.savedIndex()); !disk.Unchanged(repo.Index, filled) {
		if staged, err = repo.Staged(ctx, commit); err != nil {
			return nil, nil, err
		}
	}
	unstaged, err := t.top.unstaged(ctx)
	if err != nil {
		return nil, nil, err
	}
	isStaged := git.NewPathSet(git.ChangedPaths(staged))
	paths := lists.Distinct(slices.Concat(
		git.Paths(unstaged), git.ChangedPaths(staged), t.ledgersIn(content), t.top.editedPointers(),
	))
	blobs, err := repo.BlobsAt(ctx, commit, paths)
	if err != nil {
		return nil, nil, err
	}
	for _, path := range paths {
		if slices.Contains(t.top.state.Submodules, path) { // see collectInside
			continue
		}
		edit, err := t.readEdit(ctx, path, blobs[path])
		if err != nil {
			return nil, nil, err
		}
		edit.staged, edit.inCommit = isStaged[path], inCommit[path] || isStaged[path]
		isLedger := t.w.Config.Files.Ledgers.Match(path)
		if isLedger && !edit.staged && lines.FirstLost(edit.base.Content, edit.after.Content) > 0 {
			edit.unfit = errRewritesLedger
		}
		if edit.after.Version != edit.base.Version && !slices.Contains(t.top.state.Placed, path) {
			edits = append(edits, edit)
		}
	}
	return edits, staged, nil
}

// readEdit compares a file of the private tree with the blob that it was checked out from.
func (t *Tree) readEdit(ctx context.Context, path string, blob git.Blob) (edit hookEdit, err error) {
	edit = hookEdit{path: path, blob: blob}
	if edit.base, err = t.w.CheckedOut(ctx, path, blob); err != nil {
		return edit, err
	}
	if edit.after, err = snapshot.Read(t.Repo().Abs(path)); err != nil {
		return edit, err
	}
	if edit.base.Exists() && lines.Ending(edit.base.Content) != lines.Ending(edit.after.Content) {
		// The base has the shared tree's line ends, which need not be those that the private tree was given.
		var content []byte
		content, err = t.Repo().CheckedOut(ctx, path, blob)
		edit.base = snapshot.NewFile(content, blob.Mode)
	}
	edit.after, edit.unfit = t.top.leadBack(path, edit.base, edit.after)
	if twin := t.Repo().TrackedTwin(path); twin != "" {
		edit.unfit = fmt.Errorf("git tracks both it and %s, which are one file, as this volume ignores case", t.w.Paths.Shown(twin))
	}
	edit.guarded = t.guardedAt(path)
	edit.after.Private = len(edit.guarded) > 0
	return edit, err
}

// guardedAt returns the access of a new file, and of the new directories above it, where that keeps other users out.
func (t *Tree) guardedAt(file string) map[string]disk.Access {
	guarded := map[string]disk.Access{}
	for ; file != "." && !disk.Exists(t.w.Repo.Abs(file)); file = path.Dir(file) {
		if info, err := os.Lstat(t.Repo().Abs(file)); err == nil && info.Mode().Perm()&0o044 == 0 {
			guarded[file] = disk.AccessOf(info)
		}
	}
	return guarded
}

// ledgersIn lists the ledgers that a content changes and keeps.
func (t *Tree) ledgersIn(content Content) []string {
	return git.ChangedPaths(lists.Filter(content.Changes, func(change git.Change) bool {
		return change.New.IsFile() && t.w.Config.Files.Ledgers.Match(change.Path)
	}))
}
