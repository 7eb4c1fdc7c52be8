package candidate

import (
	"context"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/system/git"
)

// keepRenameStaged returns the shared index's entries for a file that is committed under its old name while its new
// name is staged. The staged file gains the committed lines, which the rename's commit would otherwise take back.
func (c *Candidate) keepRenameStaged(
	ctx context.Context, change git.Change, staged map[string]git.Blob,
) ([]git.Change, error) {
	path := c.Share.Parts[change.Path].RenamedTo
	sides := merge.StoredSides{
		Base: change.Old, Theirs: change.New, Ours: staged[path], Adjacent: true, Orders: c.w.RecentContents(path),
	}
	merged, clean, err := c.w.Merges().Blobs(ctx, path, sides)
	if err == nil && !clean {
		merged, err = change.New, SaveStaged(ctx, c.w, path, staged[path])
	}
	entries := []git.Change{{Path: path, Old: staged[path], New: merged}}
	if old, isStaged := staged[change.Path]; !isStaged || old.Exists() { // the old name's removal is not staged
		entries = append(entries, change)
	}
	return entries, err
}
