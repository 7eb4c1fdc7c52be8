package workspace

import (
	"context"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/git"
)

// Beyond returns the workspace of the files in no repository, whose records outlast this working tree.
func (w *Workspace) Beyond() *Workspace { return Outside(w.caller, w.Repo.Root) }

// Enclosing lists the working trees that this one lies in, the nearest first, and then the one that Beyond returns.
// Each may have copied this tree's files.
func (w *Workspace) Enclosing(ctx context.Context) []*Workspace {
	if w.Repo.Outside {
		return nil
	}
	var outer []*Workspace
	for root := w.Repo.Root; root != filepath.Dir(root); {
		repo, err := git.Find(ctx, filepath.Dir(root))
		if err != nil || len(repo.Root) >= len(root) {
			break
		}
		outer, root = append(outer, w.In(repo)), repo.Root
	}
	return append(outer, w.Beyond())
}
