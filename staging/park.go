package staging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/staging/internal/checkout"
	"github.com/cotenant/cotenant/staging/internal/share"
)

// Park commits the caller's changes to its branch, takes that off the disk, and gives it up until TakeBranch.
// A caller without a branch gets a new one, whose name may be "". Like git stash, it runs no hook that judges a commit.
// If there is nothing to park, the result has no name.
func Park(ctx context.Context, caller Caller, name string) (*Branched, error) {
	s, err := openSyncer(ctx, caller)
	if err != nil {
		return nil, err
	}
	if err := rules.RequireKnownBranch(s.w, "nothing was parked"); err != nil {
		return nil, err
	}
	return s.park(ctx, name)
}

// park has three landings: it takes a branch, commits, and leaves. After a kill, the same command goes on from there.
func (s *syncer) park(ctx context.Context, name string) (*Branched, error) {
	held, err := s.heldBranch()
	switch {
	case held.Name != "" && err != nil:
		return nil, err
	case held.Name != "" && name != "" && name != held.Name:
		return nil, failure.New(failure.Usage, "your work is on %s, so it is parked there; nothing was changed", held.Name).
			Fix("leave the name out: cotenant park%s", s.w.WriterFlag())
	}
	s.w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, s.w))
	changes, err := s.ownChanges(ctx)
	if err != nil {
		return nil, err
	}
	if held.Name == "" && len(changes) == 0 {
		return &Branched{Branch{Writer: s.w.Writer}, []string{}}, nil
	}
	if err := s.readyToPark(ctx, held, name, changes); err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		message := "Park unfinished work"
		if label := s.w.Journal.Task(s.w.Writer).Label; label != "" {
			message += ": " + label
		}
		options := CommitOptions{Message: message, Mine: true, Likely: true, NoVerify: true}
		if _, err := Commit(ctx, s.caller, options); err != nil {
			if made, has := s.w.Journal.BranchOf(s.w.Writer); has && held.Name == "" {
				s.w.Console.Note("commits now go to the new branch %s; to end that: cotenant branch --leave%s", made.Name, s.w.WriterFlag())
			}
			return nil, err
		}
	}
	return s.shelve(ctx)
}

// ownChanges returns what a commit of all the caller's work would take, or its refusal.
func (s *syncer) ownChanges(ctx context.Context) ([]git.Change, error) {
	chosen, err := share.Choose(ctx, s.w.Silent(), share.Request{
		Mine: true, Likely: true, ForCommit: true, Undone: "parked", Settings: s.hooks.Settings,
	})
	if err != nil {
		return nil, err
	}
	return chosen.Changes(ctx)
}

// readyToPark makes the caller's branch again if it has been deleted, or else gives the caller a new one on which some
// changes fit.
func (s *syncer) readyToPark(ctx context.Context, held journal.Branch, name string, changes []git.Change) (err error) {
	if held.Name != "" {
		if tip, _, err := s.w.Repo.FindBranch(ctx, held.Name); tip != "" || err != nil {
			return err
		}
		_, err = s.changeBranches(ctx, func(request *checkout.Request) error {
			request.Aside = landing.Move{Branch: held.Name, New: held.Tip, Reflog: "cotenant park: made again"}
			return nil
		})
		return err
	}
	if name, err = s.nameForParking(ctx, name); err != nil {
		return err
	}
	taking := &taking{syncer: s, name: name}
	if upstream := s.knownUpstream(ctx); upstream != "" {
		if _, conflicts, err := branches.Onto(ctx, s.w, changes, upstream); err != nil {
			return err
		} else if len(conflicts) > 0 {
			taking.from = "HEAD"
		}
	}
	_, err = s.changeBranches(ctx, func(request *checkout.Request) error { return taking.plan(ctx, request) })
	return err
}

var unfitForBranch = text.Pattern(`[^\pL\pN_-]+`)

// nameForParking checks the name of a new branch, or makes one up for "".
func (s *syncer) nameForParking(ctx context.Context, typed string) (string, error) {
	stem := cmp.Or(typed, "parked/"+unfitForBranch().ReplaceAllString(s.w.Writer, "-"))
	for name, n := stem, 2; ; name, n = fmt.Sprint(stem, "-", n), n+1 {
		if err := s.checkName(ctx, name); err != nil {
			return "", err
		}
		if tip, _, err := s.w.Repo.FindBranch(ctx, name); tip == "" && !s.w.Journal.AllBranches().Has(name) {
			return name, err
		}
		if typed != "" {
			return "", failure.New(failure.Refused, "the branch %s exists; nothing was parked", name).
				Fix("choose another name, or leave it out: cotenant park%s", s.w.WriterFlag())
		}
	}
}

