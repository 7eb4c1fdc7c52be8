package workspace

import (
	"context"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/git"
)

// Maintain starts git's automatic maintenance, as git does after a commit or a pull.
func (w *Workspace) Maintain(ctx context.Context, settings git.Settings) error {
	return w.Repo.Maintain(ctx, settings, filepath.Join(w.StateDir, "maintained"))
}
