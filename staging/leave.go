package staging

import (
	"context"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/staging/internal/checkout"
)

// LeaveBranch takes the caller's branch's changes off the disk, keeping everybody else's, and gives it up.
// The branch itself stays. It is refused while the caller has changes that are not committed to it.
// If the caller has lost its branch, or the record was damaged, it states that the caller has none, and the result has
// no name.
func LeaveBranch(ctx context.Context, caller Caller) (*Branched, error) {
	s, err := openSyncer(ctx, caller)
	if err != nil {
		return nil, err
	}
	if _, lost := s.w.Journal.LostBranchOf(s.w.Writer); lost || s.hasForgottenBranch() {
		if err := s.w.Journal.PutBranches(journal.Branch{Writer: s.w.Writer}); err != nil {
			return nil, err
		}
		if s.hasForgottenBranch() {
			return nil, failure.New(failure.Refused, "your parent may have had a branch, and has not said so yet").
				Fix("have %s run cotenant branch NAME or --leave", s.w.Parent).
				Fix("or take a branch of your own: cotenant branch NAME")
		}
		return &Branched{Branch{Writer: s.w.Writer}, []string{}}, nil
	}
	var left journal.Branch
	paths, err := s.changeBranches(ctx, func(request *checkout.Request) (err error) {
		if left, err = s.heldBranch(); err != nil {
			return err
		}
		if s.w.StandsIn() { // or that writer's next commit would go to the checked-out branch unawares
			request.After = append(request.After, branches.Ending(left, "was given up for you"))
		}
		left.Place = journal.Away
		request.Put(s.w.Journal.AllBranches(), left)
		return s.refuseUncommitted(ctx, left)
	})
	if err != nil {
		return nil, err
	}
	if kept, _ := s.w.Repo.IsAncestor(ctx, left.Tip, left.Ref()); !kept {
		s.w.Console.Note("%s no longer holds what was on disk; that is the commit %s", left.Name, text.Short(left.Tip))
	}
	s.noteIfStoodOn(left)
	return &Branched{describeBranch(ctx, s.w, left), paths}, nil
}

// heldBranch returns the branch that is the caller's to give up.
func (s *syncer) heldBranch() (journal.Branch, error) {
	branch, has := s.w.Journal.BranchOf(s.w.Writer)
	if !has {
		return branch, errNoBranch()
	}
	if branch.Writer != s.w.Writer {
		return branch, failure.New(failure.Refused,
			"%s is your parent's branch, so it is for %s to leave it; nothing was changed", branch.Name, branch.Writer)
	}
	return branch, nil
}

func (s *syncer) noteIfStoodOn(left journal.Branch) {
	var names []string
	for _, upper := range s.w.Journal.Branches().Above(left) {
		names = append(names, upper.Name)
	}
	if len(names) > 0 {
		s.w.Console.Note("the changes of %s stay on disk for as long as they are under %s", left.Name, text.Some(names, 5))
	}
}

func (s *syncer) refuseUncommitted(ctx context.Context, branch journal.Branch) error {
	status, err := branches.Status(ctx, s.w, git.StatusOptions{})
	if err != nil {
		return err
	}
	files, err := attribution.Inspect(ctx, s.w, status.Entries)
	own := attribution.Paths(lists.Filter(files, func(file *attribution.File) bool {
		return file.ChangedBy(s.w.Writer, false)
	}))
	if len(own) == 0 {
		return err
	}
	return failure.New(failure.Refused, "your changes to %s are not committed to %s; nothing was changed",
		text.Some(s.w.Paths.AllTyped(own), 5), branch.Name).
		About(own...).
		Fix("commit them: cotenant commit -m MESSAGE --mine").
		Fix("or keep them on it for later: cotenant park").
		Fix("or take them back: %s", s.w.Paths.Offer("discard", own...))
}
