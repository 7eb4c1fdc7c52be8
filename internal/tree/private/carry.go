package private

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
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

// carryBack merges what hooks changed into the shared tree. For a commit that passed, it returns what they staged.
// If something staged does not merge, nothing is changed.
func (t *Tree) carryBack(ctx context.Context, event string, content Content, passed bool) (staged []git.Change, err error) {
	committing := passed && content.Committing
	// After a checkout, or a stash that was not put back, the files differ for a reason that is no edit.
	head, _ := t.Repo().Head(ctx)
	if stashed := disk.Exists(filepath.Join(t.Repo().Dir, "refs", "stash")); head != content.Parent || stashed && !passed {
		return nil, nil
	}
	edits, staged, err := t.hookEdits(ctx, content)
	if err != nil {
		return nil, err
	}
	if !passed { // a failing hook's reset must not take the caller's work off the disk
		edits = slices.DeleteFunc(edits, func(edit hookEdit) bool {
			return edit.staged && slices.ContainsFunc(staged, func(change git.Change) bool {
				return change.Path == edit.path && slices.Contains(content.Changes, git.Change{Path: change.Path, Old: change.New, New: change.Old})
			})
		})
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
	paths := lists.Distinct(slices.Concat(git.Paths(unstaged), git.ChangedPaths(staged), t.ledgersIn(content)))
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
		if lines.Ending(edit.base.Content) != lines.Ending(edit.after.Content) { // that base may be the shared tree's form of it
			content, err := repo.CheckedOut(ctx, path, edit.blob)
			if err != nil {
				return nil, nil, err
			} else if edit.base.Exists() {
				edit.base = snapshot.NewFile(content, edit.blob.Mode)
			}
		}
		rewritesLedger := t.w.Config.Files.Ledgers.Match(path) && !edit.staged && lines.FirstLost(edit.base.Content, edit.after.Content) > 0
		if edit.after.Version != edit.base.Version && !rewritesLedger && !slices.Contains(t.top.state.Placed, path) {
			edits = append(edits, edit)
		}
	}
	return edits, staged, nil
}

// ledgersIn lists the ledgers that a content changes and keeps.
func (t *Tree) ledgersIn(content Content) []string {
	return git.ChangedPaths(lists.Filter(content.Changes, func(change git.Change) bool {
		return change.New.IsFile() && t.w.Config.Files.Ledgers.Match(change.Path)
	}))
}

// isOwnHooksOutput reports whether only the caller's earlier hooks have changed a file from an edit's base,
// as when a commit that failed is tried again.
func (t *Tree) isOwnHooksOutput(edit hookEdit, now snapshot.Version) bool {
	for _, event := range slices.Backward(t.w.Journal.Latest(edit.path)) {
		if now == edit.base.Version || event.After != now || event.Writer != t.w.Writer || !strings.HasSuffix(event.Note, " hook") {
			break
		}
		now = event.Before
	}
	return now == edit.base.Version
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
	case now.Version == edit.after.Version || t.isOwnHooksOutput(edit, now.Version):
		return edit.after, nil
	case !plain(now) || !plain(edit.base) || !plain(edit.after):
		return now, errCollides
	}
	mode := merge.Mode(edit.base.Mode, edit.after.Mode, now.Mode)
	sides := merge.Sides{Base: edit.base.Content, Theirs: edit.after.Content, Ours: now.Content, Adjacent: true}.WithOurLineEnds()
	if id, _ := t.w.Repo.Hash(ctx, edit.path, now.Content); id == edit.blob.ID { // only git's filters tell it from the base
		return snapshot.NewFile(sides.Theirs, mode), nil
	}
	content, clean, err := t.w.Merges().File(ctx, edit.path, sides)
	if err == nil && !clean {
		err = errCollides
	}
	return snapshot.NewFile(content, mode), err
}

func (t *Tree) refuseEdit(event string, edit hookEdit, now snapshot.File, cause error) error {
	name := t.w.Paths.Shown(edit.path)
	problem := failure.New(failure.Conflict, "the %s hook's change to %s cannot be brought back: %w", event, name, cause).About(edit.path).
		Show(lines.Unified(name, name+" (after the hook)", edit.base.Content, edit.after.Content, failure.LongestDiff))
	if now.Exists() {
		problem.Show(lines.Unified(name, name+" (on disk)", edit.base.Content, now.Content, failure.LongestDiff))
	}
	return problem.Fix("make the hook's change to the file by hand, then run the same command again").
		Fix("or have the other lines committed first; see whose they are: cotenant who --lines %s", t.w.Paths.Arguments(edit.path))
}
