package staging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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

// A branchMove takes a branch that is on disk to another tip.
type branchMove struct {
	landing.Move
	// becomes is the record that it is to have, but for its tip and its changes, or nil to keep the one that it has.
	becomes *journal.Branch
}

// followBranches adds to a request what its move means for each recorded branch.
// It returns the Followed of those that it has looked at.
func (s *syncer) followBranches(
	ctx context.Context, request *checkout.Request, upstream string, published map[string]branches.Published,
) (map[string]string, error) {
	recorded, followed := s.w.Journal.AllBranches(), map[string]string{}
	open := lists.Filter(recorded.LowestFirst(), func(b journal.Branch) bool { return b.Ended == "" })
	survey, err := branches.NewSurvey(ctx, s.w, open, upstream)
	if err != nil {
		return nil, err
	}
	ground := s.ground(request.Move.New, upstream)
	for _, branch := range open {
		tip, remote, next := survey.Tips[branch.Ref()], published[branch.Name], branch
		if request.Aside.Branch == branch.Name {
			tip, next = request.Aside.New, *cmp.Or(s.aside.becomes, &branch)
		} else if tip != "" && tip != branch.Tip {
			next = branches.ForgetReplaced(ctx, s.w, branch, tip)
		}
		ground.Branches = recorded.With(request.After...)
		lower, _ := ground.Branches.Under(next)
		former, _ := recorded.Under(branch)
		mark := fmt.Sprint(upstream, remote)
		mayHaveEnded := (survey.MayBeMerged(branch) || remote.Gone) && mark != branch.Followed
		hasMoved := tip != "" && tip != branch.Tip || request.Aside.Branch == branch.Name
		lowerHasMoved := lower.Tip != "" && lower.Tip != former.Tip
		if !mayHaveEnded && !hasMoved && !lowerHasMoved {
			continue
		}
		if next, err = ground.Follow(ctx, s.w, next, tip, remote); err != nil && branch.OnDisk() {
			return nil, err
		} else if err != nil { // git may have pruned its commits, and off the disk it must hold up nobody
			continue
		}
		if followed[branch.Name] = mark; next.Tip != branch.Tip || next.Fork != branch.Fork || next.Base != branch.Base {
			request.Put(recorded, next)
		}
	}
	request.KeepStacks(recorded)
	return followed, nil
}

func (s *syncer) announceEnded(after []journal.Branch) {
	for _, branch := range after {
		if branch.Ended != "" {
			s.w.Console.Note("the branch %s %s, so %s is back on %s",
				branch.Name, branch.Ended, writer.Label(branch.Writer), s.branch)
		}
		if branch.Ended != "" && branch.Writer == s.w.Writer && !s.w.StandsIn() { // the note above has told the writer
			s.w.Console.WarnIfUnjournalled(s.w.Journal.PutBranches(journal.Branch{Writer: branch.Writer}))
		}
	}
}

// moveBranch moves a branch that is on disk, and its lines there.
// It pulls the tree as well only if the branch cannot stand on it otherwise.
func (s *syncer) moveBranch(ctx context.Context, move branchMove, upstream string) (pulled *Pulled, err error) {
	s.aside = move
	defer func() { s.aside = branchMove{} }()
	if pulled, err = s.moveAlone(ctx, upstream); err == nil {
		s.followMove(ctx, move)
	}
	if !failure.Is(err, failure.Conflict) {
		return pulled, err
	}
	if upstream != "" {
		pulled, err = s.integrate(ctx, upstream, false)
	} else {
		pulled, err = s.advance(ctx, "", false, func(head string) (string, int, error) { return head, 0, nil })
	}
	if err == nil || pulled == nil {
		return pulled, err
	}
	return s.moveAheadOfDisk(ctx, pulled, err)
}

