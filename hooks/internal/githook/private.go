package githook

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/private"
	"github.com/cotenant/cotenant/internal/tree/shield"
)

// runInPrivate runs the hook that git is calling once more, in a private tree, if hooks.tree says so.
// When that reaches cotenant again, it makes no checks and only runs the repository's other hooks.
func (h *hook) runInPrivate(ctx context.Context) (ran bool, err error) {
	// Where the framework has displaced our script, it goes on to run in the shared tree whatever we do.
	if h.Event != "pre-commit" && h.Event != "pre-push" || strings.HasSuffix(h.Script, ".legacy") {
		return false, nil
	}
	settings, err := h.w.Repo.Settings(ctx)
	if err != nil {
		return false, err
	}
	h.w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, h.w))
	hooks, err := private.HooksFor(ctx, shield.Hooks{Workspace: h.w, Settings: settings}, h.Event, h.w.Repo)
	if hooks == nil {
		return false, err
	}
	call := git.HookCall{Event: h.Event, Args: h.Args, Input: h.input, Env: []string{setup.ThenVariable, setup.JoinedVariable}, FileOnly: true}
	if h.Event == "pre-push" {
		return true, hooks.Push(ctx, call)
	}
	return true, h.commitInPrivate(ctx, hooks, call)
}

func (h *hook) commitInPrivate(ctx context.Context, hooks *private.Hooks, call git.HookCall) error {
	head, err := h.w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	changes, err := h.w.Repo.Staged(ctx, head)
	if err != nil {
		return err
	}
	staged, err := hooks.Commit(ctx, head, changes, func(tree *private.Tree) error { return hooks.Run(ctx, tree, call) })
	if err != nil {
		return err
	}
	// A plain commit holds no lock while its hooks run, so the index may no longer be what they judged.
	if now, err := h.w.Repo.Staged(ctx, head); err != nil || !slices.Equal(now, changes) {
		return cmp.Or(err, h.checkCommit(ctx), error(errRestaged))
	}
	if err := shield.Restage(ctx, h.w.Repo, staged); err != nil {
		return err
	}
	recorder.RecordRestaged(h.w, changes, staged)
	return h.checkCommit(ctx)
}

var errRestaged = failure.New(failure.Conflict, "the index changed while the hooks ran, so they did not judge this commit; nothing was committed").
	Fix("commit again; this uses an index of its own: cotenant commit -m MESSAGE FILE...")
