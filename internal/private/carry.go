package private

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/files"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/merge"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
)

// A hookEdit is what hooks did to one file of a private tree.
type hookEdit struct {
	path        string
	blob        git.Blob // what the file was checked out from
	base, after snapshot.File
	staged      bool // the commit takes it, so it must reach the shared tree
	inCommit    bool
}

var errCollides = errors.New("it meets a change in the shared tree")

// carryBack merges what hooks changed into the shared tree. With committing it also returns what they staged.
// If something staged does not merge, nothing is changed.
func (t *Tree) carryBack(ctx context.Context, event string, changes []git.Change, committing bool) (staged []git.Change, err error) {
	edits, staged, err := t.hookEdits(ctx, git.NewPathSet(git.ChangedPaths(changes)))
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		now, err := t.onDisk(edit.path)
		if err == nil {
			_, err = t.merged(ctx, edit, now)
		}
		if err != nil && edit.staged && committing {
			return nil, t.refuseEdit(event, edit, now, err)
		}
	}
	var changed []string
	for _, edit := range edits {
		switch err := t.apply(ctx, event, edit); {
		case err == nil:
			changed = append(changed, edit.path)
		case edit.staged && committing:
			return nil, t.refuseEdit(event, edit, snapshot.File{}, err)
		default:
			t.w.Console.Warn("the %s hook's change to %s was not brought back: %v", event, t.w.Paths.Shown(edit.path), err)
		}
	}
	if len(changed) > 0 {
		t.w.Console.Note("the %s hook changed %s, here too", event, text.Some(t.w.Paths.AllTyped(changed), 5))
	}
	if !committing {
		return nil, nil
	}
	var blobs []git.Blob
	for _, change := range staged {
		blobs = append(blobs, change.New)
	}
	return staged, t.Repo().CopyBlobs(ctx, t.w.Repo, blobs)
}

func (t *Tree) hookEdits(ctx context.Context, inCommit git.PathSet) (edits []hookEdit, staged []git.Change, err error) {
	repo, commit := t.Repo(), t.top.state.Commit
	if filled, _ := os.Stat(t.top.savedIndex()); !disk.Unchanged(repo.Index, filled) {
		if staged, err = repo.Staged(ctx, commit); err != nil {
			return nil, nil, err
		}
	}
	status, err := repo.Status(ctx, git.StatusOptions{})
	if err != nil {
		return nil, nil, err
	}
	unstaged := lists.Filter(status.Entries, func(entry git.Entry) bool { return !entry.Submodule && (entry.Untracked || entry.Unstaged != '.') })
	isStaged := git.NewPathSet(git.ChangedPaths(staged))
	paths := lists.Distinct(append(git.Paths(unstaged), git.ChangedPaths(staged)...))
	blobs, err := repo.BlobsAt(ctx, commit, paths)
	if err != nil {
		return nil, nil, err
	}
	for _, path := range paths {
		edit := hookEdit{path: path, blob: blobs[path], staged: isStaged[path], inCommit: inCommit[path] || isStaged[path]}
		if edit.base, err = t.w.CheckedOut(ctx, path, edit.blob); err != nil {
			return nil, nil, err
		}
		if edit.after, err = snapshot.Read(repo.Abs(path)); err != nil {
			return nil, nil, err
		}
		if edit.after.Version != edit.base.Version && !slices.Contains(t.top.state.Placed, path) {
			edits = append(edits, edit)
		}
	}
	return edits, staged, nil
}

func (t *Tree) onDisk(path string) (snapshot.File, error) {
	if err := landing.CheckParents(t.w, path, nil); err != nil || disk.IsDir(t.w.Repo.Abs(path)) {
		return snapshot.File{}, errCollides
	}
	return snapshot.Read(t.w.Repo.Abs(path))
}

