package staging

import (
	"cmp"
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/staging/internal/checkout"
	"github.com/cotenant/cotenant/staging/internal/scratch"
)

// ResolveBranch is Resolve for a conflict that TakeBranch has met, or with the name "" one that UpdateBranch has.
// Continue then finishes that command.
func ResolveBranch(ctx context.Context, caller Caller, name string, options BranchOptions) (string, error) {
	return resolve(ctx, caller, name, func(s *syncer) (tree *scratch.Worktree, err error) {
		own, has := s.w.Journal.BranchOf(s.w.Writer)
		switch {
		case name != "" && name != own.Name:
			return s.resolveUntaken(ctx, name)
		case !has:
			return nil, errNoBranch()
		}
		if tree, err = s.resolveOwn(ctx, own, options.From); tree == nil && err == nil {
			err = failure.New(failure.General, "%s has no conflict to settle; nothing was changed", own.Name).
				Fix("bring it up to date: cotenant branch --update")
		}
		return tree, err
	})
}

// resolveOwn begins to settle the caller's branch's conflict: with from, with what others pushed to it, or else with its
// base. It returns nil if there is none.
func (s *syncer) resolveOwn(ctx context.Context, branch journal.Branch, from string) (*scratch.Worktree, error) {
	if err := branches.Check(ctx, s.w, branch); err != nil {
		return nil, err
	}
	published, err := s.fetchPublished(ctx)
	if err != nil {
		return nil, err
	}
	if own, err := s.forBranch(ctx, branch.Name); err == nil && from == "" {
		remote := published[branch.Name]
		if remote.Tip != "" && !remote.Gone && own.hasNews(ctx, branch.Tip, remote.Tip) {
			return own.resolvePushed(ctx, branch, remote.Tip)
		}
	}
	upstream, err := s.fetchBase(ctx, branch)
	if err != nil {
		return nil, err
	}
	u, err := s.planUpdate(ctx, branch, from, upstream)
	if err != nil {
		return nil, err
	}
	if _, conflicts, err := s.nextTip(ctx, u); len(conflicts) == 0 && !failure.Is(err, failure.Conflict) {
		return nil, err
	}
	return s.beginUpdate(ctx, u, s.w.Journal.Branches())
}

// resolvePushed is for a taken branch's syncer. It begins to settle a conflict with what others pushed to the branch.
func (s *syncer) resolvePushed(ctx context.Context, branch journal.Branch, remote string) (*scratch.Worktree, error) {
	if len(branch.Replaced) == 0 {
		return s.beginResolution(ctx, branch.Tip, remote)
	}
	fork := s.lastReplaced(ctx, branch, remote)
	branch.Replaced = append(branch.Replaced, remote)
	return scratch.Rebase(ctx, s.w, s.resolutionOf(branch, branch.Tip, &branch), fork, remote)
}

func (s *syncer) resolutionOf(branch journal.Branch, theirs string, becomes *journal.Branch) journal.Resolution {
	return journal.Resolution{
		Branch: branch.Name, Head: branch.Tip, Upstream: theirs, Writer: s.w.Writer, Aside: true, Becomes: becomes,
	}
}

// beginUpdate makes an update in the scratch worktree. onDisk are the branches that are on disk once it is done.
func (s *syncer) beginUpdate(ctx context.Context, u update, onDisk journal.BranchList) (*scratch.Worktree, error) {
	var becomes *journal.Branch
	if result := u.result(onDisk); u.branch.Stacked || !u.branch.OnDisk() {
		becomes = &result
	}
	if u.replays {
		return scratch.Rebase(ctx, s.w, s.resolutionOf(u.branch, u.theirs, becomes), u.branch.Fork, u.branch.Tip)
	}
	theirs, err := branches.SideFor(ctx, s.w, u.branch, u.theirs)
	if err != nil {
		return nil, err
	}
	return scratch.Merge(ctx, s.w, s.resolutionOf(u.branch, theirs, becomes), u.branch.Tip, s.mergeMessage(u.label, u.branch.Name))
}

