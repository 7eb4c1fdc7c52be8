package git

import "context"

// AddWorktree checks a commit out, detached, in dir. It is as sparse as this working tree unless whole is set.
func (r *Repo) AddWorktree(ctx context.Context, dir, commit string, whole bool) (*Repo, error) {
	args := []string{"worktree", "add", "--force", "--detach", dir, commit}
	if whole {
		args = append([]string{"-c", "core.sparseCheckout=false"}, args...)
	}
	if err := r.Git(args...).Run(ctx); err != nil {
		return nil, err
	}
	return Find(ctx, dir)
}

// RemoveWorktree deletes a worktree, whatever it holds.
func (r *Repo) RemoveWorktree(ctx context.Context, dir string) error {
	return r.Git("worktree", "remove", "--force", "--force", dir).Run(ctx)
}
