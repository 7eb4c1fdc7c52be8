package staging

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/staging/internal/checkout"
)

// pushMine pushes only the caller's commits of the checked-out branch, and then pulls if nothing is in the way.
func (s *syncer) pushMine(ctx context.Context, carry bool) (*Pushed, error) {
	if s.gitChoosesRefs() || s.followed != "" || s.setting("merge") == "" {
		return nil, failure.New(failure.Refused,
			"--mine needs %s to be pushed by itself, to an upstream that it has already; nothing was pushed", s.branch).
			Fix("push everybody's commits: cotenant push").
			Fix("or move yours to a branch of their own: cotenant branch NAME && cotenant push")
	}
	pushed, err := s.pushUntilWon(ctx, false, func(upstream string) (string, error) {
		if upstream == "" {
			return "", s.errNotOnRemote()
		}
		return s.ownOnTopOf(ctx, upstream)
	})
	if err != nil {
		return nil, err
	}
	lock, err := s.holdRemote(ctx)
	if err == nil {
		defer lock.Release()
		_, err = s.integrate(ctx, s.knownUpstream(ctx), carry)
	}
	if err != nil {
		s.w.Console.Note("this tree stays behind %s; to see why: cotenant pull", s.upstream())
	}
	return pushed, nil
}

// ownOnTopOf returns the caller's local commits on top of the upstream.
// It first puts them before the other local commits. One PushedCopy then keeps the next pull from making them again.
func (s *syncer) ownOnTopOf(ctx context.Context, upstream string) (string, error) {
	var head, fork, own, next string
	_, err := s.changeBranches(ctx, func(request *checkout.Request) (err error) {
		head = request.Move.Old
		if fork, err = s.replayer().ForkPoint(ctx, s.branch, head, upstream); err != nil {
			return err
		}
		if fork, err = s.replayer().PastSquash(ctx, fork, head, upstream); err != nil {
			return err
		}
		own, next, err = s.ownFirst(ctx, branches.Target{Name: s.branch, Tip: head, Fork: fork})
		request.Move.New, request.Move.Reflog, request.Carry = next, "cotenant push --mine: reordered", true
		return err
	})
	if err != nil {
		return "", err
	}
	s.followCopies(ctx, head, next, head)
	if own == fork {
		return upstream, nil
	}
	tip, _, err := s.rebase(ctx, own, upstream)
	if err != nil || tip == own {
		return tip, err
	}
	s.followRewrite(ctx, own, tip, upstream)
	return tip, s.w.Journal.AddPushedCopy(journal.PushedCopy{Local: own, Copy: tip})
}

// ownFirst makes a target's commits again, the caller's first. It returns the last of those, and the last of all.
func (s *syncer) ownFirst(ctx context.Context, target branches.Target) (own, all string, err error) {
	commits, err := target.Commits(ctx, s.w)
	if err != nil {
		return "", "", err
	}
	var mine, others []git.Commit
	for _, commit := range commits {
		if commit.Own {
			mine = append(mine, commit.Commit)
		} else {
			others = append(others, commit.Commit)
		}
	}
	first, err := s.rearranger().Chain(ctx, mine, target.Fork)
	rest := first
	if err == nil && first.Stuck == nil {
		rest, err = s.rearranger().Chain(ctx, others, first.Tip)
	}
	if err != nil || rest.Stuck == nil {
		return first.Tip, rest.Tip, err
	}
	under, _ := s.w.Repo.Log(ctx, slices.Concat([]string{target.Fork + ".." + target.Tip, "--"}, rest.Files)...)
	under = slices.DeleteFunc(under, func(commit git.Commit) bool { return !slices.Contains(git.IDs(others), commit.ID) })
	if len(under) == 0 { // as where a file has been renamed
		under = others
	}
	return "", "", refuseAsStanding(under).About(rest.Files...)
}

// refuseUnpushedFooting refuses to push a stacked branch alone while the remote lacks commits that it stands on.
func (s *syncer) refuseUnpushedFooting(ctx context.Context, branch journal.Branch) error {
	if !branch.Stacked {
		return nil
	}
	under, err := s.w.Repo.Log(ctx, "-n", "20", branch.Fork, "--not", "--remotes", "--")
	if err != nil || len(under) == 0 {
		return err
	}
	return refuseAsStanding(under)
}

func refuseAsStanding(under []git.Commit) *failure.Error {
	return failure.New(failure.Conflict, "your commits stand on another writer's: %s; nothing was pushed", describeCommits(under)).
		Fix("push theirs too: cotenant push").Fix("or wait until theirs have been pushed")
}
