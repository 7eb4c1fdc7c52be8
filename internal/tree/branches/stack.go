package branches

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Shift is a change to which branches are on disk.
type Shift struct {
	// Before are the branches whose changes leave the disk. After are the records to store, of which those that are on
	// disk bring their changes.
	Before, After journal.BranchList
}

// Put plans to store a branch in place of the record that has its name.
func (s *Shift) Put(recorded journal.BranchList, next journal.Branch) {
	if old, has := recorded.Named(next.Name); has && old.OnDisk() && !s.Before.Has(old.Name) {
		s.Before = append(s.Before, old)
	}
	isEarlierPlan := func(b journal.Branch) bool { return b.Name == next.Name && b.Ended == "" && !b.Merged }
	s.After = append(slices.DeleteFunc(s.After, isEarlierPlan), next)
}

// KeepStacks completes a shift so that a branch is on disk for as long as one that is on disk stands on it.
// A branch whose lower one has ended gets that one's base.
func (s *Shift) KeepStacks(recorded journal.BranchList) {
	for next, found := s.nextRepair(recorded); found; next, found = s.nextRepair(recorded) {
		s.Put(recorded, next)
	}
}

func (s *Shift) nextRepair(recorded journal.BranchList) (journal.Branch, bool) {
	all := recorded.With(s.After...)
	onDisk := all.OnDisk()
	for _, branch := range all {
		formerLower, stood := recorded.Under(branch)
		isNeeded := len(onDisk.Above(branch)) > 0
		switch {
		case branch.Ended != "":
			continue
		case stood && !all.Has(formerLower.Name):
			branch.Base = formerLower.Base
		case branch.Place == journal.Away && isNeeded:
			branch.Place = journal.Beneath
		case branch.Place == journal.Beneath && !isNeeded:
			branch.Place = journal.Away
		case branch.Place == journal.Away && !branch.Parked && !branch.Stacked && len(all.Above(branch)) == 0:
			branch.Place = journal.Nowhere // git has all that there is to know of it
		default:
			continue
		}
		return branch, true
	}
	return journal.Branch{}, false
}

// OfferToUpdateUnder adds the way to update the lowest branch under a stack's top that lacks commits of its base.
// Those can reach the top only through each branch in turn. It reports whether there is such a branch.
func OfferToUpdateUnder(ctx context.Context, w *workspace.Workspace, problem *failure.Error, stack journal.BranchList) bool {
	for _, lower := range stack[:len(stack)-1] {
		base := lower.Base
		if under, stands := stack.Under(lower); stands {
			base = under.Tip
		}
		if isCurrent, err := w.Repo.IsAncestor(ctx, base, lower.Tip); isCurrent || err != nil {
			continue
		}
		holder, label := text.Quote(lower.Writer), writer.Label(lower.Writer)
		switch isHeld := lower.Place == journal.Held; {
		case !isHeld || w.ActsFor(lower.Writer):
			problem.Fix("first bring %s up to date, and then come back: cotenant branch %[1]s && cotenant branch --update",
				text.Quote(lower.Name))
		case w.Named() && (w.IsActive(lower.Writer) || lower.Writer == writer.Person):
			problem.Fix("%s has %s on disk, and can run cotenant branch --update", label, lower.Name)
		default:
			problem.Fix("first bring %s up to date for %s: cotenant branch --update --writer %s", lower.Name, label, holder)
		}
		return true
	}
	return false
}
