package copies

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// describeRemovedWorktrees says how to get back the files of the worktrees that lately went, and are still away.
// Like a branch, a worktree is mostly removed on purpose.
func describeRemovedWorktrees(ctx context.Context, w *workspace.Workspace) (notes []string) {
	const mostNamed = 5
	cache, lastLoss := w.Beyond(), map[string]time.Time{}
	gone := slices.DeleteFunc(safety.RemovedWorktrees(w), func(path string) bool { return disk.Exists(cache.Repo.Abs(path)) })
	if len(gone) == 0 {
		return nil
	}
	for _, path := range gone {
		safety.CheckAll(ctx, cache, path)
	}
	for saved := range cache.Journal.AllCopies {
		last := saved[len(saved)-1]
		for _, path := range gone {
			if last.Lost && last.Time.After(lastLoss[path]) && (git.PathSet{path: true}).Covers(last.Path) {
				lastLoss[path] = last.Time
			}
		}
	}
	gone = slices.DeleteFunc(gone, func(path string) bool { return time.Since(lastLoss[path]) > journal.LastCopyLifetime })
	slices.SortStableFunc(gone, func(a, b string) int { return lastLoss[b].Compare(lastLoss[a]) })
	for _, path := range gone[:min(len(gone), mostNamed)] {
		dir := cache.Repo.Abs(path)
		if relative, err := filepath.Rel(w.Paths.Dir, dir); err == nil {
			dir = relative
		}
		notes = append(notes, fmt.Sprintf("the worktree %s was removed with files that no commit has; "+
			"unless that was meant: cotenant backup restore %s", dir, text.Quote(dir)))
	}
	return notes
}
