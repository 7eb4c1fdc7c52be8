package staging

import (
	"cmp"
	"context"
	"errors"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
	"github.com/cotenant/cotenant/staging/internal/scratch"
)

// Resolve starts a rebase of the local commits in a scratch worktree, and
// returns its path. Settle the conflicts there, then call Continue or Abort.
func Resolve(ctx context.Context, caller Caller) (string, error) {
	return resolve(ctx, caller, "", func(s *syncer) (tree *scratch.Worktree, err error) {
		if own, has := s.w.Journal.BranchOf(s.w.Writer); has {
			tree, err = s.resolveOwn(ctx, own, "")
		}
		if tree == nil && err == nil {
			return s.resolveCheckedOut(ctx)
		}
		return tree, err
	})
}

// resolve opens the scratch worktree through begin, and returns its path. name is the branch that it is for, if that
// is neither the caller's nor the checked-out one.
func resolve(
	ctx context.Context, caller Caller, name string, begin func(*syncer) (*scratch.Worktree, error),
) (string, error) {
	s, lock, err := openResolver(ctx, caller)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	dir := s.w.Journal.ResolutionDir()
	own, _ := s.w.Journal.BranchOf(s.w.Writer)
	if tree, err := scratch.Open(ctx, s.w); err == nil {
		isOtherBranch := tree.Begun.Aside && tree.Begun.Branch != cmp.Or(name, own.Name)
		if isOtherBranch || !tree.Begun.Aside && name != "" {
			return "", failure.New(failure.Busy,
				"%s is settling a conflict of %s, and there is one scratch worktree; nothing was changed",
				writer.Label(tree.Begun.Writer), tree.Begun.Branch).
				Fix("run this again once they have finished, or if they have gone: cotenant pull --abort")
		}
		s.w.Console.Note("%s has already begun settling this", writer.Label(tree.Begun.Writer))
		return dir, nil
	} else if errors.Is(err, record.ErrNewer) {
		return "", err
	}
	tree, err := begin(s)
	if err != nil {
		return "", err
	}
	conflicts, err := tree.Drive(ctx)
	if len(conflicts) > 0 {
		s.w.Console.Note("edit %s in the scratch worktree, then run: cotenant pull --continue",
			text.Some(conflicts, 10))
	} else if err == nil {
		s.w.Console.Note("nothing conflicts; finish with: cotenant pull --continue")
	}
	return dir, err
}

func (s *syncer) resolveCheckedOut(ctx context.Context) (*scratch.Worktree, error) {
	if err := s.needUpstream(); err != nil {
		return nil, err
	}
	upstream, err := s.fetch(ctx)
	if err != nil {
		return nil, err
	}
	head, err := s.w.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	if head == "" {
		return nil, failure.New(failure.General, "the branch %s has no commits that could conflict", s.branch).
			Fix("run: cotenant pull")
	}
	return s.beginResolution(ctx, head, upstream)
}

// beginResolution starts a rebase in the scratch worktree, or a merge if the local commits include one.
func (s *syncer) beginResolution(ctx context.Context, head, upstream string) (*scratch.Worktree, error) {
	begun := journal.Resolution{Branch: s.branch, Head: head, Upstream: upstream, Writer: s.w.Writer, Aside: s.taken}
	replayer := s.replayer()
	fork, err := replayer.ForkPoint(ctx, s.branch, head, upstream)
	if err != nil {
		return nil, err
	}
	if err := s.checkSignature(ctx, upstream); err != nil {
		return nil, err
	}
	if fork, head, err = replayer.GraftAmended(ctx, s.branch, fork, head, upstream); err != nil {
		return nil, err
	}
	if fork, err = replayer.PastSquash(ctx, fork, head, upstream); err != nil {
		return nil, err
	}
	merges, err := s.w.Repo.Log(ctx, "-1", "--merges", fork+".."+head, "--")
	if err != nil {
		return nil, err
	}
	if len(merges) > 0 { // a rebase would lose what was done in the merge itself
		if kept, err := s.w.Repo.IsAncestor(ctx, fork, upstream); err != nil {
			return nil, err
		} else if kept {
			return scratch.Merge(ctx, s.w, begun, head, "Merge "+s.upstream()+" into "+s.branch)
		}
		// And a merge would bring back what a forced push removed.
		s.w.Console.Note("the local commits include a merge, so they become one commit")
		squashed := git.RawCommit{
			Tree: head + "^{tree}", Parents: []string{fork},
			Message: "Combine the local commits up to " + text.Short(head) + "\n",
		}
		if head, err = s.w.Repo.WriteCommit(ctx, squashed, false); err != nil {
			return nil, err
		}
	}
	if err := s.askPreRebase(ctx, fork, upstream); err != nil {
		return nil, err
	}
	if fork, head, err = replayer.PremergeLedgers(ctx, fork, head, upstream); err != nil {
		return nil, err
	}
	return scratch.Rebase(ctx, s.w, begun, fork, head)
}