// shelve takes the caller's branch off the disk, and lists it as parked.
func (s *syncer) shelve(ctx context.Context) (*Branched, error) {
	var parked journal.Branch
	paths, err := s.changeBranches(ctx, func(request *checkout.Request) (err error) {
		if parked, err = s.heldBranch(); err != nil {
			return err
		}
		if s.w.StandsIn() { // or that writer's next commit would go to the checked-out branch unawares
			request.After = append(request.After, branches.Ending(parked, branches.WasParked))
		}
		parked.Place, parked.Parked = journal.Away, true
		request.Put(s.w.Journal.AllBranches(), parked)
		return nil
	})
	if failure.Is(err, failure.Conflict) {
		problem, cause := failure.From(err), "others have changed its lines in"
		if errors.Is(err, disk.ErrHeldOpen) {
			cause = "another program has it open:"
		}
		problem.Reason = fmt.Sprintf("the work is committed to %s, but stays on disk, as %s %s",
			parked.Name, cause, text.Some(s.w.Paths.AllTyped(problem.Files), 5))
		return nil, problem
	} else if err != nil {
		return nil, err
	}
	s.noteIfStoodOn(parked)
	s.noteIfStaged(ctx, paths)
	return &Branched{describeBranch(ctx, s.w, parked), paths}, nil
}

// noteIfStaged names the parked files of which the index has a third version, as after git add -p.
// Nothing else holds that version, so it stays, and a plain git commit would take it.
func (s *syncer) noteIfStaged(ctx context.Context, parked []string) {
	staged, _ := s.w.Repo.Staged(ctx, "HEAD") // the work is parked, with or without this note
	if paths := lists.Filter(git.ChangedPaths(staged), git.NewPathSet(parked).Covers); len(paths) > 0 {
		s.w.Console.Note("another version of %s is still staged; to unstage it: git reset -q %s",
			text.Some(s.w.Paths.AllTyped(paths), 5), s.w.Paths.Pathspecs(paths...))
	}
}

// longestIdle is how long a branch stays on disk after its writer was last seen.
const longestIdle = 7 * 24 * time.Hour

func (s *syncer) isLongIdle(branch journal.Branch) bool {
	return s.w.Now.Sub(s.w.Journal.Writer(branch.Writer).Seen) > longestIdle
}

// hasGone reports whether nobody will come back to a branch by themselves. The person leaves no sign of that.
func (s *syncer) hasGone(branch journal.Branch) bool {
	isOthers := branch.Place == journal.Held && branch.Writer != writer.Person && !s.w.ActsFor(branch.Writer)
	return isOthers && (s.w.HasEnded(branch.Writer) || s.isLongIdle(branch))
}

// pastIdleBranches runs a move of the tree, and again after parking each branch in its way whose writer has gone.
func (s *syncer) pastIdleBranches(ctx context.Context, move func() error) error {
	for {
		err := move()
		if !failure.Is(err, failure.Conflict) || !slices.ContainsFunc(s.inTheWay(err), func(branch journal.Branch) bool {
			return s.parkFor(ctx, branch, "has gone, and its branch was in the way")
		}) {
			return err
		}
	}
}

// inTheWay lists the branches that a refused move has met and that can leave the disk, the uppermost first.
func (s *syncer) inTheWay(refusal error) (found []journal.Branch) {
	met, onDisk := checkout.BranchesMet(refusal), s.w.Journal.Branches()
	for _, branch := range slices.Backward(onDisk.LowestFirst()) {
		isMet := slices.ContainsFunc(onDisk.Stack(branch), func(b journal.Branch) bool { return slices.Contains(met, b.Name) })
		if isMet && s.hasGone(branch) && len(onDisk.Above(branch)) == 0 {
			found = append(found, branch)
		}
	}
	return found
}

// parkLongIdle parks the branches whose writers have not been seen for longestIdle.
func (s *syncer) parkLongIdle(ctx context.Context) {
	for _, branch := range slices.Backward(s.w.Journal.Branches().LowestFirst()) {
		if s.hasGone(branch) && s.isLongIdle(branch) {
			s.parkFor(ctx, branch, "has not been seen for a week")
		}
	}
}

// parkFor parks another writer's branch, and reports whether that worked.
func (s *syncer) parkFor(ctx context.Context, branch journal.Branch, why string) bool {
	caller := s.caller
	caller.For, caller.Messages = branch.Writer, nil
	if _, err := Park(ctx, caller, ""); err != nil {
		s.w.Console.Warn("%s %s, but %s could not be parked: %v", branch.Writer, why, branch.Name, err)
		return false
	}
	s.w.Console.Note("%s %s, so %s is parked; to take it up: cotenant branch %s",
		branch.Writer, why, branch.Name, text.Quote(branch.Name))
	return true
}
