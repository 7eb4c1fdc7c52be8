package rules

import (
	"context"
	"errors"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
)

// RefuseDuringOperation stops a command while a merge, rebase or the like is in progress.
func RefuseDuringOperation(ctx context.Context, w *workspace.Workspace) error {
	operation := w.Repo.Operation(ctx)
	if operation == "" {
		return nil
	}
	return refuse("a %s is in progress; nothing was changed", operation).
		Fix("finish it with git %s --continue, or ask whoever began it", operation)
}

// CurrentBranch returns the branch that a command may move, or refuses.
func CurrentBranch(ctx context.Context, w *workspace.Workspace) (string, error) {
	if err := RefuseDuringOperation(ctx, w); err != nil {
		return "", err
	}
	branch, err := w.Repo.Branch(ctx)
	if err == nil && branch == "" {
		err = refuse("HEAD is detached, so there is no branch to work on; nothing was changed").
			Fix("make one here: git switch -c NAME")
	}
	return branch, err
}

// checkDestination refuses a commit by git that would go to another branch than its maker expects.
func (p pending) checkDestination(ctx context.Context) error {
	if p.Instead == nil || p.merging() {
		return nil
	}
	branch, err := p.w.Repo.Branch(ctx)
	if err != nil || branch == "" {
		return err
	}
	if taken, has := p.w.Journal.BranchOf(p.w.Writer); has && taken.Name != branch {
		files := "" // the person's changes are not known, and so must be named
		if !p.w.Named() {
			files = p.w.Paths.Arguments(git.ChangedPaths(p.Changes)...)
		} else if len(p.Changes) > 0 {
			files = "--mine " + p.w.Paths.Arguments(git.ChangedPaths(p.Changes)...)
		}
		return refuse("git would commit to %s, and your branch is %s", branch, taken.Name).
			Fix("commit to yours: %s", p.Instead(files))
	}
	return StopIfMoved(p.w, branch, nothingCommitted, false)
}

// StopIfMoved stops a writer once, if its work would now go to the checked-out branch and last went to another:
// somebody has switched branch, or the one that it had taken has ended. A dry run does not count as the once.
func StopIfMoved(w *workspace.Workspace, branch, outcome string, dryRun bool) error {
	if err := RequireKnownBranch(w, outcome); err != nil {
		return err
	}
	previous := w.Journal.Writer(w.Writer).Branch
	lost, hasLost := w.Journal.LostBranchOf(w.Writer)
	if !dryRun {
		w.SawBranch(branch)
	}
	if !dryRun && hasLost {
		w.Console.WarnIfUnjournalled(w.Journal.PutBranches(journal.Branch{Writer: w.Writer}))
	}
	const again = "if %s is where this belongs, run the same command again"
	switch _, has := w.Journal.BranchOf(w.Writer); {
	case hasLost && lost.Name != branch:
		refusal := refuse("your branch %s %s, so you are back on %s", lost.Name, lost.Ended, branch).WithOutcome(outcome)
		if lost.Ended == branches.WasParked {
			return refusal.Fix("take it up again: cotenant branch %s", text.Quote(lost.Name)).Fix(again, branch)
		}
		return refusal.Fix("for another pull request, take a new one: cotenant branch NAME").Fix(again, branch)
	case !has && !hasLost && w.Named() && !w.StandsIn() && previous != "" && previous != branch:
		return refuse("the branch was switched from %s to %s since your last command", previous, branch).
			WithOutcome(outcome).Fix(again, branch).AskThePerson()
	}
	return nil
}

// RequireKnownBranch stops a writer whose commits might go to the wrong branch, because the record of that is lost.
func RequireKnownBranch(w *workspace.Workspace, outcome string) error {
	err := w.Journal.CheckBranchKnown(w.Writer)
	if err == nil {
		return nil
	} else if !errors.Is(err, journal.ErrBranchForgotten) {
		return failure.From(err).WithOutcome(outcome)
	}
	return refuse("%w, so it is not known where your commits go", err).WithOutcome(outcome).
		Fix("if you had a branch of your own, take it again; git branch lists them: cotenant branch NAME").
		Fix("if you had none: cotenant branch --leave")
}
