package staging

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
)

// This file holds what git pull --rebase asks before it makes commits again, and what it does afterwards.

// rebase returns the commit that has head's own commits on top of upstream, and how many those are. head may be "".
func (s *syncer) rebase(ctx context.Context, head, upstream string) (tip string, replayed int, err error) {
	if head == "" {
		return upstream, 0, s.checkSignature(ctx, upstream)
	}
	fork, err := s.replayer().ForkPoint(ctx, s.branch, head, upstream)
	if err != nil || fork == upstream {
		return head, 0, err
	}
	err = s.checkSignature(ctx, upstream)
	if err == nil && fork != head {
		err = s.replayer().RefuseRewritten(ctx, s.branch, fork, head, upstream)
	}
	if err == nil && fork != head {
		err = s.mayRebase(ctx, fork, head, upstream)
	}
	if err != nil {
		return "", 0, err
	}
	return s.replayer().Replay(ctx, fork, head, upstream)
}

// checkSignature holds an incoming commit to merge.verifySignatures.
func (s *syncer) checkSignature(ctx context.Context, commit string) error {
	setting, verifies := "merge.verifySignatures", s.hooks.Settings.Bool("merge.verifysignatures")
	for option := range strings.FieldsSeq(s.setting("mergeoptions")) {
		if strings.HasSuffix(option, "-verify-signatures") {
			setting, verifies = "branch."+s.branch+".mergeOptions", option == "--verify-signatures"
		}
	}
	if !verifies || s.w.Repo.HasTrustedSignature(ctx, s.hooks.Settings, commit) {
		return nil
	}
	return failure.New(failure.Refused,
		"the incoming commit %s has no trusted signature, which %s asks for; nothing was changed",
		text.Short(commit), setting).
		Fix("see what git makes of it: git verify-commit %s", text.Short(commit))
}

// mayRebase refuses a rebase that would not be git's, and asks the pre-rebase hook.
func (s *syncer) mayRebase(ctx context.Context, fork, head, upstream string) error {
	strategy, _, _ := strings.Cut(s.hooks.Settings.Get("pull.twohead"), " ")
	if !slices.Contains([]string{"", "ort", "recursive"}, strategy) {
		return failure.New(failure.Refused,
			"pull.twohead asks for the merge strategy %q, which only git rebase has; nothing was changed", strategy).
			Fix("rebase in a scratch worktree: cotenant pull --resolve")
	}
	if err := s.refuseRewritingFollowed(ctx, head, upstream); err != nil {
		return err
	}
	return s.askPreRebase(ctx, fork, upstream)
}

// refuseRewritingFollowed keeps a push to a fork from making the real upstream's commits again on top of the fork's.
func (s *syncer) refuseRewritingFollowed(ctx context.Context, head, upstream string) error {
	if s.followed == "" {
		return nil
	}
	shared, _ := s.w.Repo.MergeBase(ctx, s.followed, head) // it may never have been fetched
	if has, _ := s.w.Repo.IsAncestor(ctx, shared, upstream); shared == "" || has {
		return nil
	}
	return failure.New(failure.Refused,
		"%s, where %s is pushed to, has other commits, and to follow them would rewrite those of %s; "+
			"nothing was pushed",
		s.upstream(), s.branch, git.ShortName(s.followed)).
		Fix("push under another name: git push %s", text.Quote(s.remote, "HEAD:refs/heads/NAME")).
		Fix("or take them in, and push again: git merge %s", text.Quote(git.ShortName(s.tracking())))
}

func (s *syncer) askPreRebase(ctx context.Context, fork, upstream string) error {
	if !s.hooks.Has(hookrun.PreRebase) {
		return nil
	}
	call := hookrun.Call{Event: hookrun.PreRebase, Args: []string{upstream}}
	if kept, _ := s.w.Repo.IsAncestor(ctx, fork, upstream); !kept { // the upstream was rewritten
		call.Args = []string{fork}
	}
	if s.taken {
		call.Args = append(call.Args, s.branch)
	}
	if err := s.hooks.Run(ctx, call); err != nil {
		return failure.From(err).WithOutcome("nothing was changed")
	}
	return nil
}

// afterPull sets ORIG_HEAD, and defers the hooks that follow a pull until the remote's lock is released.
func (s *syncer) afterPull(ctx context.Context, pulled *Pulled, upstream string) {
	s.w.SawBranch(s.branch)
	kept := true
	if pulled.Old != "" {
		s.warnOf(s.w.Repo.SetOrigHead(ctx, pulled.Old))
		kept, _ = s.w.Repo.IsAncestor(ctx, pulled.Old, pulled.New)
	}
	if !kept {
		s.hooks.Defer(hookrun.Call{Event: hookrun.PostCheckout, Args: []string{pulled.Old, upstream, "1"}})
		s.afterRebase(ctx, pulled.Old, pulled.New, upstream)
	}
	// Where git pull merges, a repository relies on post-merge alone, as for installing dependencies.
	own := "branch." + s.branch + ".rebase"
	rebasesByDefault := s.hooks.Settings.Bool("pull.rebase") && !s.hooks.Settings.IsOff(own)
	rebases := s.hooks.Settings.Bool(own) || rebasesByDefault
	if kept || !rebases {
		s.hooks.Defer(hookrun.Call{Event: hookrun.PostMerge, Args: []string{"0"}})
	}
}

// afterRebase takes along what belongs to the commits that were made again, and tells the post-rewrite hook.
func (s *syncer) afterRebase(ctx context.Context, old, next, upstream string) {
	rewrites := s.followRewrite(ctx, old, next, upstream)
	if len(rewrites) == 0 {
		return
	}
	s.hooks.Defer(hookrun.Call{Event: hookrun.PostRewrite, Args: []string{"rebase"}, Input: git.ListRewrites(rewrites)})
	if !s.hooks.Settings.Bool("rebase.updaterefs") {
		return
	}
	idle, err := s.w.Repo.IdleBranches(ctx)
	s.warnOf(err)
	for _, rewrite := range rewrites {
		for _, ref := range idle[rewrite.Old] {
			isThis := func(taken journal.Branch) bool { return taken.Ref() == ref }
			if !slices.ContainsFunc(s.w.Journal.Branches(), isThis) {
				s.warnOf(s.w.Repo.MoveRef(ctx, ref, rewrite.Old, rewrite.New, "rewritten during rebase"))
			}
		}
	}
}

// followRewrite gives the commits that were made again their notes, and names those that were dropped.
func (s *syncer) followRewrite(ctx context.Context, old, next, upstream string) []git.Rewrite {
	outcome := s.followCopies(ctx, old, next, cmp.Or(upstream, old))
	s.warnOf(outcome.TellOfLosses(ctx, s.w))
	return outcome.Rewrites
}

func (s *syncer) warnOf(err error) {
	if err != nil {
		s.w.Console.Warn("%v", err)
	}
}
