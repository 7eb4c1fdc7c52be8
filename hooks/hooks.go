// Package hooks connects cotenant to git and to coding agents: it installs and
// checks their hooks, answers them, and judges shell commands before they run.
//
// The result types are those that the commands print with --json. An error that
// has an ExitCode() int method carries the command's exit status.
package hooks

import (
	"context"
	"io"
	"slices"

	"github.com/cotenant/cotenant/hooks/internal/agent"
	"github.com/cotenant/cotenant/hooks/internal/githook"
	"github.com/cotenant/cotenant/hooks/internal/setup"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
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
func GitEvents() []string {
	return slices.Concat(setup.Events, setup.FrameworkEvents, []string{setup.MonitorEvent})
}

// RunGit answers a git hook. An error refuses the operation.
func RunGit(ctx context.Context, caller Caller, call GitCall) error {
	if call.Event == setup.MonitorEvent {
		return githook.Monitor(ctx, caller)
	}
	return githook.Run(ctx, caller, githook.Invocation(call))
}

// Program returns how hints should name the running program. That is "cotenant", unless it is not on PATH because the
// pre-commit framework built it.
func Program() string { return setup.Program() }

// Agents lists the coding agents that Install and RunAgent know.
func Agents() []string { return agents.Names() }

// RunAgent answers one hook payload from a coding agent. It denies or stays
// neutral, and never fails: a problem is kept for Doctor to report.
func RunAgent(ctx context.Context, caller Caller, name string, payload io.Reader, answer io.Writer) {
	agent.Run(ctx, caller, agent.Hook{Agent: name}, payload, answer)
}

// IfInstalled follows the agent's name in the hooks that a project's Install adds to the user's settings.
const IfInstalled = agent.RelayWord

// RunAgentIfInstalled is RunAgent for those hooks. It acts only in a repository whose own settings have hooks.
func RunAgentIfInstalled(ctx context.Context, caller Caller, name string, payload io.Reader, answer io.Writer) {
	agent.Run(ctx, caller, agent.Hook{Agent: name, Relays: true}, payload, answer)
}

// Lapsed says, in a sentence, which of the hooks that Install added git no longer runs.
// The sentence is empty if no hook is known to have gone.
func Lapsed(ctx context.Context, caller Caller) string {
	caller.Messages = nil
	w, err := workspace.Open(ctx, caller)
	if err != nil {
		return ""
	}
	return setup.DescribeLapsed(ctx, w)
}
