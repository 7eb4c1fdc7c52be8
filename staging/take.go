package staging

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/provenance"
	"github.com/cotenant/cotenant/staging/internal/checkout"
)

// TakeBranch makes a branch the caller's, in place of any that it has. A new one starts at the checked-out
// branch's upstream, or else at HEAD, and brings the caller's unpushed commits along.
// An existing one, local or remote, has its changes put on disk.
func TakeBranch(ctx context.Context, caller Caller, name string, options BranchOptions) (*Branched, error) {
	s, err := openSyncer(ctx, caller)
	if err != nil {
		return nil, err
	}
	if err := s.checkName(ctx, name); err != nil {
		return nil, err
	}
	if has, _ := s.w.Journal.BranchOf(s.w.Writer); has.Name == name && has.Writer == s.w.Parent && options.From == "" {
		return s.branched(ctx, nil, nil) // a subagent is on its parent's branch already
	}
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	taking := &taking{syncer: s, name: name, from: options.From, bringsCommits: true}
	if taking.remoteTip, err = s.findOnRemote(ctx, name); err != nil {
		return nil, err
	}
	paths, err := taking.land(ctx)
	return s.branched(ctx, paths, err)
}

func (s *syncer) checkName(ctx context.Context, name string) error {
	if !s.w.Repo.IsBranchName(ctx, name) {
		return failure.New(failure.Usage, "%q is not a valid name for a branch; nothing was changed", name).
			Fix("for example: cotenant branch fix/login-form")
	}
	if name == s.branch {
		return failure.New(failure.Refused,
			"%s is checked out here, and everybody without a branch commits to it; nothing was changed", name).
			Fix("to go back to it from a branch of your own: cotenant branch --leave")
	}
	if key := s.hooks.Settings.OnlyOnBranch(name, s.branch); key != "" {
		return failure.New(failure.Refused,
			"%s gives that branch settings which git applies only while it is checked out; nothing was changed", key).
			Fix("choose another name, or give it a worktree: git worktree add DIRECTORY %s", text.Quote(name))
	}
	if head, err := s.w.Repo.Head(ctx); head != "" || err != nil {
		return err
	}
	return failure.New(failure.General, "%s has no commit yet for a branch to start from; nothing was changed",
		s.branch).
		Fix("make the first one there: cotenant commit -m MESSAGE FILE...")
}

// findOnRemote fetches a branch that does not exist here, and returns its tip, or "".
func (s *syncer) findOnRemote(ctx context.Context, name string) (string, error) {
	tip, _, err := s.w.Repo.FindBranch(ctx, name)
	own, noRemote := s.forBranch(ctx, name)
	if tip != "" || err != nil || noRemote != nil {
		return "", err
	}
	if tip, err = own.fetch(ctx); err != nil && !errors.Is(err, errNotOnRemote) {
		s.w.Console.Warn("cannot ask %s whether it has that branch, so this goes by the last fetch", own.remote)
		return own.knownUpstream(ctx), nil
	}
	return tip, nil
}

// A taking is one branch becoming the caller's.
type taking struct {
	*syncer
	name, from    string
	remoteTip     string
	bringsCommits bool
	// settled is the branch as pull --continue has made it, or nil.
	settled *journal.Branch

	former  journal.Branch // the record from which it is taken over, if any
	brought broughtCommits
	parked  string // the branch that the caller had, if it has commits
}

func (t *taking) land(ctx context.Context) (paths []string, err error) {
	err = t.pastIdleBranches(ctx, func() error {
		paths, err = t.changeBranches(ctx, func(request *checkout.Request) error { return t.plan(ctx, request) })
		return err
	})
	if err != nil {
		return nil, err
	}
	if t.w.Touch(nil); t.w.StandsIn() {
		t.w.Console.WarnIfUnjournalled(t.w.Journal.Tell(t.w.Writer, "cotenant: Your commits now go to the branch "+t.name+"."))
	}
	t.afterBringing(ctx, t.brought)
	if t.parked != "" {
		t.w.Console.Note("%s is parked; to go back to it: cotenant branch %s", t.parked, text.Quote(t.parked))
	}
	if t.former.Name != "" {
		t.w.Console.Note("%s had this branch, and is no longer active; its work is now yours", writer.Label(t.former.Writer))
		if _, err := provenance.Adopt(ctx, t.caller, provenance.AdoptOptions{From: t.former.Writer}); err != nil {
			t.w.Console.Warn("%v", err)
		}
	}
	return paths, nil
}

func (t *taking) plan(ctx context.Context, request *checkout.Request) error {
	recorded := t.w.Journal.AllBranches()
	if err := t.release(recorded, request); err != nil {
		return err
	}
	next, local, err := t.describe(ctx, request)
	if err != nil {
		return err
	}
	if next.Tip != local {
		request.Aside = landing.Move{
			Branch: t.name, Old: local, New: next.Tip, Reflog: "cotenant branch: taken by " + t.w.Writer,
		}
	}
	if local != "" && t.hasForgottenBranch() && t.seemsOnDisk(ctx, next) {
		request.Before = append(request.Before, next)
	}
	request.Put(recorded, next)
	return nil
}

