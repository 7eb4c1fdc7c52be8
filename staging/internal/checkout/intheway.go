package checkout

import (
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// This file finds whose lines a refused move has met. Many writers may have work in the file, and few in that place.

// metBranches is a refusal that some branches on disk, or their writers' uncommitted work, are a cause of.
type metBranches struct {
	error
	names []string
}

func (m *metBranches) Unwrap() error { return m.error }

// BranchesMet names the branches on disk that were in the way of a refused move.
func BranchesMet(err error) []string {
	if met := (*metBranches)(nil); errors.As(err, &met) {
		return met.names
	}
	return nil
}

func (m *mover) refuseBranch(ctx context.Context, branch journal.Branch, path string) error {
	name, other, stack := text.Quote(branch.Name), m.Move.Branch, m.layers.Stack(branch)
	if lower, stands := stack.Under(branch); stands {
		if conflicts, _ := branches.Conflicts(ctx, m.w, journal.BranchList{branch}, lower.Tip); len(conflicts) > 0 {
			other = lower.Name
		}
	}
	problem := failure.New(failure.Conflict, "the branch %s conflicts with %s in %s; nothing was changed",
		name, other, m.w.Paths.Shown(path)).
		About(path)
	if onDisk, has := m.w.Journal.Branches().Named(branch.Name); has && m.Aside.Branch != branch.Name {
		return &metBranches{m.offerToClear(problem, onDisk), []string{branch.Name}}
	}
	inTree, _ := m.w.Repo.IsAncestor(ctx, stack[0].Fork, m.Move.New)
	if inUpstream, _ := m.w.Repo.IsAncestor(ctx, stack[0].Fork, "@{upstream}"); inUpstream && !inTree && other == m.Move.Branch {
		return problem.Fix("the tree is behind the branch; bring it up to date: cotenant pull")
	}
	if m.w.Journal.Branches().Has(branch.Name) { // it has moved, and would still conflict
		return problem.Fix("take it off the disk, until you take it up again: cotenant park")
	}
	if other == m.Move.Branch && branches.OfferToUpdateUnder(ctx, m.w, problem, stack) {
		return problem
	}
	resolve := "cotenant branch " + name + " --resolve"
	if m.Continuing {
		resolve = "cotenant pull --abort && " + resolve
	}
	return problem.Fix("settle it in a scratch worktree, and take the branch: %s", resolve)
}

// offerWaysPast adds the ways to get the work that has blocked the move off the disk, and names its branches.
func (m *mover) offerWaysPast(ctx context.Context, problem *failure.Error) (met []string) {
	for _, branch := range m.conflictingBranches(ctx) {
		met = append(met, branch.Name)
		problem = m.offerToClear(problem, branch)
	}
	if len(met) > 0 {
		return met
	}
	for _, branch := range m.w.Journal.Branches() {
		switch {
		case branch.Place != journal.Held || !m.meetsUncommitted(ctx, branch):
		case m.w.ActsFor(branch.Writer):
			problem.Fix("first commit your changes there to %s: cotenant commit -m MESSAGE --mine", branch.Name)
		default:
			met = append(met, branch.Name)
			problem.Fix("%s has %s on disk, and can run cotenant park", writer.Label(branch.Writer), branch.Name)
			problem = m.offerToPark(problem, branch.Writer)
		}
	}
	return met
}

// conflictingBranches lists the branches that stay and do not merge with what comes, but not those on top of one.
func (m *mover) conflictingBranches(ctx context.Context) (found journal.BranchList) {
	after := m.w.Journal.Branches().With(m.After...).OnDisk()
	for _, branch := range after.LowestFirst() {
		stack := after.Stack(branch)
		isFound := func(lower journal.Branch) bool { return found.Has(lower.Name) }
		if m.After.Has(branch.Name) || !branch.Touches(m.blocked...) || slices.ContainsFunc(stack, isFound) {
			continue
		}
		moving := lists.Filter(m.layers, func(layer journal.Branch) bool { return !stack.Has(layer.Name) })
		if _, conflict, _ := m.withBranches(ctx, m.Move.New, slices.Concat(moving, stack), m.blocked); conflict != nil || m.meetsNewFile(branch) {
			found = append(found, branch)
		}
	}
	return found
}

// meetsNewFile reports whether the move is blocked because it creates a file that a branch has created otherwise.
func (m *mover) meetsNewFile(branch journal.Branch) bool {
	return slices.ContainsFunc(m.collided, func(incoming landing.Change) bool {
		return !incoming.BaseBlob.Exists() && slices.ContainsFunc(branch.Changes, func(own git.Change) bool {
			return own.Path == incoming.Path && !own.Old.Exists() && own.New != incoming.WantedBlob
		})
	})
}

// meetsUncommitted reports whether what a branch's writer has not committed to it fails to merge with what comes.
// An error only costs the hint.
func (m *mover) meetsUncommitted(ctx context.Context, branch journal.Branch) bool {
	const mostFiles = 20
	view, _ := branches.View(ctx, m.w, branch, m.Move.Old)
	return slices.ContainsFunc(m.collided[:min(len(m.collided), mostFiles)], func(change landing.Change) bool {
		committed, _ := m.w.Repo.BlobsAt(ctx, m.Move.Old, []string{change.Path})
		blob := committed[change.Path]
		if at := slices.Index(git.ChangedPaths(view), change.Path); at >= 0 {
			blob = view[at].New
		}
		file, err := attribution.InspectAgainst(ctx, m.w, change.Path, blob)
		if err != nil || !file.ChangedBy(branch.Writer, true) {
			return false
		}
		woven, err := file.Weave(ctx)
		if err != nil {
			return false
		}
		own, err := woven.Preview(weave.Request{Writer: branch.Writer, Likely: true})
		if err != nil || !own.Found {
			return false
		}
		// The writer's change goes onto what comes, which may hold branches that its view lacks.
		base, _ := file.Committed(ctx)
		uncommitted := landing.Change{Path: change.Path, Base: base, Wanted: own.File, Source: landing.FromBranch}
		_, ontoOld := uncommitted.Onto(ctx, m.w, change.Base)
		_, ontoNew := uncommitted.Onto(ctx, m.w, change.Wanted)
		_, underIt := change.Onto(ctx, m.w, own.File)
		return ontoOld == nil && landing.Collided(ontoNew) != nil || ontoOld != nil && landing.Collided(underIt) != nil
	})
}

// offerToClear adds the ways to get a branch that is on disk out of the move's way.
func (m *mover) offerToClear(problem *failure.Error, branch journal.Branch) *failure.Error {
	name, label, onDisk := text.Quote(branch.Name), writer.Label(branch.Writer), m.w.Journal.Branches()
	if above := onDisk.Above(branch); len(above) > 0 { // it cannot leave the disk before those
		for _, upper := range above {
			problem = m.offerToClear(problem, upper)
		}
		return problem
	}
	_, stands := onDisk.Under(branch)
	// An update helps where the branch meets what its base has gained.
	mayUpdate := m.plan.Move.New != "" && !stands && m.Aside.New == ""
	switch isOwn := m.w.ActsFor(branch.Writer); {
	case isOwn && mayUpdate:
		return problem.Fix("bring the base into your branch %s: cotenant branch --update", name)
	case isOwn:
		return problem.Fix("take your branch %s off the disk, until you take it up again: cotenant park", name)
	case mayUpdate:
		problem.Fix("%s has %s on disk, and can run cotenant branch --update or cotenant park", label, name)
	default:
		problem.Fix("%s has %s on disk, and can run cotenant park", label, name)
	}
	return m.offerToPark(problem, branch.Writer)
}

func (m *mover) offerToPark(problem *failure.Error, name string) *failure.Error {
	if m.w.Named() && m.w.IsActive(name) {
		return problem
	}
	return problem.Fix("to take it off the disk for them: cotenant park --writer %s", text.Quote(name))
}