// resolveUntaken begins to bring a branch that is off the disk up to date with what it is to stand on there.
func (s *syncer) resolveUntaken(ctx context.Context, name string) (_ *scratch.Worktree, err error) {
	if had, onDisk := s.w.Journal.Branches().Named(name); onDisk {
		return nil, failure.New(failure.Refused, "%s is on disk already; nothing was changed", had.Name).
			Fix("take it, and bring it up to date: cotenant branch %s && cotenant branch --update", text.Quote(name))
	}
	t, request := &taking{syncer: s, name: name}, checkout.Request{}
	if request.Move.Old, err = s.w.Repo.Head(ctx); err != nil {
		return nil, err
	}
	if t.remoteTip, err = s.findOnRemote(ctx, name); err != nil {
		return nil, err
	}
	branch, _, err := t.describe(ctx, &request)
	if err != nil {
		return nil, err
	}
	branch.Place = journal.Away
	onDisk := s.w.Journal.AllBranches().With(request.After...).OnDisk()
	u := update{branch: branch, label: git.ShortName(branch.Base), onBase: true}
	lower, stands := onDisk.Under(branch)
	if u.theirs = lower.Tip; !stands {
		u.theirs, _ = s.w.Repo.Resolve(ctx, branch.Base) // if that is gone, HEAD is what counts
	}
	if !stands && u.theirs != "" { // the tree may be behind the base
		if u.theirs, err = s.w.Repo.MergeBase(ctx, u.theirs, request.Move.Old); err != nil {
			return nil, err
		}
	}
	if u.theirs == "" || !s.conflictsWith(ctx, branch, u.theirs) { // then it is with a commit that has not been pushed
		u.theirs, u.label, u.onBase = request.Move.Old, s.branch, !stands
	}
	if u.onBase && branch.Stacked {
		if u.replays, err = s.isLinear(ctx, branch); err != nil {
			return nil, err
		}
	}
	return s.beginUpdate(ctx, u, onDisk)
}

// conflictsWith reports whether a branch's changes do not fit on a commit, or create a file that it has too.
func (s *syncer) conflictsWith(ctx context.Context, branch journal.Branch, commit string) bool {
	conflicts, _ := branches.Conflicts(ctx, s.w, journal.BranchList{branch}, commit)
	there, _ := s.w.Repo.BlobsAt(ctx, commit, git.ChangedPaths(branch.Changes))
	return len(conflicts) > 0 || slices.ContainsFunc(branch.Changes, func(change git.Change) bool {
		blob := there[change.Path]
		return !change.Old.Exists() && blob.Exists() && blob != change.New && !s.w.Config.OnlyGrows(change.Path)
	})
}

// continueOwn moves the caller's branch to what was settled, with any commits made to it meanwhile on top.
// If the branch is one that could not be taken, it takes it.
func (s *syncer) continueOwn(ctx context.Context, begun journal.Resolution, settled string) (*Pulled, error) {
	done := &Pulled{Branch: s.branch, Upstream: s.upstream(), Paths: []string{}, Moved: begun.Branch}
	branch, has := s.w.Journal.BranchOf(s.w.Writer)
	if isOwn := has && branch.Name == begun.Branch; !isOwn && begun.Becomes != nil && !begun.Becomes.OnDisk() {
		return done, s.continueTaking(ctx, begun, settled, done)
	} else if !isOwn {
		return nil, failure.New(failure.Refused,
			"the conflict being settled is that of %s, which is not your branch; nothing was changed", begun.Branch).
			Fix("leave it to %s, or if that writer has gone: cotenant branch %s",
				writer.Label(begun.Writer), text.Quote(begun.Branch))
	}
	if landed, _ := s.w.Repo.IsAncestor(ctx, settled, branch.Ref()); landed && settled != begun.Head {
		return done, nil // an interrupted --continue got this far
	}
	if err := branches.Check(ctx, s.w, branch); err != nil {
		return nil, err
	}
	if grew, _ := s.w.Repo.IsAncestor(ctx, begun.Head, branch.Tip); !grew {
		return nil, errRewrittenMeanwhile()
	}
	tip, _, err := s.replayer().Replay(ctx, begun.Head, branch.Tip, settled)
	if err != nil {
		return nil, err
	}
	move := branchMove{landing.Move{Branch: branch.Name, Old: branch.Tip, New: tip, Reflog: "cotenant pull --continue"}, begun.Becomes}
	if move.becomes != nil {
		move.becomes.Tip, move.becomes.Pushed = branch.Tip, branch.Pushed
		// The branch may have been taken up, or taken over, since the resolution began.
		move.becomes.Writer, move.becomes.Place, move.becomes.Parked = branch.Writer, branch.Place, branch.Parked
		move.becomes.Replaced = append(move.becomes.Replaced, branch.Tip)
	}
	return s.moveBranch(ctx, move, s.knownUpstream(ctx))
}

func (s *syncer) continueTaking(ctx context.Context, begun journal.Resolution, settled string, done *Pulled) (err error) {
	if local, _, err := s.w.Repo.FindBranch(ctx, begun.Branch); err != nil || local != "" && local != begun.Head {
		return cmp.Or(err, errRewrittenMeanwhile())
	}
	begun.Becomes.Tip = settled
	done.Paths, err = (&taking{syncer: s, name: begun.Branch, settled: begun.Becomes}).land(ctx)
	if err == nil {
		s.followCopies(ctx, begun.Head, settled, begun.Upstream)
	}
	return err
}
