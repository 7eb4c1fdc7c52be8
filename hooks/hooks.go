// Package hooks connects cotenant to git and to coding agents: it installs and
// checks their hooks, answers them, and judges shell commands before they run.
//
// The result types are those that the commands print with --json. An error that
// has an ExitCode() int method carries the command's exit status.
package hooks

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/agent"
	"github.com/cotenant/cotenant/hooks/internal/githook"
	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
	"github.com/cotenant/cotenant/provenance"
)

// A Caller says who is asking and from where. See [provenance.Caller].
type Caller = provenance.Caller

// A GitCall is one call from git to a hook.
type GitCall struct {
	Event  string // such as "pre-commit"
	Args   []string
	Input  io.Reader
	Output io.Writer
	// Script is the installed shim that git ran. The hooks that it replaced are run too.
	Script string
	// FromConfig marks a config hook, which stands aside if a hook file will make the same check.
	FromConfig bool
}

// GitEvents lists the events that RunGit answers.
func GitEvents() []string { return slices.Concat(setup.Events, setup.FrameworkEvents) }

// RunGit answers a git hook. An error refuses the operation.
func RunGit(ctx context.Context, caller Caller, call GitCall) error {
	return githook.Run(ctx, caller, githook.Invocation(call))
}

// InstallOptions says what to install besides the git hooks.
type InstallOptions struct {
	Agents []string // any of Agents()
	// NoReferenceTransaction leaves out the hook that guards git stash, which slows fetches of many refs.
	NoReferenceTransaction bool
}

// Install adds the git hooks, and the agents' hooks to the project's settings. It returns what it changed.
func Install(ctx context.Context, caller Caller, options InstallOptions) ([]string, error) {
	w, err := workspace.Open(ctx, caller)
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
		w.Warn("no git hooks: %s", strings.TrimSuffix(err.Error(), "; nothing was installed"))
	} else if err != nil {
		return nil, err
	}
	for _, name := range options.Agents {
		changed, err := agent.Install(ctx, w, name)
		if changes = append(changes, changed...); err != nil {
			return changes, err
		}
	}
	return changes, nil
}

// Uninstall removes only what Install added, and returns what it changed. With purge it also deletes the journal and all backups.
func Uninstall(ctx context.Context, caller Caller, purge bool) ([]string, error) {
	w, err := workspace.OpenLenient(ctx, caller)
	if err != nil {
		return nil, err
	}
	changes, err := setup.Uninstall(ctx, w)
	if err != nil {
		return changes, err
	}
	for _, name := range Agents() {
		changed, err := agent.Uninstall(ctx, w, name)
		if changes = append(changes, changed...); err != nil {
			return changes, err
		}
	}
	if !purge || !disk.Exists(w.StateDir) {
		return changes, nil
	}
	queue, err := landing.Join(ctx, w) // so that no operation is left half done
	if err != nil {
		return changes, err
	}
	defer queue.Leave()
	return append(changes, "deleted the journal and all backups"), os.RemoveAll(w.StateDir)
}

// Agents lists the coding agents that Install and RunAgent know.
func Agents() []string { return agent.Names() }

// RunAgent answers one hook payload from a coding agent. It denies or stays
// neutral, and never fails: a problem is kept for Doctor to report.
func RunAgent(ctx context.Context, caller Caller, name string, payload io.Reader, answer io.Writer) {
	agent.Run(ctx, caller, name, payload, answer)
}

// A Decision is the guard's verdict on a shell command.
type Decision struct {
	Decision string `json:"decision"` // "allow" or "deny"
	Reason   string `json:"reason"`
}

// Guard judges a shell command by what it would destroy now. It runs no part of it, and changes nothing.
func Guard(ctx context.Context, caller Caller, command string) (Decision, error) {
	identity, err := writer.Identify(caller.Writer)
	if err != nil {
		return Decision{}, err
	}
	dir, err := workspace.Directory(caller)
	if err != nil {
		return Decision{}, err
	}
	session := guard.NewSession(workspace.NewConsole(caller), identity, dir)
	outcome, err := session.Judge(ctx, command)
	if failure.Is(err, failure.Refused) {
		return Decision{"deny", failure.From(err).Explain()}, nil
	} else if err != nil {
		return Decision{}, err
	}
	return Decision{"allow", outcome.Summary()}, nil
}
