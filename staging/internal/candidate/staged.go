package candidate

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
)

// entriesOver says what the shared index gets for our paths, given what is staged there now.
func (c *Candidate) entriesOver(ctx context.Context, staged, repairs []git.Change) ([]git.Change, error) {
	inIndex := map[string]git.Blob{}
	for _, change := range staged {
		inIndex[change.Path] = change.New
	}
	ours, stale := git.NewPathSet(git.ChangedPaths(c.Changes)), git.NewPathSet(git.ChangedPaths(repairs))
	entries := slices.DeleteFunc(repairs, func(repair git.Change) bool { return ours[repair.Path] })
	for _, change := range c.Changes {
		if inIndex[c.Share.Parts[change.Path].RenamedTo].Exists() {
			renamed, err := c.keepRenameStaged(ctx, change, inIndex)
			if err != nil {
				return nil, err
			}
			entries = append(entries, renamed...)
			continue
		}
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
func (c *Candidate) keepStaged(ctx context.Context, change git.Change, staged git.Blob) (git.Blob, error) {
	if c.Share.Parts[change.Path].Anchor.Path != "" && staged.Exists() {
		if onDisk, err := rules.OnDisk(ctx, c.w, git.Change{Path: change.Path, New: staged}); onDisk || err != nil {
			return staged, err
		}
		sides := merge.StoredSides{Base: change.Old, Theirs: change.New, Ours: staged}
		if merged, clean, err := c.w.Merges().Blobs(ctx, change.Path, sides); clean || err != nil {
			return merged, err
		}
	}
	return change.New, SaveStaged(ctx, c.w, change.Path, staged)
}

// SaveStaged keeps a copy of a staged version that is about to be replaced.
func SaveStaged(ctx context.Context, w *workspace.Workspace, path string, staged git.Blob) error {
	file, err := w.CheckedOut(ctx, path, staged)
	if err == nil {
		_, err = recorder.Preserve(w, path, file, "staged, then replaced")
	}
	return err
}

// KeepTaken keeps a copy of each file in which --take takes other writers' lines along.
func KeepTaken(ctx context.Context, w *workspace.Workspace, entries []git.Entry) error {
	files, err := attribution.Inspect(ctx, w, entries)
	if err != nil {
		return err
	}
	claimed := lists.Filter(files, func(file *attribution.File) bool { return len(attribution.Claimants(w, file)) > 0 })
	return recorder.PreserveOnDisk(ctx, w, attribution.Paths(claimed), "before --take")
}
