package private

import (
	"context"
	"os/exec"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Export runs cmd in a tree that holds all of a commit and nothing else, as a deployment needs: the tree is never
// sparse, and has no ignored file and nothing that an earlier command built.
func Export(ctx context.Context, w *workspace.Workspace, settings git.Settings, commit string, cmd *exec.Cmd) error {
	shared, err := w.Repo.Status(ctx, git.StatusOptions{Ignored: true})
	if err != nil {
		return err
	}
	tree, err := take(ctx, w, settings, true)
	if err != nil {
		return err
	}
	defer tree.Release()
	if err := tree.Fill(ctx, Content{Parent: commit, Shared: shared}); err != nil {
		return err
	}
	if below, found := tree.callersDir(); !found {
		return failure.New(failure.General, "the commit %s has no directory %s; nothing was run",
			text.Short(commit), text.Name(below)).Fix("push it first, or run this from the root")
	}
	return tree.Run(ctx, cmd)
}
