package staging

import (
	"cmp"
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/staging/internal/checkout"
)

// UndoCommit takes the caller's last commit back, also from under other writers', unless it has been pushed.
// No file changes, so its lines are uncommitted again, and the caller's. The result describes the commit that went.
func UndoCommit(ctx context.Context, caller Caller) (*Committed, error) {
	s, err := openSyncer(ctx, caller)
	if err == nil {
		err = rules.StopIfMoved(s.w, s.branch, nothingUndone, false)
	}
	if err != nil {
		return nil, err
	}
	lock, err := s.holdRemote(ctx) // so that no push sends the commit meanwhile
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	u := &undoing{syncer: s}
	if _, err := s.changeBranches(ctx, func(request *checkout.Request) error { return u.plan(ctx, request) }); err != nil {
		return nil, err
	}
	s.followCopies(ctx, u.target.Tip, u.tip, u.target.Tip)
	u.handBack(ctx)
	return &Committed{
		Commit: u.commit.ID, Branch: u.target.Name, Writer: s.w.Writer, Subject: u.commit.Subject,
		Paths: git.ChangedPaths(u.changes), Left: []string{},
	}, nil
}

const nothingUndone = "nothing was undone"

// An undoing is one commit being taken back.
type undoing struct {
	*syncer
	target  branches.Target
	commit  git.Commit
	tip     string       // of the target afterwards
	changes []git.Change // to what counts as committed for the caller
}

func (u *undoing) plan(ctx context.Context, request *checkout.Request) (err error) {
	if u.target, err = branches.TargetOf(ctx, u.w); err != nil {
		return err
	}
	if u.target.Taken != nil {
		if err := branches.Check(ctx, u.w, *u.target.Taken); err != nil {
			return err
		}
	}
	later, err := u.find(ctx)
	if err != nil {
		return err
	}
	rest, err := u.rearranger().Chain(ctx, later, u.commit.Parents[0])
	if err != nil {
		return err
	} else if rest.Stuck != nil {
		return u.refuseAsNeeded("the commit " + describeCommits([]git.Commit{*rest.Stuck}) + " by " + writer.Label(rest.Stuck.Writer))
	}
	u.tip, request.KeepsDisk, request.What = rest.Tip, true, "commit --undo"
	move := landing.Move{Branch: u.target.Name, Old: u.target.Tip, New: u.tip, Reflog: git.Reflog("cotenant commit --undo", u.commit.Subject)}
	if u.changes, err = u.w.Repo.Diff(ctx, move.Old, move.New); err != nil {
		return err
	}
	if u.target.Taken == nil {
		request.Move = move
	} else {
		next := *u.target.Taken
		next.Tip, next.Changes = u.tip, git.Combine(next.Changes, u.changes)
		request.Aside = move
		request.Put(u.w.Journal.AllBranches(), next)
	}
	return u.checkBranches(ctx, request)
}

// find sets the commit to take back, and returns those that came after it.
func (u *undoing) find(ctx context.Context) (later []git.Commit, err error) {
	commits, err := u.target.Commits(ctx, u.w)
	if err != nil {
		return nil, err
	}
	for _, commit := range slices.Backward(commits) {
		if commit.Own && len(commit.Parents) == 1 {
			u.commit = commit.Commit
			onlyHere, err := u.target.OnlyHere(ctx, u.w)
			if err == nil && !onlyHere[commit.ID] {
				err = u.refusePushed(ctx)
			}
			return later, err
		}
		later = slices.Insert(later, 0, commit.Commit)
	}
	if u.target.Taken == nil && u.target.Fork != "" {
		earlier, _ := branches.Target{Tip: u.target.Fork}.Commits(ctx, u.w) // they serve only the hint
		for _, commit := range slices.Backward(earlier) {
			if u.commit = commit.Commit; commit.Own && len(commit.Parents) == 1 {
				return nil, u.refusePushed(ctx)
			}
		}
	}
	return nil, failure.New(failure.General, "%s has no commit of yours to take back; %s", u.target.Name, nothingUndone).
		Fix("see who made which: cotenant log")
}

