// Package staging stages, commits, pulls and pushes in a working tree that other
// writers are using, and leaves their changes exactly as they are.
//
// The result types are those that the commands print with --json. An error that
// has an ExitCode() int method carries the command's exit status.
package staging

import (
	"context"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/provenance"
)

// A Caller says who is asking and from where. See [provenance.Caller].
type Caller = provenance.Caller

func refuseDuringOperation(ctx context.Context, w *workspace.Workspace) error {
	operation := w.Repo.Operation(ctx)
	if operation == "" {
		return nil
	}
	return failure.New(failure.Refused, "a %s is in progress; nothing was changed", operation).
		Fix("finish it with git %s --continue, or ask whoever began it", operation)
}

func currentBranch(ctx context.Context, w *workspace.Workspace) (string, error) {
	if err := refuseDuringOperation(ctx, w); err != nil {
		return "", err
	}
	branch, err := w.Repo.Branch(ctx)
	if err == nil && branch == "" {
		err = failure.New(failure.Refused, "HEAD is detached, so there is no branch to work on; nothing was changed").
			Fix("make one here: git switch -c NAME")
	}
	return branch, err
}
