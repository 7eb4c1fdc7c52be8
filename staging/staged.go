package staging

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/workspace"
)

// entriesOver says what the shared index gets for our paths, given what is staged there now.
func (c *committer) entriesOver(ctx context.Context, staged, repairs []git.Change) ([]git.Change, error) {
	inIndex := map[string]git.Blob{}
	for _, change := range staged {
		inIndex[change.Path] = change.New
	}
	ours, stale := git.NewPathSet(git.ChangedPaths(c.changes)), git.NewPathSet(git.ChangedPaths(repairs))
	entries := slices.DeleteFunc(repairs, func(repair git.Change) bool { return ours[repair.Path] })
	for _, change := range c.changes {
		entry := change
		if blob, isStaged := inIndex[change.Path]; isStaged {
			entry.Old = blob
			if blob != change.New && !stale[change.Path] {
				var err error
				if entry.New, err = c.keepStaged(ctx, change, blob); err != nil {
					return nil, err
				}
			}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// keepStaged keeps other writers' staged lines staged in a file that is committed in part.
// A staged version that cannot stay is saved first.
func (c *committer) keepStaged(ctx context.Context, change git.Change, staged git.Blob) (git.Blob, error) {
	if c.parts[change.Path].anchor.Path != "" && staged.Exists() {
		if onDisk, err := rules.OnDisk(ctx, c.Workspace, git.Change{Path: change.Path, New: staged}); onDisk || err != nil {
			return staged, err
		}
		if merged, clean, err := mergeBlobs(ctx, c.Workspace, change.Path, change.Old, change.New, staged); clean || err != nil {
			return merged, err
		}
	}
	return change.New, saveStaged(ctx, c.Workspace, change.Path, staged)
}

// saveStaged keeps a copy of a staged version that is about to be replaced.
func saveStaged(ctx context.Context, w *workspace.Workspace, path string, staged git.Blob) error {
	file, err := w.CheckedOut(ctx, path, staged)
	if err == nil {
		_, err = w.Preserve(path, file, "staged, then replaced")
	}
	return err
}

// mergeBlobs merges two changes to a stored file, as a ledger if it is one.
func mergeBlobs(ctx context.Context, w *workspace.Workspace, path string, base, theirs, ours git.Blob) (git.Blob, bool, error) {
	regular := func(blob git.Blob) bool { return blob.Mode == git.ModeFile || blob.Mode == git.ModeExecutable }
	if !regular(theirs) || !regular(ours) {
		return git.Blob{}, false, nil
	}
	contents, err := w.Repo.Contents(ctx, base, theirs, ours)
	if err != nil {
		return git.Blob{}, false, err
	}
	merged, clean, err := w.Merge(ctx, path, contents[base.ID], contents[theirs.ID], contents[ours.ID])
	if !clean {
		return git.Blob{}, false, err
	}
	id, err := w.Repo.Store(ctx, "", merged)
	return git.Blob{Mode: mergeModes(base.Mode, theirs.Mode, ours.Mode), ID: id}, true, err
}

func mergeModes(base, theirs, ours string) string {
	if ours == base {
		return theirs
	}
	return ours
}
