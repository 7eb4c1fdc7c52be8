package staging

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/merge"
	"github.com/cotenant/cotenant/internal/recorder"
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
		if onDisk, err := rules.OnDisk(ctx, c.w, git.Change{Path: change.Path, New: staged}); onDisk || err != nil {
			return staged, err
		}
		if merged, clean, err := merge.Blobs(ctx, c.w.Repo, c.w.Config, change.Path, merge.StoredSides{Base: change.Old, Theirs: change.New, Ours: staged}); clean || err != nil {
			return merged, err
		}
	}
	return change.New, saveStaged(ctx, c.w, change.Path, staged)
}

// saveStaged keeps a copy of a staged version that is about to be replaced.
func saveStaged(ctx context.Context, w *workspace.Workspace, path string, staged git.Blob) error {
	file, err := w.CheckedOut(ctx, path, staged)
	if err == nil {
		_, err = recorder.Preserve(w, path, file, "staged, then replaced")
	}
	return err
}
