package staging

import (
	"context"
	"errors"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/staging/internal/checkout"
)

// This file keeps the disk in step with the branches that writers have taken.

// followBranches adds to a request what its move means for each taken branch.
func (s *syncer) followBranches(
	ctx context.Context, request *checkout.Request, upstream string, published map[string]branches.Published,
) error {
	ground := branches.Ground{Head: request.Move.New, Upstream: upstream, Tracking: s.tracking()}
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
			s.w.Console.Note("the branch %s %s, so %s is back on %s",
				branch.Name, branch.Ended, writer.Label(branch.Writer), s.branch)
		}
		if branch.Ended != "" && branch.Writer == s.w.Writer { // the note above has told the writer
			s.w.Console.WarnIfUnjournalled(s.w.Journal.PutBranches(journal.Branch{Writer: branch.Writer}))
		}
	}
}

// moveOwn moves the caller's branch, and its lines on disk.
// It pulls the tree as well only if the branch cannot stand on it otherwise.
func (s *syncer) moveOwn(ctx context.Context, move landing.Move, upstream string) (*Pulled, error) {
	s.aside = move
	pulled, err := s.moveOwnAlone(ctx, upstream)
	if err == nil {
		s.followRewrite(ctx, move.Old, move.New, "")
	}
	if !failure.Is(err, failure.Conflict) || upstream == "" {
		return pulled, err
	}
	pulled, err = s.integrate(ctx, upstream, false)
	if err == nil || pulled == nil {
		return pulled, err
	}
	// Two branches that both conflict with the upstream would each wait for the other.
	blocking := lists.Filter(s.w.Journal.Branches(), func(b journal.Branch) bool {
		return !s.w.ActsFor(b.Writer) && b.Touches(failure.From(err).Files...)
	})
	if len(blocking) == 0 {
		return nil, err
	}
	queue, err := landing.Join(ctx, s.w)
	if err != nil {
		return nil, err
	}
	defer queue.Leave()
	s.w.Console.Note("the disk will follow %s once %s has updated %s too",
		move.Branch, writer.Label(blocking[0].Writer), blocking[0].Name)
	pulled.New, pulled.Replayed, pulled.Moved = pulled.Old, 0, move.Branch
	if err := queue.Land(ctx, landing.Plan{What: "branch", Aside: move}, nil); err != nil {
		return nil, err
	}
	s.followRewrite(ctx, move.Old, move.New, "")
	return pulled, nil
}

func (s *syncer) moveOwnAlone(ctx context.Context, upstream string) (*Pulled, error) {
	pulled := &Pulled{Branch: s.branch, Upstream: s.upstream(), Moved: s.aside.Branch}
	paths, err := s.changeBranches(ctx, func(request *checkout.Request) error {
		branch, has := s.w.Journal.BranchOf(s.w.Writer)
		if !has || branch.Name != s.aside.Branch {
			return errNoBranch()
		}
		next, err := branches.Ground{Head: request.Move.Old, Upstream: upstream}.At(ctx, s.w, branch, s.aside.New)
		if err == nil {
			err = branches.CheckApart(ctx, s.w, next)
		}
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
		request := checkout.Request{
			What: "branch", Move: landing.Move{Branch: s.branch, Old: head, New: head}, Settings: s.hooks.Settings,
		}
		if err := plan(&request); err != nil {
			return nil, err
		}
		if err := branches.NoteLeaving(ctx, s.w, request.Before, request.After); err != nil {
			return nil, err
		}
		if paths, err := checkout.Move(ctx, s.w, queue, request); !errors.Is(err, landing.ErrMoved) {
			return append([]string{}, paths...), err
		}
	}
}