// merged returns the shared tree's file with a hook's edit made to it.
func (t *Tree) merged(ctx context.Context, edit hookEdit, now snapshot.File) (snapshot.File, error) {
	plain := func(file snapshot.File) bool { return file.Exists() && file.Mode != git.ModeSymlink }
	switch {
	case now.Oversized() || edit.after.Oversized():
		return now, fmt.Errorf("it is larger than %d MiB", snapshot.MaxSize>>20)
	case now.Version == edit.base.Version || now.Version == edit.after.Version:
		return edit.after, nil
	case !plain(now) || !plain(edit.base) || !plain(edit.after):
		return now, errCollides
	}
	mode := merge.Mode(edit.base.Mode, edit.after.Mode, now.Mode)
	if id, _ := t.w.Repo.Hash(ctx, edit.path, now.Content); id == edit.blob.ID { // only git's filters tell it from the base
		return snapshot.NewFile(edit.after.Content, mode), nil
	}
	sides := merge.Sides{Base: edit.base.Content, Theirs: edit.after.Content, Ours: now.Content, Adjacent: true}
	content, clean, err := merge.File(ctx, t.w.Config, edit.path, sides)
	if err == nil && !clean {
		err = errCollides
	}
	return snapshot.NewFile(content, mode), err
}

// apply makes an edit in the shared tree, as the caller's: for certain in a file of the commit, and else only likely.
func (t *Tree) apply(ctx context.Context, hook string, edit hookEdit) error {
	event := journal.Event{Kind: journal.Run, Path: edit.path, Note: "the " + hook + " hook", Likely: !edit.inCommit}
	now, err := t.onDisk(edit.path)
	if err != nil {
		return err
	}
	if edit.after.Exists() && edit.after.Mode != git.ModeSymlink && now.Mode != git.ModeSymlink {
		// The content is merged again under the file's lock, in case a line has been added since.
		if err := files.ApplyHook(ctx, t.w, event, func(old snapshot.File) ([]byte, error) {
			merged, err := t.merged(ctx, edit, old)
			return merged.Content, err
		}); err != nil {
			return err
		}
		if now, err = t.onDisk(edit.path); err != nil || edit.after.Mode == edit.base.Mode || edit.after.Mode == now.Mode {
			return err
		}
		event.Before, event.After = now.Version, snapshot.Version{ID: now.ID, Mode: edit.after.Mode}
		return t.change(ctx, event, func(name string) error { return setExecutable(name, edit.after.Mode == git.ModeExecutable) })
	}
	if _, err := t.merged(ctx, edit, now); err != nil || now.Version == edit.after.Version {
		return err
	}
	if _, err := recorder.Preserve(t.w, edit.path, now, "before "+event.Note); err != nil {
		return err
	}
	t.w.Console.WarnIfUnjournalled(t.w.Store.Put(edit.after))
	event.Before, event.After = now.Version, edit.after.Version
	return t.change(ctx, event, func(name string) error { return replaceWith(name, edit.after) })
}

func (t *Tree) change(ctx context.Context, event journal.Event, change func(name string) error) error {
	publish, err := recorder.Change(ctx, t.w, event, func() error { return change(t.w.Repo.Abs(event.Path)) })
	if err == nil {
		publish()
	}
	return err
}

func setExecutable(name string, executable bool) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm() &^ 0o111
	if executable {
		mode |= mode & 0o444 >> 2
	}
	return os.Chmod(name, mode)
}

// replaceWith deletes a file, or changes it to or from a symlink.
func replaceWith(name string, file snapshot.File) error {
	if err := disk.Remove(name); err != nil || !file.Exists() {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if file.Mode == git.ModeSymlink {
		return os.Symlink(string(file.Content), name)
	}
	return cmp.Or(os.WriteFile(name, file.Content, 0o666), setExecutable(name, file.Mode == git.ModeExecutable))
}

func (t *Tree) refuseEdit(event string, edit hookEdit, now snapshot.File, cause error) error {
	name := t.w.Paths.Shown(edit.path)
	problem := failure.New(failure.Conflict, "the %s hook's change to %s cannot be brought back: %w", event, name, cause).About(edit.path).
		Show(lines.Unified(name, name+" (after the hook)", edit.base.Content, edit.after.Content, 30))
	if now.Exists() {
		problem.Show(lines.Unified(name, name+" (on disk)", edit.base.Content, now.Content, 30))
	}
	return problem.Fix("make the hook's change to the file by hand, then run the same command again").
		Fix("or have the other lines committed first; see whose they are: cotenant who --lines %s", t.w.Paths.Arguments(edit.path))
}
