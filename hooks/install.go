package hooks

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/backup"
	"github.com/cotenant/cotenant/hooks/internal/agent"
	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/private"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// InstallOptions says what to install besides the git hooks.
type InstallOptions struct {
	Agents []string // any of Agents(), or "all" for those that are on PATH
	// NoReferenceTransaction leaves out the hook that guards git stash, which slows fetches of many refs.
	NoReferenceTransaction bool
	// NoFSMonitor leaves core.fsmonitor unset, so that nothing is copied before git discards work in a terminal.
	NoFSMonitor bool
	// User puts the agents' hooks in the user's own settings, which cover every repository and folder.
	User bool
}

// Install adds the git hooks, and the agents' hooks to the project's or the user's settings.
// It returns what it changed.
func Install(ctx context.Context, caller Caller, options InstallOptions) ([]string, error) {
	open := workspace.Open
	if options.User {
		open = workspace.OpenAnywhere
	}
	w, err := open(ctx, caller)
	if errors.Is(err, git.ErrNoRepository) && len(options.Agents) > 0 {
		return nil, failure.From(err).Fix("to guard an agent in every repository and folder, add --user")
	} else if err != nil {
		return nil, err
	}
	names, err := options.agents(w)
	if err != nil {
		return nil, err
	}
	var changes []string
	if !w.Repo.Outside {
		changes, err = setup.Install(ctx, w, slices.DeleteFunc(slices.Clone(setup.Events), func(event string) bool {
			return options.NoReferenceTransaction && event == "reference-transaction"
		}))
	}
	if err != nil && len(names) > 0 && failure.Is(err, failure.Refused) {
		w.Console.Warn("no git hooks: %s", failure.From(err).Reason)
	} else if err != nil {
		return nil, err
	}
	if !w.Repo.Outside {
		changed, err := setup.SetMonitor(ctx, w, !options.NoFSMonitor)
		if changes = append(changes, changed...); err != nil {
			return changes, err
		}
		if w.Repo.Git("rev-parse", "--verify", "-q", "refs/stash").Run(ctx) == nil { // no hook has seen these made
			w.Console.WarnIfUnjournalled(safety.Over(w, ".").NoteTips(ctx))
		}
	}
	w.RememberSettings(false)
	for _, name := range names {
		changed, err := agent.Install(ctx, w, name, options.User)
		changes = append(changes, changed...)
		if err != nil {
			return changes, err
		}
	}
	return changes, nil
}

// agents lists the agents to install, and checks that each can be.
func (o InstallOptions) agents(w *workspace.Workspace) ([]string, error) {
	names := lists.Filter(o.Agents, func(name string) bool { return name != "all" })
	if len(names) < len(o.Agents) {
		for _, known := range agents.All {
			if _, err := proc.LookPath(known.Program); err == nil && !slices.Contains(names, known.Name) {
				names = append(names, known.Name)
			}
		}
		if len(names) == 0 {
			return nil, failure.New(failure.General, "no agent program is on PATH; nothing was installed").
				Fix("name one: --agent %s", strings.Join(Agents(), ", "))
		}
	}
	if o.User && len(names) == 0 {
		return nil, failure.New(failure.Usage,
			"--user goes with --agent, as git hooks are installed in each repository").
			Fix("for example: cotenant install --user --agent all")
	}
	for _, name := range names {
		if err := agent.CheckSettings(w, name, o.User); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// UninstallUser removes what Install added to the user's own settings, and returns what it changed.
// With purge it also deletes the journal and the snapshots of the files in no repository.
func UninstallUser(ctx context.Context, caller Caller, purge bool) ([]string, error) {
	asking, err := workspace.Identify(caller)
	if err != nil {
		return nil, err
	}
	w := workspace.Outside(asking, asking.Dir)
	if purge {
		if err := rules.Purge(w); err != nil {
			return nil, err
		}
	}
	changes, err := uninstallAgents(ctx, w, true)
	if err != nil || !purge {
		return changes, err
	}
	// The private trees of every repository lie beside these.
	for _, records := range []string{
		"journal", "objects", safety.DirName, safety.WorktreesDirName, "sessions", "settings", "underway",
	} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(w.StateDir, records)))
	}
	return append(changes, "deleted the journal and the snapshots of the files in no repository"), err
}

func uninstallAgents(ctx context.Context, w *workspace.Workspace, user bool) (changes []string, err error) {
	for _, name := range Agents() {
		changed, err := agent.Uninstall(ctx, w, name, user)
		changes = append(changes, changed...)
		if err != nil {
			return changes, err
		}
	}
	return changes, nil
}

// Uninstall removes only what Install added, and returns what it changed.
// With purge it also deletes the journal and all backups.
func Uninstall(ctx context.Context, caller Caller, purge bool) ([]string, error) {
	w, err := workspace.OpenLenient(ctx, caller)
	if err != nil {
		return nil, err
	}
	if purge {
		if err := rules.Purge(w); err != nil {
			return nil, err
		}
	}
	changes, err := setup.Uninstall(ctx, w)
	if err != nil {
		return changes, err
	}
	changed, err := setup.SetMonitor(ctx, w, false)
	if changes = append(changes, changed...); err != nil {
		return changes, err
	}
	changed, err = uninstallAgents(ctx, w, false)
	if changes = append(changes, changed...); err != nil {
		return changes, err
	}
	trees, err := private.RemoveAll(w)
	if trees > 0 {
		changes = append(changes, "removed "+text.Count(trees, "private tree"))
	}
	if err != nil || !purge {
		return changes, err
	}
	// Copies of this tree's files also lie in the user's cache, and in the repositories around it.
	if _, err := backup.Purge(ctx, caller, backup.PurgeOptions{All: true}); err != nil || !disk.Exists(w.StateDir) {
		return changes, err
	}
	queue, err := landing.Join(ctx, w) // so that no operation is left half done
	if err != nil {
		return changes, err
	}
	defer queue.Leave()
	return append(changes, "deleted this worktree's journal and all its backups"), os.RemoveAll(w.StateDir)
}
