package staging

import (
	"cmp"
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// This file keeps the branches that writers have taken in step with their remotes.

// forBranch returns a syncer for a branch that is not checked out.
// It goes by its own name, to the remote that git would push it to.
func (s *syncer) forBranch(ctx context.Context, name string) (*syncer, error) {
	own := &syncer{w: s.w, caller: s.caller, hooks: s.hooks, branch: name, taken: true, merge: "refs/heads/" + name}
	followed := slices.DeleteFunc([]string{own.setting("remote"), s.remote}, func(remote string) bool {
		return remote == "."
	})
	own.remote = cmp.Or(followed...)
	return own, own.chooseDestination(ctx)
}

// fetchPublished fetches the taken branches that others have pushed to, and finds which have been deleted.
// It asks each remote once, and only about branches that have been pushed.
func (s *syncer) fetchPublished(ctx context.Context) (map[string]branches.Published, error) {
	if s.published != nil {
		return s.published, nil
	}
	published, byRemote := map[string]branches.Published{}, map[string][]*syncer{}
	recorded := lists.Filter(s.w.Journal.AllBranches(), func(b journal.Branch) bool { return b.Ended == "" })
	survey, err := branches.NewSurvey(ctx, s.w, recorded, "")
	if err != nil {
		return nil, err
	}
	for _, branch := range recorded {
		own, err := s.forBranch(ctx, branch.Name)
		if err != nil { // it has no remote
			continue
		}
		if tip := cmp.Or(survey.Tips[own.tracking()], branch.Pushed); tip != "" { // a fetch may have pruned it
			published[branch.Name] = branches.Published{Tip: tip}
			byRemote[own.remote] = append(byRemote[own.remote], own)
		}
	}
	for _, all := range byRemote {
		if err := s.askRemote(ctx, all, published); err != nil {
			return nil, err
		}
	}
	s.published = published
	return published, nil
}

// askRemote brings what is known of some branches of one remote up to date.
func (s *syncer) askRemote(ctx context.Context, all []*syncer, published map[string]branches.Published) error {
	var refs, refspecs []string
	for _, own := range all {
		refs = append(refs, own.merge)
	}
	tips, err := s.w.Repo.RemoteTips(ctx, all[0].remote, refs...)
	if err != nil { // one writer's fork must not hold up everybody's pull
		s.w.Console.Warn("cannot ask %s about the branches that were pushed there, so this goes by the last fetch",
			all[0].remote)
		return nil //nolint:nilerr // the warning says so
	}
	var moved []*syncer
	for _, own := range all {
		if known := published[own.branch]; tips[own.merge] == "" {
			published[own.branch] = branches.Published{Tip: known.Tip, Gone: true}
		} else if tips[own.merge] != known.Tip {
			moved, refspecs = append(moved, own), append(refspecs, "+"+own.merge+":"+own.tracking())
		}
	}
	if len(moved) == 0 {
		return nil
	}
	if _, err := moved[0].fetch(ctx, refspecs[1:]...); err != nil {
		return err
	}
	fetched, err := s.w.Repo.RefTips(ctx, "refs/remotes", "refs/cotenant")
	for _, own := range moved {
		published[own.branch] = branches.Published{Tip: cmp.Or(fetched[own.tracking()], tips[own.merge])}
	}
	return err
}

// catchUp returns the move that gives a branch on disk what others have pushed to it, which may be none.
func (s *syncer) catchUp(ctx context.Context, branch journal.Branch, upstream string) (branchMove, error) {
	published, err := s.fetchPublished(ctx)
	remote := published[branch.Name]
	if err != nil || remote.Tip == "" || remote.Gone || remote.Tip == branch.Tip {
		return branchMove{}, err
	}
	if merged, err := branches.IsMerged(ctx, s.w, branch, upstream); merged || err != nil {
		return branchMove{}, err
	}
	own, err := s.forBranch(ctx, branch.Name)
	if err != nil {
		return branchMove{}, err
	}
	return own.ontoRemote(ctx, remote.Tip)
}

// catchUpUnder gives the branches under one what others have pushed to them, where no writer is there to do that.
func (s *syncer) catchUpUnder(ctx context.Context, branch journal.Branch, upstream string) {
	for _, lower := range s.unheldUnder(branch) {
		move, err := s.catchUp(ctx, lower, upstream)
		if err == nil && move.New != "" {
			_, err = s.moveBranch(ctx, move, upstream)
		}
		if err != nil {
			s.w.Console.Note("%s, under your branch, could not take in what was pushed to it; to see to that: "+
				"cotenant park && cotenant branch %s && cotenant pull", lower.Name, text.Quote(lower.Name))
		}
	}
}

// ontoRemote is for a taken branch's syncer.
// It returns the move that puts the branch's own commits on top of the remote's, which may be none.
// After an update has made those again, the remote's new ones go on top instead.
func (s *syncer) ontoRemote(ctx context.Context, remote string) (move branchMove, err error) {
	tip, worktree, err := s.w.Repo.FindBranch(ctx, s.branch)
	if tip == "" || worktree != "" || !s.hasNews(ctx, tip, remote) {
		return move, err
	}
	move.Move = landing.Move{Branch: s.branch, Old: tip, Reflog: git.Reflog("cotenant pull", s.upstream())}
	branch, _ := s.w.Journal.Branches().Named(s.branch)
	if len(branch.Replaced) == 0 {
		move.New, _, err = s.rebase(ctx, tip, remote)
		return move, err
	}
	move.New, _, err = s.rearranger().Onto(s.branch).Replay(ctx, s.lastReplaced(ctx, branch, remote), remote, tip)
	branch.Replaced, move.becomes = append(branch.Replaced, remote), &branch
	return move, err
}

// hasNews reports whether the remote's tip is one that the branch has never had.
func (s *syncer) hasNews(ctx context.Context, tip, remote string) bool {
	has, _ := s.w.Repo.IsAncestor(ctx, remote, tip) // whatever uses them next reports a failure
	branch, _ := s.w.Journal.Branches().Named(s.branch)
	return !has && !s.w.Repo.WasOnBranch(ctx, s.branch, remote) && !slices.Contains(branch.Replaced, remote)
}

// pushOwn pushes a branch that the caller has taken, after bringing in what others pushed to it.
func (s *syncer) pushOwn(ctx context.Context, branch journal.Branch) (*Pushed, error) {
	own, err := s.forBranch(ctx, branch.Name)
	if err != nil {
		return nil, err
	}
	if err := own.checkPushSettings(); err != nil {
		return nil, err
	}
	if err := branches.Check(ctx, s.w, branch); err != nil {
		return nil, err
	}
	tip := branch.Tip
	pushed, err := own.pushUntilWon(ctx, own.setting("merge") != own.merge, func(remote string) (string, error) {
		if remote == "" {
			return tip, nil
		}
		move, err := own.ontoRemote(ctx, remote)
		if err == nil && move.New != "" {
			_, err = s.moveBranch(ctx, move, s.knownUpstream(ctx))
			tip = move.New
		}
		holds, _ := s.w.Repo.IsAncestor(ctx, remote, tip)
		if own.lease = ""; !holds && err == nil && s.mayReplace(ctx, branch.Name, remote) {
			own.lease = remote
		} else if !holds && err == nil {
			err = failure.New(failure.Refused,
				"%s was rewritten here after it was pushed, and cotenant push does not force that; nothing was pushed",
				branch.Name).
				Fix("replace your own pushed commits: git push --force-with-lease %s",
					text.Quote(own.remote, branch.Name))
		}
		return tip, err
	})
	if err != nil {
		return nil, err
	}
	s.w.Console.WarnIfUnjournalled(s.w.Journal.NotePushed(branch.Name, tip))
	branch, _ = s.w.Journal.BranchOf(s.w.Writer)
	s.warnOfFooting(ctx, branch)
	pushed.PullRequest = branches.OpenPullRequest(branch)
	return pushed, nil
}
