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
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/staging/internal/scratch"
)

// UpdateBranch merges the base's new commits into the caller's branch.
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
	label := cmp.Or(options.From, git.ShortName(branch.Base))
	theirs, err := s.resolveFrom(ctx, cmp.Or(options.From, branch.Base))
	if err != nil {
		return nil, err
	}
	tip, conflicts, err := s.mergeInto(ctx, branch, theirs, label)
	if len(conflicts) > 0 {
		err = s.refuseUpdate(ctx, branch, theirs, label, conflicts)
	}
	if err != nil || tip == branch.Tip {
		return s.branched(ctx, nil, err)
	}
	pulled, err := s.moveOwn(ctx, landing.Move{
		Branch: branch.Name, Old: branch.Tip, New: tip, Reflog: "cotenant branch: merged " + label,
	}, upstream)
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
	tree, conflicts, err := branches.Merge(ctx, s.w, branch.Tip, theirs)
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

func (s *syncer) refuseUpdate(
	ctx context.Context, branch journal.Branch, theirs, label string, conflicts []string,
) error {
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
	if base, _ := s.w.Repo.Resolve(ctx, branch.Base); base != theirs {
		return problem.Fix("wait until %s has those commits, and then run cotenant branch --update",
			git.ShortName(branch.Base))
	}
	problem.Fix("settle it in a scratch worktree, leaving this one alone: cotenant pull --resolve")
	return merge.AdviseOnLocks(problem, conflicts)
}

// resolveOwn begins to settle the caller's branch's conflict: with what others pushed to it, or else with its base.
// It returns nil if there is neither.
func (s *syncer) resolveOwn(ctx context.Context, branch journal.Branch) (*scratch.Worktree, error) {
	if err := branches.Check(ctx, s.w, branch); err != nil {
		return nil, err
	}
	published, err := s.fetchPublished(ctx)
	if err != nil {
		return nil, err
	}
	if own, err := s.forBranch(ctx, branch.Name); err == nil {
		remote := published[branch.Name]
		if remote.Tip != "" && !remote.Gone && own.hasNews(ctx, branch.Tip, remote.Tip) {
			return own.beginResolution(ctx, branch.Tip, remote.Tip)
		}
	}
	if _, err := s.fetchBase(ctx, branch); err != nil {
		return nil, err
	}
	base, err := s.resolveFrom(ctx, branch.Base)
	if err != nil {
		return nil, err
	}
	label := git.ShortName(branch.Base)
	if _, conflicts, err := s.mergeInto(ctx, branch, base, label); len(conflicts) == 0 {
		return nil, err
	}
	if base, err = branches.SideFor(ctx, s.w, branch.Tip, base); err != nil {
		return nil, err
	}
	begun := journal.Resolution{Branch: branch.Name, Head: branch.Tip, Upstream: base, Writer: s.w.Writer, Aside: true}
	return scratch.Merge(ctx, s.w, begun, branch.Tip, s.mergeMessage(label, branch.Name))
}

// continueOwn moves the caller's branch to what was settled, with any commits made to it meanwhile on top.
func (s *syncer) continueOwn(ctx context.Context, begun journal.Resolution, settled string) (*Pulled, error) {
	branch, has := s.w.Journal.BranchOf(s.w.Writer)
	if !has || branch.Name != begun.Branch {
		return nil, failure.New(failure.Refused,
			"the conflict being settled is that of %s, which is not your branch; nothing was changed", begun.Branch).
			Fix("leave it to %s, or if that writer has gone: cotenant branch %s",
				writer.Label(begun.Writer), text.Quote(begun.Branch))
	}
	if landed, _ := s.w.Repo.IsAncestor(ctx, settled, branch.Ref()); landed { // an interrupted --continue got this far
		return &Pulled{Branch: s.branch, Upstream: s.upstream(), Paths: []string{}, Moved: branch.Name}, nil
	}
	if err := branches.Check(ctx, s.w, branch); err != nil {
		return nil, err
	}
	if grew, _ := s.w.Repo.IsAncestor(ctx, begun.Head, branch.Tip); !grew {
		return nil, errRewrittenMeanwhile()
	}
	tip, _, err := s.replayer().Replay(ctx, begun.Head, branch.Tip, settled)
	if err != nil {
		return nil, err
	}
	move := landing.Move{Branch: branch.Name, Old: branch.Tip, New: tip, Reflog: "cotenant pull --continue"}
	return s.moveOwn(ctx, move, s.knownUpstream(ctx))
}
