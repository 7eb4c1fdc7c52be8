package staging

import (
	"cmp"
	"context"
	"strings"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// UpdateBranch merges the base's new commits into the caller's branch. A stacked branch has its commits made again on
// top of them instead, as the base may have been rewritten or squashed.
// A conflict changes nothing, and Resolve settles it.
func UpdateBranch(ctx context.Context, caller Caller, options BranchOptions) (*Branched, error) {
	s, err := openSyncer(ctx, caller)
	if err != nil {
		return nil, err
	}
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	branch, has := s.w.Journal.BranchOf(s.w.Writer)
	if !has {
		return nil, cmp.Or(rules.RequireKnownBranch(s.w, "nothing was changed"), errNoBranch())
	}
	if err := branches.Check(ctx, s.w, branch); err != nil {
		return nil, err
	}
	upstream, err := s.fetchBase(ctx, branch)
	if err != nil {
		return nil, err
	}
	s.catchUpUnder(ctx, branch, upstream)
	if branch, has = s.w.Journal.BranchOf(s.w.Writer); !has { // it had been merged into the one under it
		return s.branched(ctx, nil, nil)
	}
	u, err := s.planUpdate(ctx, branch, options.From, upstream)
	if err != nil {
		return nil, err
	}
	tip, conflicts, err := s.nextTip(ctx, u)
	if len(conflicts) > 0 {
		err = s.refuseUpdate(ctx, u, conflicts)
	}
	if failure.Is(err, failure.Conflict) && u.branch.Base != branch.Base && options.From != "" {
		problem := failure.From(err)
		problem.Fixes = []string{"settle it in a scratch worktree: cotenant branch --update --resolve --from " + text.Quote(options.From)}
		err = problem
	}
	if err != nil || tip == branch.Tip && u.branch.Base == branch.Base {
		return s.branched(ctx, nil, err)
	}
	move := branchMove{Move: landing.Move{
		Branch: branch.Name, Old: branch.Tip, New: tip, Reflog: "cotenant branch: updated from " + u.label,
	}}
	if u.branch.Stacked {
		becomes := u.result(s.w.Journal.Branches())
		move.becomes = &becomes
	}
	pulled, err := s.moveBranch(ctx, move, upstream)
	if err != nil {
		return nil, err
	}
	return s.branched(ctx, pulled.Paths, nil)
}

// fetchBase fetches a branch's base if that is on a remote.
// It returns the tip of the checked-out branch's upstream, or "".
func (s *syncer) fetchBase(ctx context.Context, branch journal.Branch) (string, error) {
	if short, remote := strings.CutPrefix(branch.Base, "refs/remotes/"); remote && branch.Base != s.tracking() {
		base := &syncer{w: s.w, hooks: s.hooks}
		base.remote, short, _ = strings.Cut(short, "/")
		base.merge = "refs/heads/" + short
		if _, err := base.fetch(ctx); err != nil {
			return "", err
		}
	}
	if s.remote == "" {
		return "", nil
	}
	return s.fetch(ctx)
}

// mergeInto returns a commit that has both a branch's tip and theirs, or else the files in conflict.
func (s *syncer) mergeInto(
	ctx context.Context, branch journal.Branch, theirs, label string,
) (tip string, conflicts []string, err error) {
	switch fork, err := s.w.Repo.MergeBase(ctx, branch.Tip, theirs); {
	case err != nil || fork == theirs:
		return branch.Tip, nil, err
	case fork == branch.Tip:
		return theirs, nil, s.checkSignature(ctx, theirs)
	}
	if err := s.checkSignature(ctx, theirs); err != nil {
		return "", nil, err
	}
	tree, conflicts, err := branches.Merge(ctx, s.w, branch, theirs)
	if err != nil || len(conflicts) > 0 {
		return "", conflicts, err
	}
	commit := git.RawCommit{
		Tree: tree, Parents: []string{branch.Tip, theirs}, Message: s.mergeMessage(label, branch.Name),
	}
	tip, err = s.w.Repo.WriteCommit(ctx, commit, s.hooks.Settings.Bool("commit.gpgsign"))
	return tip, nil, err
}

func (s *syncer) mergeMessage(from, into string) string {
	message := "Merge " + from + " into " + into + "\n"
	if s.w.Named() {
		message += "\n" + git.WriterTrailer + ": " + s.w.Writer + "\n"
	}
	return message
}

func (s *syncer) refuseUpdate(ctx context.Context, u update, conflicts []string) error {
	branch, theirs, label := u.branch, u.theirs, u.label
	problem := failure.New(failure.Conflict, "%s conflicts with %s in %s; nothing was changed",
		branch.Name, label, text.Some(s.w.Paths.AllTyped(conflicts), 5)).
		About(conflicts...)
	fork, _ := s.w.Repo.MergeBase(ctx, branch.Tip, theirs) // a side that cannot be read shows as empty
	for _, path := range conflicts[:min(len(conflicts), 3)] {
		base, _ := s.w.FileAt(ctx, fork, path)
		incoming, _ := s.w.FileAt(ctx, theirs, path)
		ours, _ := s.w.FileAt(ctx, branch.Tip, path)
		sides := merge.Sides{Base: base.Content, Theirs: incoming.Content, Ours: ours.Content}
		problem.Show(merge.Describe(s.w.Paths.Shown(path), sides, "on "+branch.Name))
	}
	if !u.onBase {
		return problem.Fix("settle it in a scratch worktree: cotenant branch --update --resolve --from %s", text.Quote(label)).
			Fix("or wait until %s has those commits, and then run cotenant branch --update", git.ShortName(branch.Base))
	}
	problem.Fix("settle it in a scratch worktree, leaving this one alone: cotenant pull --resolve")
	return merge.AdviseOnLocks(problem, conflicts)
}
