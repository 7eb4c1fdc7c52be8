package staging

import (
	"context"
	"errors"

	"github.com/cotenant/cotenant/internal/owners/blame"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/staging/internal/checkout"
)

// PullOptions tunes Pull.
type PullOptions struct {
	// Carry keeps an uncommitted change on top of an incoming one, if they merge cleanly.
	Carry bool
	// Squashed and NotSquashed each name an incoming commit that adds as much to a counter as pushed work from here does.
	// They say whether it is a squash of that work, which is remembered.
	Squashed, NotSquashed string
}

// Pulled describes a pull.
type Pulled struct {
	Branch   string   `json:"branch"`
	Upstream string   `json:"upstream"`
	Old      string   `json:"old"`
	New      string   `json:"new"`
	Replayed int      `json:"replayed"` // local commits put on top
	Paths    []string `json:"paths"`    // what came in
	// Moved names the caller's own branch, if that moved too.
	Moved string `json:"moved,omitempty"`
}

// Pull fetches and rebases the local commits in a dirty tree, without a stash.
// Files with no incoming change are not touched. A conflict changes nothing.
// It also brings in what others have pushed to the caller's branch, and ends the branches that have been merged.
func Pull(ctx context.Context, caller Caller, options PullOptions) (*Pulled, error) {
	s, err := openSyncer(ctx, caller)
	if err != nil {
		return nil, err
	}
	if err := s.needUpstream(); err != nil {
		return nil, err
	}
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	upstream, err := s.fetchAll(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(s.rule(ctx, options.Squashed, true), s.rule(ctx, options.NotSquashed, false)); err != nil {
		return nil, err
	}
	if branch, has := s.w.Journal.BranchOf(s.w.Writer); has {
		s.catchUpUnder(ctx, branch, upstream)
	}
	if branch, has := s.w.Journal.BranchOf(s.w.Writer); has {
		if s.aside, err = s.catchUp(ctx, branch, upstream); err != nil {
			return nil, err
		}
	}
	pulled, err := s.integrate(ctx, upstream, options.Carry)
	if err != nil {
		return nil, err
	}
	s.parkLongIdle(ctx)
	blame.FetchNotes(ctx, s.w, s.remote)
	if pulled.Replayed > 0 {
		blame.NoteUnpushed(ctx, s.w, pulled.New)
	}
	if err := s.w.Maintain(ctx, s.hooks.Settings); err != nil {
		s.w.Console.Warn("%v", err)
	}
	return pulled, nil
}

// rule records whether the commit of a name is a squash of work from here. The name may be "".
func (s *syncer) rule(ctx context.Context, name string, isSquash bool) error {
	if name == "" {
		return nil
	}
	id, err := s.w.Repo.Resolve(ctx, name)
	if err != nil {
		return err
	} else if id == "" {
		return failure.New(failure.General, "there is no commit %q; nothing was changed", name).
			Fix("see which one is in doubt: cotenant pull")
	}
	return s.w.Journal.AddRuling(journal.Ruling{Commit: id, IsSquash: isSquash})
}

func (s *syncer) integrate(ctx context.Context, upstream string, carry bool) (*Pulled, error) {
	return s.advance(ctx, upstream, carry, func(head string) (string, int, error) {
		return s.rebase(ctx, head, upstream)
	})
}

// advance moves the branch and the tree to the commit that target makes of HEAD, again if a commit lands meanwhile.
// If only uncommitted work is in the way, it returns where they would have gone beside the error.
func (s *syncer) advance(ctx context.Context, upstream string, carry bool, target nextHead) (pulled *Pulled, err error) {
	err = s.pastIdleBranches(ctx, func() error {
		pulled, err = s.advanceOnce(ctx, upstream, carry, target)
		return err
	})
	return pulled, err
}

// A nextHead says where HEAD goes from a commit, and how many local commits are made again for that.
type nextHead func(head string) (tip string, replayed int, err error)

func (s *syncer) advanceOnce(ctx context.Context, upstream string, carry bool, target nextHead) (*Pulled, error) {
	published, err := s.fetchPublished(ctx)
	if err != nil {
		return nil, err
	}
	// Holding the queue from the start keeps other cotenant commits from outrunning the replay for ever.
	queue, err := landing.Join(ctx, s.w)
	if err != nil {
		return nil, err
	}
	defer queue.Leave()
	for {
		pulled := &Pulled{Branch: s.branch, Upstream: s.upstream(), Paths: []string{}}
		if branch, err := rules.CurrentBranch(ctx, s.w); err != nil {
			return nil, err
		} else if branch != s.branch {
			return nil, failure.New(failure.Conflict, "somebody switched the branch meanwhile; nothing was changed")
		}
		if pulled.Old, err = s.w.Repo.Head(ctx); err != nil {
			return nil, err
		}
		if pulled.New, pulled.Replayed, err = target(pulled.Old); err != nil {
			return nil, err
		}
		request := checkout.Request{What: "pull", Aside: s.aside.Move, Carry: carry, Settings: s.hooks.Settings}
		request.Continuing = s.continuing
		request.Move = landing.Move{
			Branch: s.branch, Old: pulled.Old, New: pulled.New, Reflog: git.Reflog("cotenant pull", s.upstream()),
		}
		followed, err := s.followBranches(ctx, &request, upstream, published)
		if err != nil {
			return nil, err
		}
		if pulled.New == pulled.Old && len(request.After) == 0 && s.aside.New == "" {
			s.w.Console.WarnIfUnjournalled(s.w.Journal.NoteFollowed(followed))
			return pulled, nil
		}
		paths, err := checkout.Move(ctx, s.w, queue, request)
		switch {
		case errors.Is(err, landing.ErrMoved):
			continue
		case failure.Is(err, failure.Conflict):
			return pulled, err
		case err != nil:
			return nil, err
		}
		s.w.Console.WarnIfUnjournalled(s.w.Journal.NoteFollowed(followed))
		queue.Leave()
		pulled.Paths, pulled.Moved = append(pulled.Paths, paths...), s.aside.Branch
		s.announceEnded(request.After)
		if s.aside.becomes != nil {
			s.followMove(ctx, s.aside)
		} else if s.aside.New != "" {
			s.afterRebase(ctx, s.aside.Old, s.aside.New, published[s.aside.Branch].Tip)
		}
		if pulled.New != pulled.Old {
			s.afterPull(ctx, pulled, upstream)
		}
		return pulled, nil
	}
}
