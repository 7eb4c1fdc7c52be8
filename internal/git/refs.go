package git

import (
	"context"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
)

// Resolve returns the commit that a name stands for, or "" if there is none.
func (r *Repo) Resolve(ctx context.Context, name string) (string, error) {
	id, err := r.Git("rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}").Line(ctx)
	if Exited(err, 1) {
		return "", nil
	}
	return id, err
}

// Branch returns the current branch's short name, or "" when HEAD is detached.
func (r *Repo) Branch(ctx context.Context) (string, error) {
	if branch, known := r.BranchOnDisk(); known {
		return branch, nil
	}
	ref, err := r.Git("symbolic-ref", "--quiet", "HEAD").Line(ctx)
	if Exited(err, 1) {
		return "", nil
	}
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// WasOnBranch reports whether a local branch once pointed at commit. If it no
// longer contains it, the branch was rewritten here and the remote has nothing new.
func (r *Repo) WasOnBranch(ctx context.Context, branch, commit string) bool {
	ids, err := r.Git("rev-list", "--walk-reflogs", "-n", "200", "refs/heads/"+branch, "--").Line(ctx)
	return err == nil && commit != "" && strings.Contains(ids, commit)
}

// BranchOnDisk is Branch without a git process, where the ref format allows it.
func (r *Repo) BranchOnDisk() (branch string, known bool) {
	head, err := os.ReadFile(filepath.Join(r.Dir, "HEAD"))
	branch, attached := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	if !attached {
		return "", err == nil
	}
	return branch, branch != ".invalid" // reftable's placeholder
}

// Head returns HEAD's commit, or "" on an unborn branch. A loose ref is read without a git process.
func (r *Repo) Head(ctx context.Context) (string, error) {
	if branch, known := r.BranchOnDisk(); known && branch != "" {
		content, _ := os.ReadFile(filepath.Join(r.CommonDir, "refs", "heads", filepath.FromSlash(branch)))
		id := strings.TrimSuffix(string(content), "\n")
		if _, err := hex.DecodeString(id); err == nil && (len(id) == 40 || len(id) == 64) {
			return id, nil
		}
	}
	return r.Resolve(ctx, "HEAD")
}