// release plans that the branch's writer loses it, and that the caller gives up the one that it has.
func (t *taking) release(recorded journal.BranchList, request *checkout.Request) error {
	w := t.w
	t.former = journal.Branch{}
	for _, had := range recorded.OnDisk() {
		switch {
		case had.Place != journal.Held:
		case had.Name == t.name && had.Writer != w.Writer:
			if w.IsActive(had.Writer) || had.Writer == writer.Person {
				return failure.New(failure.Refused, "%s has the branch %s; nothing was changed",
					writer.Label(had.Writer), t.name).
					Fix("to build on it: cotenant branch NAME --from %s", text.Quote(t.name)).
					Fix("or choose another name, or have them give it up with cotenant branch --leave")
			}
			t.former = had
			request.After = append(request.After, branches.Ending(had, "was taken over by "+writer.Label(w.Writer)))
		case had.Name != t.name && had.Writer == w.Writer:
			had.Place, had.Parked = journal.Away, had.Tip != had.Fork
			if request.Put(recorded, had); had.Parked {
				t.parked = had.Name
			}
		}
	}
	return nil
}

// describe returns the record that the branch is to have, and where its ref is now.
func (t *taking) describe(ctx context.Context, request *checkout.Request) (next journal.Branch, local string, err error) {
	w, ground := t.w, t.ground(request.Move.Old, t.knownUpstream(ctx))
	next, known := w.Journal.AllBranches().Named(t.name)
	if !known {
		next = journal.Branch{Name: t.name, Base: t.baseRef(ground)}
	}
	local, worktree, err := w.Repo.FindBranch(ctx, t.name)
	if err != nil {
		return next, local, err
	} else if worktree != "" {
		return next, local, branches.CheckedOut(t.name, worktree)
	}
	tip := cmp.Or(local, next.Tip, t.remoteTip)
	isNew := tip == ""
	next = branches.ForgetReplaced(ctx, w, next, tip)
	if t.settled != nil {
		next, tip = *t.settled, t.settled.Tip
	}
	if t.from != "" {
		if tip != "" && tip != next.Fork { // one that has no commits yet may start again
			return next, local, t.refuseRestart(next)
		}
		if tip, err = t.startAt(ctx, &next); err != nil {
			return next, local, err
		}
	}
	if ground.Branches, err = t.layFooting(ctx, request, ground, &next); err != nil {
		return next, local, err
	}
	if lower, stands := ground.Branches.Under(next); stands && t.from != "" {
		tip = lower.Tip
	}
	tip = cmp.Or(tip, ground.Upstream, ground.Head)
	if isNew && t.bringsCommits {
		if t.brought, err = t.bringCommits(ctx, request, tip); err != nil {
			return next, local, err
		}
		tip, ground.Head = cmp.Or(t.brought.Side, tip), request.Move.New
	}
	next.Writer, next.Place, next.Parked, next.Made = w.Writer, journal.Held, false, next.Made || local == ""
	next, err = ground.At(ctx, w, next, tip)
	return next, local, err
}

func (t *taking) refuseRestart(existing journal.Branch) error {
	problem := failure.New(failure.Refused, "the branch %s exists, so it cannot start at %s; nothing was changed",
		t.name, t.from)
	if existing.OnDisk() && existing.Writer == t.w.Writer {
		return problem.Fix("to bring that into it: cotenant branch --update --from %s", text.Quote(t.from))
	}
	return problem.Fix("take it as it is: cotenant branch %s", text.Quote(t.name)).Fix("or choose another name")
}

// startAt gives a new branch the base that --from names, and returns that commit.
func (t *taking) startAt(ctx context.Context, next *journal.Branch) (string, error) {
	start, err := t.resolveFrom(ctx, t.from)
	if err != nil {
		return "", err
	}
	next.Fork = ""
	if lower := t.stackableAs(ctx, t.from); lower != "" {
		next.Base, next.Stacked = journal.Branch{Name: lower}.Ref(), true
		return start, t.refuseCircle(*next)
	}
	if ref := t.w.Repo.FullName(ctx, t.from); strings.HasPrefix(ref, "refs/remotes/") {
		next.Base, next.Stacked = ref, false
	}
	return start, nil
}

func (s *syncer) hasForgottenBranch() bool {
	return errors.Is(s.w.Journal.CheckBranchKnown(s.w.Writer), journal.ErrBranchForgotten)
}

// seemsOnDisk reports whether any of a branch's files differs from HEAD. A writer that names such a branch after its
// record was lost is taken at its word, as the branch's changes must not be made a second time.
func (s *syncer) seemsOnDisk(ctx context.Context, branch journal.Branch) bool {
	status, err := s.w.Repo.Status(ctx, git.StatusOptions{Paths: git.ChangedPaths(branch.Changes)})
	return err == nil && len(status.Entries) > 0
}
