package replay

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Copies pairs the commits that only old has with their copies, which next has on top of upstream.
// The oldest comes first.
// A commit that has no trailer is known only by its id, so each copy is recorded as its original's writer's.
func Copies(ctx context.Context, w *workspace.Workspace, old, next, upstream string) ([]git.Rewrite, error) {
	originals, err := w.Repo.Log(ctx, "--reverse", "--topo-order", old, "^"+next, "--")
	if err != nil || len(originals) == 0 {
		return nil, err
	}
	copies, err := w.Repo.Log(ctx, "--reverse", "--topo-order", next, "^"+upstream, "^"+old, "--")
	var rewrites []git.Rewrite
	for i, name := range w.Journal.WritersOf(originals) {
		at := slices.IndexFunc(copies, originals[i].IsCopyOf)
		if at < 0 {
			continue
		}
		if name != "" && originals[i].Writer == "" {
			err = errors.Join(err, w.Journal.AddLanding(journal.Landing{
				Commit: copies[at].ID, Writer: name, Time: time.Now(),
			}))
		}
		rewrites = append(rewrites, git.Rewrite{Old: originals[i].ID, New: copies[at].ID})
		copies = slices.Delete(copies, at, at+1)
	}
	return rewrites, err
}
