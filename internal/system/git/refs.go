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

// BranchOnDisk is Branch without a git process, where the ref format allows it.
func (r *Repo) BranchOnDisk() (branch string, known bool) {
	if r.Outside {
		return "", false
	}
	head, err := os.ReadFile(filepath.Join(r.Dir, "HEAD"))
	branch, attached := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	if !attached {
		return "", err == nil
	}
	return branch, branch != ".invalid" // reftable's placeholder
}

// Head returns HEAD's commit, or "" on an unborn branch. A loose ref or a detached HEAD is read without a git process.
func (r *Repo) Head(ctx context.Context) (string, error) {
	if r.Outside {
		return "", nil
	}
	if id, known := r.headOnDisk(); known {
		return id, nil
	}
	return r.Resolve(ctx, "HEAD")
}

func (r *Repo) headOnDisk() (id string, known bool) {
	branch, known := r.BranchOnDisk()
	if !known {
		return "", false
	}
	file := filepath.Join(r.Dir, "HEAD")
	if branch != "" {
		file = filepath.Join(r.CommonDir, "refs", "heads", filepath.FromSlash(branch))
	}
	content, _ := os.ReadFile(file)
	id = strings.TrimSuffix(string(content), "\n")
	_, err := hex.DecodeString(id)
	return id, err == nil && (len(id) == 40 || len(id) == 64)
}

// SetOrigHead records where HEAD stood before a move, as git's own commands do.
func (r *Repo) SetOrigHead(ctx context.Context, commit string) error {
	return r.Git("update-ref", "ORIG_HEAD", commit).Run(ctx)
}

// MoveRef moves a ref if it still stands at old.
func (r *Repo) MoveRef(ctx context.Context, ref, old, next, reflog string) error {
	return r.Git("update-ref", "-m", reflog, ref, next, old).Run(ctx)
}

// IdleBranches returns, by tip, the full names of the local branches that no working tree has checked out.
func (r *Repo) IdleBranches(ctx context.Context) (map[string][]string, error) {
	listed, err := r.Git("for-each-ref", "--format=%(objectname) %(refname) %(worktreepath)%(symref)", "refs/heads").
		Line(ctx)
	byTip := map[string][]string{}
	for line := range strings.Lines(listed) {
		if fields := strings.Fields(line); len(fields) == 2 {
			byTip[fields[0]] = append(byTip[fields[0]], fields[1])
		}
	}
	return byTip, err
}
