package rules

import (
	"context"
	"time"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Repairs returns the entries that set right an index which went stale after one of cotenant's own landings.
func Repairs(ctx context.Context, w *workspace.Workspace, staged []git.Change) ([]git.Change, error) {
	if len(staged) == 0 {
		return nil, nil
	}
	replaced := map[git.Change]bool{}
	for _, landing := range w.Journal.Landings() {
		for _, change := range landing.Changes {
			if w.Now.Sub(landing.Time) < 24*time.Hour {
				replaced[git.Change{Path: change.Path, New: change.Old}] = true
			}
		}
	}
	stagings := w.Journal.Stagings()
	var repairs []git.Change
	for _, change := range staged {
		_, seen := stagings.Of(change)
		if seen || change.Unmerged || !replaced[git.Change{Path: change.Path, New: change.New}] {
			continue
		}
		if onDisk, err := OnDisk(ctx, w, change); err != nil {
			return nil, err
		} else if !onDisk {
			repairs = append(repairs, git.Change{Path: change.Path, Old: change.New, New: change.Old})
		}
	}
	if len(repairs) > 0 {
		w.Console.Note("the index had gone stale and was repaired for %s",
			text.Some(w.Paths.AllTyped(git.ChangedPaths(repairs)), 5))
	}
	return repairs, nil
}
