package replay

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/workspace"
)

// CarryWritersOver keeps the writers of replayed commits that have no trailer, and so are known only by their ids.
func CarryWritersOver(ctx context.Context, w *workspace.Workspace, old, next string) error {
	originals, err := w.Repo.Log(ctx, old, "^"+next, "--")
	originals = slices.DeleteFunc(originals, func(c git.Commit) bool { return c.Writer != "" })
	if err != nil || len(originals) == 0 {
		return err
	}
	copies, err := w.Repo.Log(ctx, next, "^"+old, "--")
	for i, name := range w.Journal.WritersOf(originals) {
		if at := slices.IndexFunc(copies, originals[i].IsCopyOf); at >= 0 {
			if name != "" {
				err = errors.Join(err, w.Journal.AddLanding(journal.Landing{Commit: copies[at].ID, Writer: name, Time: time.Now()}))
			}
			copies = slices.Delete(copies, at, at+1)
		}
	}
	return err
}
