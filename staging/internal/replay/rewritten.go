package replay

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
)

// RefuseRewritten stops a pull that would bring back a pushed commit which was amended or rebased here.
func (r *Replayer) RefuseRewritten(ctx context.Context, branch, fork, head, upstream string) error {
	const onTop = "put your changes on top of the pushed commits: cotenant pull --resolve"
	tips := r.w.Repo.PastTips(ctx, branch)
	if slices.Contains(tips, upstream) {
		if woundBack, _ := r.w.Repo.IsAncestor(ctx, upstream, fork); !woundBack {
			return failure.New(failure.Refused,
				"%s has nothing new: its tip was rewritten here, and pulling would bring it back; nothing was changed",
				r.upstream).
				Fix("to publish the rewrite, list the branch in push.allow_force and run: git push --force-with-lease").
				Fix("or " + onTop)
		}
	}
	original, _, err := r.findAmended(ctx, tips, fork, head, upstream)
	if original == "" {
		return err
	}
	return failure.New(failure.Refused,
		"the pushed commit %s was rewritten here, and %s has built on it since; nothing was changed",
		text.Short(original), r.upstream).
		Fix(onTop)
}

// findAmended returns the last pushed commit that was amended or squashed here, and the local commits, starting
// with the rewritten one. A rewrite keeps the author and the date, unlike a commit that was made after a reset.
func (r *Replayer) findAmended(
	ctx context.Context, tips []string, fork, head, upstream string,
) (original string, local []git.Commit, err error) {
	pushed, err := r.w.Repo.Log(ctx, "--topo-order", upstream, "^"+head, "--")
	at := slices.IndexFunc(pushed, func(c git.Commit) bool { return slices.Contains(tips, c.ID) })
	if at < 0 {
		return "", nil, err
	}
	original = pushed[at].ID
	if pushed, err = r.w.Repo.Log(ctx, original, "^"+head, "--"); err != nil {
		return "", nil, err
	}
	if !slices.ContainsFunc(pushed, func(c git.Commit) bool { return slices.Contains(c.Parents, fork) }) {
		return "", nil, nil // an earlier pull has only moved it onto newer commits
	}
	ours, err := r.w.Repo.Log(ctx, "--reverse", "--first-parent", fork+".."+head, "--")
	for i := min(len(ours), len(pushed)) - 1; i >= 0; i-- {
		sameAuthorship := func(c git.Commit) bool { return c.Author == ours[i].Author && c.Time.Equal(ours[i].Time) }
		if slices.ContainsFunc(pushed, sameAuthorship) {
			return original, ours[i:], nil
		}
	}
	return "", nil, err
}

// GraftAmended turns an amend of a pushed commit into a commit on top of it, and returns the new fork and head.
// A rebase would find the amended commit already applied, and lose what the amend took out.
func (r *Replayer) GraftAmended(
	ctx context.Context, branch, fork, head, upstream string,
) (newFork, tip string, err error) {
	original, local, err := r.findAmended(ctx, r.w.Repo.PastTips(ctx, branch), fork, head, upstream)
	if original == "" {
		return fork, head, err
	}
	if changes, err := r.w.Repo.Diff(ctx, original, local[0].ID); err != nil {
		return "", "", err
	} else if len(changes) == 0 {
		r.w.Console.Note("%s keeps the message that it was pushed with", text.Short(original))
		local = local[1:]
	} else {
		r.w.Console.Note("the rewrite of %s becomes a commit on top of it, which changes %s",
			text.Short(original), text.Some(r.w.Paths.AllTyped(git.ChangedPaths(changes)), 10))
	}
	tip = original
	for _, commit := range local {
		raw, err := r.w.Repo.ReadToCopy(ctx, r.settings, commit.ID)
		if err != nil {
			return "", "", err
		}
		raw.Parents = append([]string{tip}, raw.Parents[min(1, len(raw.Parents)):]...)
		if tip, err = r.w.Repo.WriteCommit(ctx, *raw, r.sign); err != nil {
			return "", "", err
		}
	}
	return original, tip, nil
}
