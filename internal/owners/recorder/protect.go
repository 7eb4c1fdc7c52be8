package recorder

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Protect is Scan of the whole tree before something that may destroy it, such as a repository's hooks.
// A file that no snapshot can hold goes to the safety net. If that fails too, so does Protect.
func Protect(ctx context.Context, w *workspace.Workspace, reason string) (Dirty, error) {
	dirty, tree, err := scan(ctx, w, git.StatusOptions{}, reason)
	if err != nil || len(tree.Unsaved) == 0 {
		return dirty, err
	}
	// The net forgets the files that it is not told of, so the ignored ones must be listed too.
	if dirty, tree, err = ScanForNet(ctx, w, reason); err != nil {
		return dirty, err
	}
	self, _ := proc.Find(os.Getpid()) // where that is not known, the call ends by the clock
	call := safety.Call{Key: reason + " " + self.Key(), Reason: reason, Process: self.Key(), Space: proc.Space()}
	_, err = safety.CastAnywhere(ctx, w, ".", call, tree)
	return dirty, RefuseUncopied(w, err)
}

// RefuseUncopied words a *safety.UncopiedError for whoever typed a command. It returns nil for any other error.
func RefuseUncopied(w *workspace.Workspace, err error) error {
	var uncopied *safety.UncopiedError
	if !errors.As(err, &uncopied) {
		return nil
	}
	refusal := failure.New(failure.General, "%s is uncommitted, and cannot be copied first: %w",
		w.Paths.Shown(uncopied.Path), uncopied.Cause)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return refusal.Fix("run it again; each try goes on from where the last one stopped")
	case disk.Full(err):
		return refusal.Fix("free some space, as by: cotenant backup prune --all")
	}
	return refusal.Fix("see that it can be read, and that %s can be written", text.Quote(w.StateDir)).
		Fix("if it is untracked and nobody's work, have git ignore it: echo %s >>%s",
			text.Quote(git.IgnoreRule(uncopied.Path)), text.Quote(filepath.Join(w.Repo.CommonDir, "info", "exclude")))
}
