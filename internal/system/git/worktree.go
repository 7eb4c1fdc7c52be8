package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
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

// LinkedWorktrees lists the roots that "git worktree add" has made, this one among them. It starts no process.
func (r *Repo) LinkedWorktrees() (roots []string) {
	dir := filepath.Join(r.CommonDir, "worktrees")
	entries, _ := os.ReadDir(dir) // there may be none
	for _, entry := range entries {
		if pointer, err := os.ReadFile(filepath.Join(dir, entry.Name(), "gitdir")); err == nil {
			gitFile := disk.From(filepath.Join(dir, entry.Name()), strings.TrimRight(string(pointer), "\r\n"))
			roots = append(roots, filepath.Dir(gitFile))
		}
	}
	return roots
}

// FindWorktree returns the root of the linked worktree that a name typed in dir stands for, or "".
// As with git, the name is a path or the end of one.
func (r *Repo) FindWorktree(dir, name string) string {
	roots := r.LinkedWorktrees()
	if path, err := disk.Resolve(disk.From(dir, name)); err == nil && slices.Contains(roots, path) {
		return path
	}
	for _, root := range roots {
		if strings.HasSuffix(root, string(filepath.Separator)+filepath.Clean(name)) {
			return root
		}
	}
	return ""
}
