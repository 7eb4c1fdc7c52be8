package git

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// AddWorktree checks a commit out, detached, in dir. It is as sparse as this working tree.
func (r *Repo) AddWorktree(ctx context.Context, dir, commit string) (*Repo, error) {
	if err := r.Git("worktree", "add", "--force", "--detach", dir, commit).Run(ctx); err != nil {
		return nil, err
	}
	return Find(ctx, dir)
}

// RemoveWorktree deletes a worktree, whatever it holds.
func (r *Repo) RemoveWorktree(ctx context.Context, dir string) error {
	return r.Git("worktree", "remove", "--force", "--force", dir).Run(ctx)
}

// OtherWorktrees lists the roots of the repository's other working trees. Without any, it starts no process.
func (r *Repo) OtherWorktrees(ctx context.Context) (roots []string) {
	if r.Outside || !disk.IsDir(filepath.Join(r.CommonDir, "worktrees")) {
		return nil
	}
	fields, _ := r.Git("worktree", "list", "--porcelain", "-z").Fields(ctx) // then none can be shown
	for _, field := range fields {
		if root, found := strings.CutPrefix(field, "worktree "); found && filepath.FromSlash(root) != r.Root {
			roots = append(roots, filepath.FromSlash(root))
		}
	}
	return roots
}
