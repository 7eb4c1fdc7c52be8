package hookrun

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/private"
	"github.com/cotenant/cotenant/internal/tree/rules"
)

// ErrRestaged reports that somebody changed the shared index while the hooks of a plain git commit ran.
var ErrRestaged = failure.New(failure.Conflict,
	"the index changed while the hooks ran, so they did not judge this commit; nothing was committed").
	Fix("commit again; this uses an index of its own: cotenant commit -m MESSAGE FILE...")

// errHeadMoved says why git would fail: it moves the branch only from the commit that it read before the hooks.
var errHeadMoved = failure.New(failure.Conflict,
	"the branch moved while the hooks ran, so they did not judge this commit; nothing was committed").
	Fix("commit again; this waits its turn: cotenant commit -m MESSAGE FILE...")

func (s *Site) commitInPrivate(
	ctx context.Context, parent string, changes []git.Change, steps Steps,
) ([]git.Change, error) {
	outcome, err := s.Try(ctx, Attempt{Parent: parent, Changes: changes, Steps: steps})
	if err := cmp.Or(err, outcome.Keep(ctx)); err != nil {
		return nil, err
	}
	if s.index.Index == s.w.Repo.Index { // a plain git commit holds no lock while its hooks run
		if head, _ := s.w.Repo.Head(ctx); head != parent {
			return nil, errHeadMoved
		}
		now, err := s.index.Staged(ctx, parent)
		if err != nil {
			return nil, err
		}
		if !slices.Equal(now, changes) {
			return nil, ErrRestaged
		}
	}
	return outcome.Staged, restage(ctx, s.index, outcome.Staged)
}

// inPrivateTree calls run with a tree that holds a content, and returns what the hooks did there, even if they failed.
func (s *Site) inPrivateTree(
	ctx context.Context, content private.Content, run func(*private.Tree) error,
) (*private.Effects, error) {
	content.Shared = s.status
	tree, err := private.Take(ctx, s.w, s.Settings)
	defer tree.Release()
	if err == nil {
		err = tree.Fill(ctx, content)
	}
	if err != nil {
		return &private.Effects{}, failure.From(err).Fix("%s", private.OfferSharedTree(s.w))
	}
	return tree.RunHooks(ctx, string(s.event), content, func() error {
		err := run(tree)
		if err == nil {
			s.warnOfMissingTools(tree)
		}
		return err
	})
}

// startPrivate runs a call's hooks in a private tree. It fails if that tree lacks the shared tree's hook.
// The hooks print to held, unless that is nil.
func (s *Site) startPrivate(ctx context.Context, tree *private.Tree, call Call, held *os.File) error {
	repo := tree.Repo().Preparing(nil)
	there := New(s.w.WithRepo(repo), tree.Settings())
	neighbours := git.NewPathSet(tree.NeighboursHookFiles())
	switch isNeighbours := slices.ContainsFunc(s.filesInTree(call.Event), neighbours.Covers); {
	case there.Has(call.Event):
	case isNeighbours, call.Chain == nil && !s.Has(call.Event): // the commit has none, as it may have deleted it
		return nil
	default:
		return failure.New(failure.General, "the %s hook is missing from the private tree, where it was to run",
			call.Event).
			Fix("if it leads to a file that is not committed, commit that first; "+
				"if the file is ignored, list it in try.share").
			Fix("%s", private.OfferSharedTree(s.w))
	}
	// If cotenant is reached again there, it makes no checks, and only runs the hooks that it stands in for.
	cmd, err := there.command(ctx, call, repo.Dir,
		[]string{insideVariable(repo), s.writerVariable(), ThenVariable, JoinedVariable})
	if err != nil {
		return err
	}
	if err := tree.Enter(cmd); err != nil {
		return err
	}
	if call.Event.rule().onCommit {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE=.git/index")
	}
	if len(neighbours) > 0 { // a framework that is installed fails without its settings
		cmd.Env = append(cmd.Env, "PRE_COMMIT_ALLOW_NO_CONFIG=1")
	}
	if held != nil {
		cmd.Stdout, cmd.Stderr = held, held
	}
	err = start(ctx, call.Event, cmd)
	var failed *hookFailed
	switch {
	case !errors.As(err, &failed):
		return err
	case errors.Is(failed.cause, proc.ErrInterrupted):
		return failed.cause
	}
	return s.explainPrivateFailure(ctx, tree, failed)
}

func (s *Site) explainPrivateFailure(ctx context.Context, tree *private.Tree, failed *hookFailed) error {
	judged := "the commit"
	if failed.event == PrePush {
		judged = "what is pushed"
	}
	problem := failure.New(failure.General, "%w", failed).Show("  it ran in a private tree of exactly " + judged)
	landed := s.committedMeanwhile(ctx, tree)
	if len(landed) > 0 {
		problem.Show(", on top of what has just been committed to " + text.Some(s.w.Paths.AllTyped(landed), 5))
	}
	outside := lists.Filter(s.outside, func(file *attribution.File) bool { return !slices.Contains(landed, file.Path) })
	if len(outside) > 0 {
		problem.Show(", without this uncommitted work:\n" + rules.ListSomeOwners(s.w, outside, 8))
	} else {
		problem.Show("\n")
	}
	problem.Fix("fix what it reported, or commit first what it depends on, then run the same command again")
	tree.ExplainMisfits(problem)
	if unlike := tree.DescribeUnshared() + tree.DescribeRedirected(); unlike != "" {
		problem.Show(unlike).Fix("%s", private.OfferSharedTree(s.w))
	}
	return problem
}

// committedMeanwhile lists the files that other commits changed between Choose and a commit's hooks.
func (s *Site) committedMeanwhile(ctx context.Context, tree *private.Tree) []string {
	parent, _ := tree.Repo().Head(ctx)
	if s.event != PreCommit || s.callerHasBranch() || parent == s.status.Head {
		return nil
	}
	landed, _ := s.w.Repo.Diff(ctx, s.status.Head, parent) // the failure is reported without them
	return git.ChangedPaths(landed)
}

// warnOfMissingTools spots a hook that runs a program only if it is there, and so may have passed for want of it.
func (s *Site) warnOfMissingTools(tree *private.Tree) {
	for _, word := range s.words(s.event) {
		file := path.Clean(word)
		if !tree.Lacks(file) {
			continue
		}
		if info, err := os.Stat(s.w.Repo.Abs(file)); err == nil && snapshot.ModeOf(info) == git.ModeExecutable {
			s.w.Console.Warn("the %s hook names %s, which is ignored and so was not in its private tree; "+
				"to link it in, list it in try.share", s.event, s.w.Paths.Shown(file))
		}
	}
}
