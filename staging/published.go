package staging

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/branches"
	"github.com/cotenant/cotenant/internal/checkout"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/internal/writer"
)

// This file keeps the branches that writers have taken in step with their remotes.

// forBranch returns a syncer for a branch that is not checked out. It goes by its own name, to the remote that git would push it to.
func (s *syncer) forBranch(ctx context.Context, name string) (*syncer, error) {
	own := &syncer{w: s.w, hooks: s.hooks, branch: name, taken: true, merge: "refs/heads/" + name}
	followed := slices.DeleteFunc([]string{own.setting("remote"), s.remote}, func(remote string) bool { return remote == "." })
	own.remote = cmp.Or(own.setting("pushremote"), s.hooks.Settings.Get("remote.pushdefault"), cmp.Or(followed...))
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
			published[branch.Name], byRemote[own.remote] = branches.Published{Tip: tip}, append(byRemote[own.remote], own)
		}
	}
	for remote, all := range byRemote {
		var refs []string
		for _, own := range all {
			refs = append(refs, own.merge)
		}
		tips, err := s.w.Repo.RemoteTips(ctx, remote, refs...)
		if err != nil {
			return nil, cannotFetch(remote, err)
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

// ontoRemote is for a taken branch's syncer. It returns the move that puts the branch's own commits on top of the remote's, which may be none.
func (s *syncer) ontoRemote(ctx context.Context, remote string) (move landing.Move, err error) {
	tip, worktree, err := s.w.Repo.FindBranch(ctx, s.branch)
	if tip == "" || worktree != "" || !s.hasNews(ctx, tip, remote) {
		return move, err
	}
	fork, err := s.replayer().ForkPoint(ctx, s.branch, tip, remote)
	if err == nil && fork != tip {
		err = s.replayer().RefuseRewritten(ctx, s.branch, fork, tip, remote)
	}
	if err != nil {
		return move, err
	}
	move = landing.Move{Branch: s.branch, Old: tip, Reflog: "cotenant pull: " + s.upstream()}
	move.New, _, err = s.replayer().Replay(ctx, fork, tip, remote)
	return move, err
}

// hasNews reports whether the remote's tip is one that the branch has never had.
func (s *syncer) hasNews(ctx context.Context, tip, remote string) bool {
	has, _ := s.w.Repo.IsAncestor(ctx, remote, tip) // whatever uses them next reports a failure
	return !has && !s.w.Repo.WasOnBranch(ctx, s.branch, remote)
}

// followBranches adds to a request what its move means for each taken branch.
func (s *syncer) followBranches(ctx context.Context, request *checkout.Request, upstream string, published map[string]branches.Published) error {
	ground := branches.Ground{Head: request.Move.New, Upstream: upstream}
	for _, branch := range s.w.Journal.Branches() {
		tip, err := s.w.Repo.Resolve(ctx, branch.Ref())
		if err != nil {
			return err
		}
		if request.Aside.Branch == branch.Name {
			tip = request.Aside.New
		}
		next, err := ground.Follow(ctx, s.w, branch, tip, published[branch.Name])
		if err != nil {
			return err
		}
		if next.Tip != branch.Tip || next.Fork != branch.Fork {
			request.Before, request.After = append(request.Before, branch), append(request.After, next)
		}
	}
	return nil
}

func (s *syncer) announceEnded(after []journal.Branch) {
	for _, branch := range after {
		if branch.Ended != "" {
			s.w.Console.Note("the branch %s %s, so %s is back on %s", branch.Name, branch.Ended, writer.Label(branch.Writer), s.branch)
		}
		if branch.Ended != "" && branch.Writer == s.w.Writer { // it has been told
			s.w.Console.WarnIfUnjournalled(s.w.Journal.PutBranches(journal.Branch{Writer: branch.Writer}))
		}
	}
}

// moveOwn moves the caller's branch, and its lines on disk. It pulls the tree as well only if the branch cannot stand on it otherwise.
func (s *syncer) moveOwn(ctx context.Context, move landing.Move, upstream string) (*Pulled, error) {
	s.aside = move
	pulled, err := s.moveOwnAlone(ctx, upstream)
	if !failure.Is(err, failure.Conflict) || upstream == "" {
		return pulled, err
	}
	pulled, err = s.integrate(ctx, upstream, false)
	if err == nil || pulled == nil {
		return pulled, err
	}
	// Two branches that both conflict with the upstream would each wait for the other.
	blocking := lists.Filter(s.w.Journal.Branches(), func(b journal.Branch) bool { return b.Writer != s.w.Writer && b.Touches(failure.From(err).Files...) })
	if len(blocking) == 0 {
		return nil, err
	}
	queue, err := landing.Join(ctx, s.w)
	if err != nil {
		return nil, err
	}
	defer queue.Leave()
	s.w.Console.Note("the disk will follow %s once %s has updated %s too", move.Branch, writer.Label(blocking[0].Writer), blocking[0].Name)
	pulled.New, pulled.Replayed, pulled.Moved = pulled.Old, 0, move.Branch
	return pulled, queue.Land(ctx, landing.Plan{What: "branch", Aside: move}, nil)
}

func (s *syncer) moveOwnAlone(ctx context.Context, upstream string) (*Pulled, error) {
	pulled := &Pulled{Branch: s.branch, Upstream: s.upstream(), Moved: s.aside.Branch}
	paths, err := s.changeBranches(ctx, func(request *checkout.Request) error {
		branch, has := s.w.Journal.BranchOf(s.w.Writer)
		if !has || branch.Name != s.aside.Branch {
			return errNoBranch()
		}
		next, err := branches.Ground{Head: request.Move.Old, Upstream: upstream}.At(ctx, s.w, branch, s.aside.New)
		request.Aside, request.Before, request.After = s.aside, []journal.Branch{branch}, []journal.Branch{next}
		pulled.Old, pulled.New = request.Move.Old, request.Move.Old
		return err
	})
	pulled.Paths = paths
	return pulled, err
}

// changeBranches lands what plan makes of a request in which HEAD stays. It returns the files that differ.
func (s *syncer) changeBranches(ctx context.Context, plan func(*checkout.Request) error) ([]string, error) {
	s.w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, s.w))
	queue, err := landing.Join(ctx, s.w)
	if err != nil {
		return nil, err
	}
	defer queue.Leave()
	for {
		head, err := s.w.Repo.Head(ctx)
		if err != nil {
			return nil, err
		}
		request := checkout.Request{What: "branch", Move: landing.Move{Branch: s.branch, Old: head, New: head}, Settings: s.hooks.Settings}
		if err := plan(&request); err != nil {
			return nil, err
		}
		if paths, err := checkout.Move(ctx, s.w, queue, request); !errors.Is(err, landing.ErrMoved) {
			return append([]string{}, paths...), err
		}
	}
}
