package git

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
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

// PastTips returns the commits that a local branch has lately pointed at, but for one that it was reset to and straight back from.
func (r *Repo) PastTips(ctx context.Context, branch string) (tips []string) {
	ids, reasons := r.reflog(ctx, "refs/heads/"+branch, 200)
	for i, id := range ids {
		undone := i > 0 && i+1 < len(ids) && ids[i-1] == ids[i+1] && isReset(reasons[i]) && isReset(reasons[i-1])
		if !undone {
			tips = append(tips, id)
		}
	}
	return tips
}

// reflog returns where a ref has lately been and why, newest first.
func (r *Repo) reflog(ctx context.Context, ref string, limit int) (ids, reasons []string) {
	log, _ := r.Git("log", "--walk-reflogs", "-n", strconv.Itoa(limit), "--format=%H %gs", ref, "--").Line(ctx) // there may be none
	for entry := range strings.Lines(log) {
		id, reason, _ := strings.Cut(strings.TrimSuffix(entry, "\n"), " ")
		ids, reasons = append(ids, id), append(reasons, reason)
	}
	return ids, reasons
}

// isReset also holds for git update-ref, which gives no reason.
func isReset(reason string) bool { return reason == "" || strings.HasPrefix(reason, "reset:") }

// WasOnBranch reports whether a local branch once pointed at commit. If it no
// longer contains it, the branch was rewritten here and the remote has nothing new.
func (r *Repo) WasOnBranch(ctx context.Context, branch, commit string) bool {
	return slices.Contains(r.PastTips(ctx, branch), commit)
}

// MovedByPick reports whether a cherry-pick made HEAD's last move.
func (r *Repo) MovedByPick(ctx context.Context) bool {
	last, _ := r.Git("log", "--walk-reflogs", "-1", "--format=%gs", "HEAD", "--").Line(ctx)
	return strings.HasPrefix(last, "cherry-pick") || strings.HasPrefix(last, "commit (cherry-pick)")
}

// HeadsAt returns where HEAD may have stood at a time, newest first. The reflog counts whole seconds, so there can be several.
func (r *Repo) HeadsAt(ctx context.Context, at time.Time) []string {
	moves, _ := r.Git("log", "--walk-reflogs", "-n", "5000", "--date=unix", "--format=%H %gd", "HEAD", "--").Line(ctx)
	var heads []string
	for move := range strings.Lines(moves) {
		var id string
		var second int64
		if _, err := fmt.Sscanf(move, "%s HEAD@{%d}", &id, &second); err == nil && second <= at.Unix() {
			heads = append(heads, id)
			if second < at.Unix() {
				break
			}
		}
	}
	return heads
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

// Head returns HEAD's commit, or "" on an unborn branch. A loose ref is read without a git process.
func (r *Repo) Head(ctx context.Context) (string, error) {
	if r.Outside {
		return "", nil
	}
	if branch, known := r.BranchOnDisk(); known && branch != "" {
		content, _ := os.ReadFile(filepath.Join(r.CommonDir, "refs", "heads", filepath.FromSlash(branch)))
		id := strings.TrimSuffix(string(content), "\n")
		if _, err := hex.DecodeString(id); err == nil && (len(id) == 40 || len(id) == 64) {
			return id, nil
		}
	}
	return r.Resolve(ctx, "HEAD")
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
	listed, err := r.Git("for-each-ref", "--format=%(objectname) %(refname) %(worktreepath)%(symref)", "refs/heads").Line(ctx)
	byTip := map[string][]string{}
	for line := range strings.Lines(listed) {
		if fields := strings.Fields(line); len(fields) == 2 {
			byTip[fields[0]] = append(byTip[fields[0]], fields[1])
		}
	}
	return byTip, err
}

// Resets lists HEAD's recent moves that may have left the index behind, newest first. It leaves out a return to where HEAD has been.
func (r *Repo) Resets(ctx context.Context) (moves []Rewrite) {
	ids, reasons := r.reflog(ctx, "HEAD", 50)
	for i := 0; i+1 < len(ids) && len(moves) < 3 && !strings.HasPrefix(reasons[i], "checkout:"); i++ {
		if isReset(reasons[i]) && !slices.Contains(ids[i+1:], ids[i]) {
			moves = append(moves, Rewrite{Old: ids[i+1], New: ids[i]})
		}
	}
	return moves
}
