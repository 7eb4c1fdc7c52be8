package recorder

import (
	"context"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// markMerged marks the copies that are just as an unfinished merge left them. Commits hold all that went into those.
// git records what it wrote as the tree AUTO_MERGE. Where it does not, nothing is marked, and all counts as work.
func markMerged(ctx context.Context, w *workspace.Workspace, status *git.Status, copies []journal.Copy) {
	if len(copies) == 0 || !isMergingCommits(ctx, w.Repo) {
		return
	}
	entries := map[string]git.Entry{}
	var paths []string
	for _, entry := range status.Entries {
		if entry.Conflicted || !entry.Untracked && entry.Unstaged == '.' {
			entries[entry.Path], paths = entry, append(paths, entry.Path)
		}
	}
	written, err := w.Repo.BlobsAt(ctx, "AUTO_MERGE", paths)
	if err != nil {
		return
	}
	for i, saved := range copies {
		entry, found := entries[saved.Path]
		switch blob := written[saved.Path]; {
		case !found:
		case entry.Conflicted:
			file, err := w.CheckedOut(ctx, saved.Path, blob)
			copies[i].Merged = err == nil && file.Version == saved.Version
		default:
			copies[i].Merged = blob == entry.Index || !blob.Exists() && !entry.Index.Exists()
		}
	}
}

// isMergingCommits reports whether AUTO_MERGE is that of commits. A stash that is popped writes it too.
func isMergingCommits(ctx context.Context, repo *git.Repo) bool {
	switch repo.Operation(ctx) {
	case "", "am":
		return false
	case "rebase": // which may have stopped for an edit, and not at a conflict
		state := filepath.Join(repo.Dir, "rebase-merge")
		return disk.Exists(filepath.Join(state, "stopped-sha")) && !disk.Exists(filepath.Join(state, "amend"))
	}
	return true
}
