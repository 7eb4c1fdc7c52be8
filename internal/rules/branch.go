package rules

import (
	"context"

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
