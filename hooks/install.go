package hooks

import (
	"context"
	"os"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/agent"
	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/private"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// InstallOptions says what to install besides the git hooks.
type InstallOptions struct {
	Agents []string // any of Agents()
	// NoReferenceTransaction leaves out the hook that guards git stash, which slows fetches of many refs.
	NoReferenceTransaction bool
}

// Install adds the git hooks, and the agents' hooks to the project's settings. It returns what it changed.
func Install(ctx context.Context, caller Caller, options InstallOptions) ([]string, error) {
	w, err := workspace.Open(ctx, console.Request(caller))
	if err != nil {
		return nil, err
	}
	for _, name := range options.Agents {
		if err := agent.CheckSettings(w, name); err != nil {
			return nil, err
		}
	}
	events := slices.DeleteFunc(slices.Clone(setup.Events), func(event string) bool {
		return options.NoReferenceTransaction && event == "reference-transaction"
	})
	changes, err := setup.Install(ctx, w, events)
	if err != nil && len(options.Agents) > 0 && failure.Is(err, failure.Refused) {
		w.Console.Warn("no git hooks: %s", failure.From(err).Reason)
	} else if err != nil {
		return nil, err
	}
	for _, name := range options.Agents {
		changed, err := agent.Install(ctx, w, name)
		changes = append(changes, changed...)
		if err != nil {
			return changes, err
		}
	}
	return changes, nil
}

// Uninstall removes only what Install added, and returns what it changed. With purge it also deletes the journal and all backups.
func Uninstall(ctx context.Context, caller Caller, purge bool) ([]string, error) {
	w, err := workspace.OpenLenient(ctx, console.Request(caller))
	if err != nil {
		return nil, err
	}
	changes, err := setup.Uninstall(ctx, w)
	if err != nil {
		return changes, err
	}
	for _, name := range Agents() {
		changed, err := agent.Uninstall(ctx, w, name)
		changes = append(changes, changed...)
		if err != nil {
			return changes, err
		}
	}
	trees, err := private.RemoveAll(w)
	if trees > 0 {
		changes = append(changes, "removed "+text.Count(trees, "private tree"))
	}
	if err != nil {
		return changes, err
	}
	if !purge || !disk.Exists(w.StateDir) {
		return changes, nil
	}
	queue, err := landing.Join(ctx, w) // so that no operation is left half done
	if err != nil {
		return changes, err
	}
	defer queue.Leave()
	return append(changes, "deleted this worktree's journal and all its backups"), os.RemoveAll(w.StateDir)
}
