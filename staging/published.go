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
)

// This file keeps the branches that writers have taken in step with their remotes.

// forBranch returns a syncer for a branch that is not checked out.
// It goes by its own name, to the remote that git would push it to.
func (s *syncer) forBranch(ctx context.Context, name string) (*syncer, error) {
	own := &syncer{w: s.w, hooks: s.hooks, branch: name, taken: true, merge: "refs/heads/" + name}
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
	for _, branch := range s.w.Journal.Branches() {
		own, err := s.forBranch(ctx, branch.Name)
		if err != nil { // it has no remote
			continue
		}
		tip, _ := s.w.Repo.Resolve(ctx, own.tracking())
		if tip = cmp.Or(tip, branch.Pushed); tip != "" { // a fetch may have pruned it
			published[branch.Name] = branches.Published{Tip: tip}
			byRemote[own.remote] = append(byRemote[own.remote], own)
		}
	}
	for remote, all := range byRemote {
		var refs []string
		for _, own := range all {
			refs = append(refs, own.merge)
		}
		tips, err := s.w.Repo.RemoteTips(ctx, remote, refs...)
		if err != nil { // one writer's fork must not hold up everybody's pull
			s.w.Console.Warn("cannot ask %s about the branches that were pushed there, so this goes by the last fetch",
				remote)
			continue
		}
		for _, own := range all {
			known := published[own.branch]
			if known.Gone = tips[own.merge] == ""; !known.Gone && tips[own.merge] != known.Tip {
				if known.Tip, err = own.fetch(ctx); err != nil {
					return nil, err
				}
			}
			published[own.branch] = known
		}
	}
	s.published = published
	return published, nil
}

// catchUp returns the move that gives the caller's branch what others have pushed to it, which may be none.
func (s *syncer) catchUp(ctx context.Context, branch journal.Branch, upstream string) (landing.Move, error) {
	published, err := s.fetchPublished(ctx)
	remote := published[branch.Name]
	if err != nil || remote.Tip == "" || remote.Gone {
		return landing.Move{}, err
	}
	if merged, err := branches.IsMerged(ctx, s.w, branch, upstream); merged || err != nil {
		return landing.Move{}, err
	}
	own, err := s.forBranch(ctx, branch.Name)
	if err != nil {
		return landing.Move{}, err
	}
	return own.ontoRemote(ctx, remote.Tip)
}

// ontoRemote is for a taken branch's syncer.
// It returns the move that puts the branch's own commits on top of the remote's, which may be none.
func (s *syncer) ontoRemote(ctx context.Context, remote string) (move landing.Move, err error) {
	tip, worktree, err := s.w.Repo.FindBranch(ctx, s.branch)
	if tip == "" || worktree != "" || !s.hasNews(ctx, tip, remote) {
		return move, err
	}
	move = landing.Move{Branch: s.branch, Old: tip, Reflog: git.Reflog("cotenant pull", s.upstream())}
	move.New, _, err = s.rebase(ctx, tip, remote)
	return move, err
}

// hasNews reports whether the remote's tip is one that the branch has never had.
func (s *syncer) hasNews(ctx context.Context, tip, remote string) bool {
	has, _ := s.w.Repo.IsAncestor(ctx, remote, tip) // whatever uses them next reports a failure
	return !has && !s.w.Repo.WasOnBranch(ctx, s.branch, remote)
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
			_, err = s.moveOwn(ctx, move, s.knownUpstream(ctx))
			tip = move.New
		}
		if holds, _ := s.w.Repo.IsAncestor(ctx, remote, tip); !holds && err == nil {
			err = failure.New(failure.Refused,
				"%s was rewritten here after it was pushed, and cotenant push never forces; nothing was pushed",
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
	pushed.PullRequest = branches.OpenPullRequest(branch)
	return pushed, nil
}