// moveAheadOfDisk moves only the ref, if the tree could not be pulled because of another writer's branch.
// Two branches that both conflict with the upstream would otherwise each wait for the other.
func (s *syncer) moveAheadOfDisk(ctx context.Context, pulled *Pulled, refusal error) (*Pulled, error) {
	move, onDisk := s.aside, s.w.Journal.Branches()
	moving, _ := onDisk.Named(move.Branch)
	blocking := lists.Filter(onDisk, func(b journal.Branch) bool {
		return b.Name != move.Branch && b.Place == journal.Held && slices.Contains(checkout.BranchesMet(refusal), b.Name)
	})
	isStacked := moving.Stacked || move.becomes != nil || len(onDisk.Above(moving)) > 0
	if len(blocking) == 0 || isStacked || pulled.New == pulled.Old {
		return nil, refusal
	}
	queue, err := landing.Join(ctx, s.w)
	if err != nil {
		return nil, err
	}
	defer queue.Leave()
	s.w.Console.Note("the disk will follow %s once %s has updated %s too",
		move.Branch, writer.Label(blocking[0].Writer), blocking[0].Name)
	pulled.New, pulled.Replayed, pulled.Moved = pulled.Old, 0, move.Branch
	if err := queue.Land(ctx, landing.Plan{What: "branch", Aside: move.Move}, nil); err != nil {
		return nil, err
	}
	s.followMove(ctx, move)
	return pulled, nil
}

// followMove gives a moved branch's commits their notes. Those that a stacked one has left behind are no loss.
func (s *syncer) followMove(ctx context.Context, move branchMove) {
	if move.becomes != nil {
		s.followCopies(ctx, move.Old, move.New, move.Old)
	} else {
		s.followRewrite(ctx, move.Old, move.New, "")
	}
}

// moveAlone makes the move aside while HEAD stays.
func (s *syncer) moveAlone(ctx context.Context, upstream string) (*Pulled, error) {
	pulled := &Pulled{Branch: s.branch, Upstream: s.upstream(), Moved: s.aside.Branch}
	var shift branches.Shift
	paths, err := s.changeBranches(ctx, func(request *checkout.Request) error {
		recorded := s.w.Journal.AllBranches()
		branch, has := recorded.OnDisk().Named(s.aside.Branch)
		if !has {
			return errNoBranch()
		}
		branch = *cmp.Or(s.aside.becomes, &branch)
		ground := s.ground(request.Move.Old, upstream)
		if lower, stands := ground.Branches.Under(branch); stands {
			if tip, err := s.tipOfBase(ctx, branch); err != nil || tip != lower.Tip {
				return cmp.Or(err, error(failure.New(failure.Conflict, "the disk has not followed %s", lower.Name)))
			}
		}
		next, err := ground.At(ctx, s.w, branch, s.aside.New)
		if err != nil {
			return err
		}
		request.Aside, pulled.Old, pulled.New = s.aside.Move, request.Move.Old, request.Move.Old
		request.Put(recorded, next)
		for _, upper := range recorded.Above(next) { // the move may bring its merge
			if merged, err := branches.IsMerged(ctx, s.w, upper, next.Tip); err != nil {
				return err
			} else if merged {
				request.Put(recorded, branches.Ending(upper, branches.WasMerged))
			}
		}
		shift = request.Shift
		return nil
	})
	if pulled.Paths = paths; err == nil {
		s.announceEnded(shift.After)
	}
	return pulled, err
}

// changeBranches lands what plan makes of a request in which nothing moves yet. It returns the files that differ.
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
			Continuing: s.continuing,
		}
		if err := plan(&request); err != nil {
			return nil, err
		}
		recorded := s.w.Journal.AllBranches()
		request.KeepStacks(recorded)
		if err := branches.CheckApart(ctx, s.w, request.Shift, recorded); err != nil {
			return nil, err
		}
		if err := branches.NoteLeaving(ctx, s.w, request.Shift); err != nil {
			return nil, err
		}
		if paths, err := checkout.Move(ctx, s.w, queue, request); !errors.Is(err, landing.ErrMoved) {
			return append([]string{}, paths...), err
		}
	}
}
