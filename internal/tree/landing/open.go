package landing

import (
	"context"

	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// Open opens the caller's workspace for a command, first recovering from any that was killed.
func Open(ctx context.Context, caller console.Request) (*workspace.Workspace, error) {
	w, err := workspace.Open(ctx, caller)
	return recovered(ctx, w, err)
}

// OpenAnywhere is OpenPaths for a command that also works in a folder that is no repository.
func OpenAnywhere(ctx context.Context, caller console.Request, typed []string) (*workspace.Workspace, []string, error) {
	w, err := workspace.OpenAnywhere(ctx, caller)
	if w, err = recovered(ctx, w, err); err != nil {
		return nil, nil, err
	}
	paths, err := w.Paths.Relatives(typed)
	return w, paths, err
}

func recovered(ctx context.Context, w *workspace.Workspace, err error) (*workspace.Workspace, error) {
	if err != nil {
		return nil, err
	}
	if err := Recover(ctx, w); err != nil {
		w.Console.Warn("%v", err)
	}
	return w, nil
}

// OpenPaths is Open that also makes the typed paths relative to the root.
func OpenPaths(ctx context.Context, caller console.Request, typed []string) (*workspace.Workspace, []string, error) {
	w, err := Open(ctx, caller)
	if err != nil {
		return nil, nil, err
	}
	paths, err := w.Paths.Relatives(typed)
	return w, paths, err
}