// sharedTree lets a command be typed inside the scratch worktree.
func sharedTree(ctx context.Context, caller Caller) Caller {
	if w, err := workspace.OpenLenient(ctx, caller); err == nil {
		caller.Dir = cmp.Or(journal.SharedRootOf(w.Repo.Root), caller.Dir)
	}
	return caller
}

func openResolver(ctx context.Context, caller Caller) (*syncer, *remoteLock, error) {
	s, err := openSyncer(ctx, sharedTree(ctx, caller))
	if err != nil {
		return nil, nil, err
	}
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return nil, nil, err
	}
	s.w.Console.WarnIfUnjournalled(s.w.Journal.NoteSharedRoot(s.w.Repo.Root))
	return s, lock, nil
}

// resolveAgain gives up the conflict that is being settled, and begins afresh.
const resolveAgain = "cotenant pull --abort && cotenant pull --resolve"

// Continue finishes what Resolve began, and moves the shared tree to the result as Pull would.
// Commits made in the shared tree meanwhile go on top.
func Continue(ctx context.Context, caller Caller, options PullOptions) (*Pulled, error) {
	s, lock, err := openResolver(ctx, caller)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	tree, err := scratch.Open(ctx, s.w)
	if err != nil {
		return nil, err
	}
	begun := tree.Begun
	s.continuing = true
	conflicts, err := tree.Drive(ctx)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		return nil, failure.New(failure.Conflict, "conflicts are still open in %s; the shared tree was not changed",
			text.Name(tree.Repo.Root)).
			About(conflicts...).Show(text.List(conflicts)).
			Fix("edit them there (git add one that is right as it stands), then run: cotenant pull --continue").
			Fix("or give up: cotenant pull --abort")
	}
	settled, err := tree.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	if joined, _ := s.w.Repo.IsAncestor(ctx, begun.Upstream, settled); !joined {
		return nil, failure.New(failure.Conflict, "the scratch worktree no longer holds %s; nothing was changed",
			s.upstream()).
			Fix("start again: %s", resolveAgain)
	}
	var pulled *Pulled
	if begun.Aside {
		pulled, err = s.continueOwn(ctx, begun, settled)
	} else {
		pulled, err = s.continueCheckedOut(ctx, begun, settled, options.Carry)
	}
	if err != nil {
		return nil, err
	}
	return pulled, tree.Close(ctx)
}

func (s *syncer) continueCheckedOut(
	ctx context.Context, begun journal.Resolution, settled string, carry bool,
) (*Pulled, error) {
	return s.advance(ctx, begun.Upstream, carry, func(head string) (string, int, error) {
		if landed, _ := s.w.Repo.IsAncestor(ctx, settled, head); landed { // an interrupted --continue got this far
			return head, 0, nil
		}
		if grew, _ := s.w.Repo.IsAncestor(ctx, begun.Head, head); !grew || begun.Branch != s.branch {
			return "", 0, errRewrittenMeanwhile()
		}
		resolved, logErr := s.w.Repo.Log(ctx, settled, "^"+begun.Upstream, "--")
		tip, count, err := s.replayer().Replay(ctx, begun.Head, head, settled)
		return tip, len(resolved) + count, cmp.Or(err, logErr)
	})
}

func errRewrittenMeanwhile() error {
	return failure.New(failure.Conflict, "the branch was switched or rewritten since --resolve; nothing was changed").
		Fix("start again: cotenant pull --abort, then cotenant pull")
}

// Abort gives up what Resolve began. Edits made in the scratch worktree are kept as backups.
func Abort(ctx context.Context, caller Caller) error {
	w, err := landing.Open(ctx, sharedTree(ctx, caller))
	if err != nil {
		return err
	}
	s := &syncer{w: w, caller: caller, hooks: hookrun.New(w, nil)} // giving up needs no branch or upstream
	lock, err := s.holdRemote(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	tree, err := scratch.Open(ctx, s.w)
	if errors.Is(err, scratch.ErrNone) {
		s.w.Console.Note("no conflict is being settled")
		return nil
	} else if err != nil {
		return err
	}
	if err := tree.PreserveCommitted(ctx); err != nil {
		return err
	}
	return tree.Close(ctx)
}
