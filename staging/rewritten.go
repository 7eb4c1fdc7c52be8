package staging

import (
	"context"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/text"
)

// refuseRewritten stops a pull that would bring back a pushed commit which was amended or rebased here.
func (s *syncer) refuseRewritten(ctx context.Context, fork, head, upstream string) error {
	const onTop = "put your changes on top of the pushed commits: cotenant pull --resolve"
	if s.Repo.WasOnBranch(ctx, s.branch, upstream) {
		if woundBack, _ := s.Repo.IsAncestor(ctx, upstream, fork); !woundBack {
			return failure.New(failure.Refused, "%s has nothing new: its tip was rewritten here, and pulling would bring it back; nothing was changed", s.upstream()).
				Fix("to publish the rewrite, list the branch in push.allow_force and run: git push --force-with-lease").Fix("or " + onTop)
		}
	}
	original, _, err := s.findAmended(ctx, fork, head, upstream)
	if original == "" {
		return err
	}
	return failure.New(failure.Refused, "the pushed commit %s was rewritten here, and %s has built on it since; nothing was changed", text.Short(original), s.upstream()).Fix(onTop)
}

// findAmended returns the last pushed commit that was amended here, and the local commits from its amended copy on.
// An amend keeps the author and the date.
func (s *syncer) findAmended(ctx context.Context, fork, head, upstream string) (original string, local []git.Commit, err error) {
	ours, err := s.Repo.Log(ctx, "--reverse", "--first-parent", fork+".."+head, "--")
	if err != nil {
		return "", nil, err
	}
	pushed, err := s.Repo.Log(ctx, "--reverse", "--first-parent", fork+".."+upstream, "--")
	for i := range min(len(ours), len(pushed)) {
		if ours[i].Author != pushed[i].Author || !ours[i].Time.Equal(pushed[i].Time) || !s.Repo.WasOnBranch(ctx, s.branch, pushed[i].ID) {
			break
		}
		original, local = pushed[i].ID, ours[i:]
	}
	return original, local, err
}

// graftAmended turns an amend of a pushed commit into a commit on top of it, and returns the new fork and head.
// A rebase would find the amended commit already applied, and lose what the amend took out.
func (s *syncer) graftAmended(ctx context.Context, fork, head, upstream string) (newFork, tip string, err error) {
	original, local, err := s.findAmended(ctx, fork, head, upstream)
	if original == "" {
		return fork, head, err
	}
	if changes, err := s.Repo.Diff(ctx, original, local[0].ID); err != nil {
		return "", "", err
	} else if len(changes) == 0 {
		s.Note("%s keeps the message that it was pushed with", text.Short(original))
		local = local[1:]
	}
	tip = original
	for _, commit := range local {
		raw, err := s.Repo.ReadCommit(ctx, commit.ID)
		if err != nil {
			return "", "", err
		}
		raw.Parents = []string{tip}
		if tip, err = s.Repo.WriteCommit(ctx, *raw, s.hooks.Settings.Bool("commit.gpgsign")); err != nil {
			return "", "", err
		}
	}
	return original, tip, nil
}
