// Package agents holds all that differs between coding agents, one file for each.
package agents

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
)

// All lists the agents that cotenant can recognise.
var All = []*Agent{claude, codex, gemini, cursor, copilot, opencode, qwen}

// An Agent is the adapter for one agent program.
type Agent struct {
	Name      string
	Program   string // its name on PATH
	Resume    string // the arguments that resume a session, up to its id
	Variables Variables
	Settings  Settings

	// Decode reads a hook's input. If Decode leaves the Moment or the tool's Kind unset, they come from Settings.
	Decode func(Payload) Event
	// Encode returns the hook's output for an answer. It reports false where the agent takes no such answer.
	Encode func(Event, Answer) (string, bool)
	// Neutral is the output that says nothing.
	Neutral string
	// Sent recognises a payload that this agent sent to a hook in the settings of host.
	// Sent is nil for an agent that runs only the hooks in its own settings.
	Sent func(payload Payload, host *Agent) bool
	// shells lists those in which a tool may run a command, the likeliest first.
	shells func(tool string, onWindows bool) []text.Shell

	// SharesProcess is set if several of the agent's sessions may run in one process.
	SharesProcess bool
	// HidesParent is set if a subagent's shell shows a different id from the session's.
	HidesParent bool
	// SplitsSessions is set if a subagent's events carry a session id of its own, and not its parent's.
	SplitsSessions bool
	// RepeatsHooks is set if the agent runs a hook once for each settings file that lists the hook.
	RepeatsHooks bool
	// SkipsGitHooks, if not "", explains why no git hook file runs for the agent's commands.
	SkipsGitHooks string
	// Sandbox, if not "", warns that the agent's commands may find the git directory read-only, and says how the person
	// can change that.
	Sandbox string
}

// Variables are the names of the environment variables that an agent sets.
type Variables struct {
	Session  []string // in the agent's shell, each holds the session's id
	Subagent string   // holds the subagent's id; if "", a subagent is recognised by its running command
	Marker   string   // set in the agent's shell, and never in a person's
	Process  string   // holds the agent's process id
	StartDir string   // in the agent's hooks, holds the directory in which the session started
	Shared   []string // have the same value in the agent's hooks and in its shell
}

// Names lists the agents.
func Names() []string {
	var names []string
	for _, agent := range All {
		names = append(names, agent.Name)
	}
	return names
}

// Find returns one of the agents that Names lists.
func Find(name string) (*Agent, error) {
	if at := slices.IndexFunc(All, func(a *Agent) bool { return a.Name == name }); at >= 0 {
		return All[at], nil
	}
	problem := failure.New(failure.Usage, "unknown agent %q; the agents are %s", name, strings.Join(Names(), ", "))
	if closest := text.Closest(name, Names()); closest != "" {
		problem = problem.Fix("did you mean %s?", closest)
	}
	return nil, problem
}

// Read decodes a payload that reached the agent's hook, and returns the sender, which may be another agent.
func (a *Agent) Read(payload Payload) (sender *Agent, event Event) {
	sender = a
	sentIt := func(other *Agent) bool { return a.Settings.Lent && other.Sent != nil && other.Sent(payload, a) }
	if at := slices.IndexFunc(All, sentIt); at >= 0 {
		sender = All[at]
	}
	event = sender.Decode(payload)
	tool := &event.Tool
	if tool.Kind = cmp.Or(tool.Kind, sender.Settings.kindOf(tool.Name)); tool.Kind == Unknown || !tool.isLegible() {
		tool.Kind, tool.Arguments = Unknown, payload.arguments()
		tool.Dir, tool.Content, tool.Replacements = spelling.Path{}, nil, nil // fields of those names may mean anything
	}
	tool.CallID = cmp.Or(payload.text("tool_use_id"), tool.fingerprint())
	bindsEvent := func(hook Hook) bool { return hook.Event == event.Name }
	if at := slices.IndexFunc(sender.Settings.Hooks, bindsEvent); at >= 0 {
		event.Moment = cmp.Or(event.Moment, sender.Settings.Hooks[at].Moment)
	}
	return sender, event
}

// Session returns the agent's session id, and whether this process runs in the agent's shell.
// Some shells show no id.
func (a *Agent) Session() (id string, inShell bool) {
	for _, name := range a.Variables.Session {
		if id := os.Getenv(name); id != "" {
			return id, true
		}
	}
	return "", os.Getenv(a.Variables.Marker) != ""
}

// IsShared reports whether some agent gives a variable the same value in its hooks as in its shell.
func IsShared(variable string) bool {
	return slices.ContainsFunc(All, func(a *Agent) bool { return slices.Contains(a.Variables.Shared, variable) })
}

// Subagent returns the id of the subagent in whose shell this process runs, where the agent tells.
func (a *Agent) Subagent() string {
	session, _ := a.Session()
	if id := os.Getenv(a.Variables.Subagent); id != session {
		return id
	}
	return ""
}

// ResumeCommand returns the command that resumes a session, or "" without an id.
func (a *Agent) ResumeCommand(session string) string {
	if session == "" {
		return ""
	}
	return a.Program + " " + a.Resume + text.Quote(session)
}

// SandboxAround returns the Sandbox of the agent in whose shell this process runs, or "".
func SandboxAround() string {
	for _, agent := range All {
		if _, inShell := agent.Session(); inShell && agent.Sandbox != "" {
			return agent.Sandbox
		}
	}
	return ""
}
