package githook

import (
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
)

// call describes the repository's own hooks that this one stands in for.
func (h *hook) call() hookrun.Call {
	event := hookrun.Event(h.Event)
	return hookrun.Call{
		Event: event, Args: h.Args, Input: h.input, Chain: hookrun.FindChain(h.w, event, h.Script, h.Output),
	}
}

// passOn runs the repository's own hooks as git would have.
func (h *hook) passOn(ctx context.Context) error {
	call := h.call()
	return call.Chain.PassOn(ctx, call)
}

// checkAroundChained checks before the repository's own hooks, so that no formatter runs over a sweep.
// It checks a commit after them too, because a plain commit holds no lock and files can be staged while hooks run.
func (h *hook) checkAroundChained(ctx context.Context) error {
	call := h.call()
	if call.Chain.CalledByFramework { // the framework runs next, and this once nothing can mask it
		if _, err := recorder.Protect(ctx, h.w, "before hooks"); err != nil {
			return err
		}
	}
	if err := h.check(ctx); err != nil || call.Chain.IsEmpty() {
		return err
	}
	settings, err := h.w.Repo.Settings(ctx)
	if err != nil {
		return err
	}
	// The place of these two depends on whose the uncommitted changes are.
	if call.Event == hookrun.PreCommit || call.Event == hookrun.PrePush {
		h.w.Console.WarnIfUnjournalled(recorder.SettleOwn(ctx, h.w))
	}
	hooks := hookrun.New(h.w, settings)
	if call.Event != hookrun.PreCommit {
		return hooks.Run(ctx, call)
	}
	err = h.runPreCommit(ctx, hooks, call)
	if err != nil && !errors.Is(err, hookrun.ErrRestaged) {
		return err
	}
	if refusal := h.checkCommit(ctx); refusal != nil {
		return refusal
	}
	return err
}

// runPreCommit runs the repository's own pre-commit hooks, and records what they staged.
func (h *hook) runPreCommit(ctx context.Context, hooks *hookrun.Runner, call hookrun.Call) error {
	site, err := hooks.Choose(ctx, call, h.w.Repo)
	if err != nil {
		return err
	}
	head, err := h.w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	changes, err := h.w.Repo.Staged(ctx, head)
	if err != nil {
		return err
	}
	staged, err := site.Commit(ctx, head, changes, func(_ *git.Repo, run func(hookrun.Call) error) error {
		return run(call)
	})
	if err != nil {
		return err
	}
	if site.IsPrivate() {
		recorder.RecordRestaged(h.w, changes, staged)
		return nil
	}
	// Hooks with nothing to be hidden from work on the shared index, where a neighbour may have staged a file too.
	known := h.w.Journal.Stagings()
	byHooks := slices.DeleteFunc(staged, func(change git.Change) bool {
		_, recorded := known.Of(change)
		return recorded
	})
	recorder.RecordStaged(h.w, byHooks, journal.Indirect, "a hook")
	return nil
}