// checkBranches refuses to take away lines that a branch on disk has changed further.
func (u *undoing) checkBranches(ctx context.Context, request *checkout.Request) error {
	paths, onDisk := git.ChangedPaths(u.changes), u.w.Journal.Branches().With(request.After...)
	for _, branch := range onDisk {
		if !branch.Touches(paths...) || branch.Name == u.target.Name {
			continue
		}
		conflicts, err := branches.Conflicts(ctx, u.w, onDisk.Stack(branch), request.Move.New)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(conflicts, git.NewPathSet(paths).Covers) {
			return u.refuseAsNeeded("the branch " + branch.Name + " of " + writer.Label(branch.Writer))
		}
	}
	return nil
}

func (u *undoing) refusePushed(ctx context.Context) error {
	paths, _ := u.w.Repo.Diff(ctx, u.commit.Parents[0], u.commit.ID) // they serve only the hint
	id, files := text.Short(u.commit.ID), u.w.Paths.Arguments(git.ChangedPaths(paths)...)
	revert := "git diff --binary --no-ext-diff --src-prefix=a/ --dst-prefix=b/ " + id + " " + id + "~ | git apply"
	if top := u.w.Paths.Typed("."); top != "." {
		revert = "cd " + text.Quote(top) + " && " + revert
	}
	whose, as := "your", ""
	if u.w.StandsIn() {
		whose, as = writer.Label(u.w.Writer)+"'s", " --as "+text.Quote(u.w.Writer)
	}
	return failure.New(failure.Refused, "%s last commit, %s, has been pushed; %s",
		whose, describeCommits([]git.Commit{u.commit}), nothingUndone).
		Fix("to take its changes back in a new commit: cotenant run%s %s -- sh -c %s && cotenant commit%[1]s -m MESSAGE --mine %[2]s",
			as, files, text.Quote(revert))
}

func (u *undoing) refuseAsNeeded(by string) error {
	return failure.New(failure.Conflict, "%s stands on your last commit, %s; %s",
		by, describeCommits([]git.Commit{u.commit}), nothingUndone).
		Fix("edit the files, and make a new commit instead: cotenant commit -m MESSAGE --mine")
}

// handBack journals each file as if a pull had taken the commit's lines out, and the caller had written them again.
// The history may no longer reach back to when they were written, or may know them as somebody else's.
// Where they have been changed since, that history must do.
func (u *undoing) handBack(ctx context.Context) {
	changes := u.changes
	if u.target.Taken != nil {
		changes = u.inView(ctx)
	}
	release, err := landing.Hold(ctx, u.w, git.ChangedPaths(changes))
	if err != nil {
		u.w.Console.WarnIfUnjournalled(err)
		return
	}
	defer release()
	for _, change := range changes {
		committed, oldErr := u.w.CheckedOut(ctx, change.Path, change.Old)
		undone, newErr := u.w.CheckedOut(ctx, change.Path, change.New)
		now, readErr := landing.Read(u.w, change.Path)
		if cmp.Or(oldErr, newErr, readErr) != nil || change.Old.Mode == git.ModeSubmodule {
			continue
		}
		takeOut := landing.Change{Path: change.Path, Base: committed, Wanted: undone, Source: landing.FromBranch}
		without, err := takeOut.Onto(ctx, u.w, now)
		if err != nil || without.Version == now.Version {
			continue
		}
		for _, file := range []snapshot.File{undone, without, now} {
			u.w.Snapshot(change.Path, file)
		}
		pull := journal.Event{Kind: journal.Pull, Likely: true, Path: change.Path, Before: now.Version, After: without.Version}
		pull.OldHead, pull.NewHead = committed.Version, undone.Version
		recorder.Record(ctx, u.w, pull, journal.Event{
			Kind: journal.Write, Path: change.Path, Before: without.Version, After: now.Version, Note: "its commit was undone",
		})
	}
}

// inView returns how the undo has changed the view of the caller's branch, or nothing if that cannot be told.
func (u *undoing) inView(ctx context.Context) []git.Change {
	head, _ := u.w.Repo.Head(ctx)
	next, _ := u.w.Journal.BranchOf(u.w.Writer)
	before, beforeErr := branches.View(ctx, u.w, *u.target.Taken, head)
	after, err := branches.View(ctx, u.w, next, head)
	if beforeErr != nil || err != nil {
		return nil
	}
	back := make([]git.Change, len(before))
	for i, change := range before {
		back[i] = git.Change{Path: change.Path, Old: change.New, New: change.Old}
	}
	return git.Combine(back, after)
}
