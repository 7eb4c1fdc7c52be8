package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// MergeBase returns the best ancestor that a commit has in common with any of some others, or "" if there is none.
func (r *Repo) MergeBase(ctx context.Context, commit string, others ...string) (string, error) {
	base, err := r.Git(append([]string{"merge-base", commit}, others...)...).Line(ctx)
	if Exited(err, 1) {
		return "", nil
	}
	return base, err
}

// ForkPoint returns the last commit of head that ref once contained, going by the reflog, or "".
func (r *Repo) ForkPoint(ctx context.Context, ref, head string) string {
	fork, _ := r.Git("merge-base", "--fork-point", ref, head).Line(ctx) // there may be no log
	return fork
}

// SamePatchIn returns the commits of head whose patch is also that of a commit which only other has.
func (r *Repo) SamePatchIn(ctx context.Context, other, head string) ([]string, error) {
	marked, err := r.Git("rev-list", "--cherry-mark", "--right-only", other+"..."+head, "--").Line(ctx)
	var same []string
	for line := range strings.FieldsSeq(marked) {
		if id, found := strings.CutPrefix(line, "="); found {
			same = append(same, id)
		}
	}
	return same, err
}

// MergeOnto merges a commit's change into a tree, away from the index and the disk.
func (r *Repo) MergeOnto(
	ctx context.Context, commit Commit, tree string,
) (merged string, conflicted []string, clean bool, err error) {
	// git 2.39 cannot be told the merge base, so graft the tree on the commit's parent.
	graft, err := r.WriteCommit(ctx, RawCommit{Tree: tree, Parents: commit.Parents, Message: "graft\n"}, false)
	if err != nil {
		return "", nil, false, err
	}
	return r.MergeCommits(ctx, graft, commit.ID)
}

// MergeCommits merges other into current, away from the index and the disk, and returns the tree.
// The order matters to a merge driver, which takes current for the side that is checked out.
func (r *Repo) MergeCommits(
	ctx context.Context, current, other string,
) (merged string, conflicted []string, clean bool, err error) {
	call := r.Git("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", current, other)
	fields, err := call.Fields(ctx)
	failed := err != nil && !Exited(err, 1)
	if failed || len(fields) == 0 {
		return "", nil, false, cmp.Or(err, error(&Error{Verb: "merge-tree", Stderr: "it printed nothing"}))
	}
	return fields[0], slices.DeleteFunc(fields[1:], func(path string) bool { return path == "" }), err == nil, nil
}
