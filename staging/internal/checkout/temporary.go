package checkout

import (
	"context"
	"errors"
	"os"

	"github.com/cotenant/cotenant/internal/system/git"
)

// Temporary calls use with a whole checkout of a commit, outside the shared tree, and then removes it.
func Temporary(ctx context.Context, repo *git.Repo, commit string, use func(*git.Repo) error) error {
	dir, err := os.MkdirTemp("", "cotenant-export-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tree, err := repo.AddWorktree(ctx, dir, commit, true)
	if err != nil {
		return err
	}
	return errors.Join(use(tree), repo.RemoveWorktree(context.WithoutCancel(ctx), dir))
}
