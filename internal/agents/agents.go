// Package agents holds all that differs between coding agents, one file for each.
package agents

import (
	"os"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/text"
)

// All lists the agents that cotenant can recognise.
var All = []*Agent{claude, codex, gemini, cursor, copilot}

// An Agent is the adapter for one agent program.
type Agent struct {
	Name      string
	Variables Variables
	Settings  Settings // zero if it has no hook settings of its own

	// Decode reads a hook's input. It is nil for an agent that speaks as the one whose settings it uses.
	Decode func(Payload) Event
	// Encode returns the hook's output for an answer. It reports false where the agent takes no such answer.
	Encode func(Event, Answer) (string, bool)
	// Neutral is the output that says nothing.
	Neutral string
	// Sent recognises a payload that this agent sent to a hook in the settings of host. It is nil if it runs only its own.
	Sent func(payload Payload, host *Agent) bool

	// SharesProcess says that several of its sessions may run in one process.
	SharesProcess bool
	// ShellHidesSession says that its commands get no session id, and must be recognised by their open call.
	ShellHidesSession bool
	// SkipsGitHooks, if not "", explains why no git hook file runs for its commands.
	SkipsGitHooks string
}

// Variables are the names of those that an agent sets.
type Variables struct {
	Session []string // in its shell, each holds the session's id
	Marker  string   // set in its shell, and never in a person's
	Process string   // holds its process id
	Shared  []string // the same in its hooks and in its shell
}

// Settings says how an agent's hooks are configured.
type Settings struct {
	File    string // relative to the project's root
	Hooks   []Hook
	Tools   map[string]ToolKind
	Timeout int  // in the agent's own unit
	Flat    bool // its handlers are not nested in groups, and the file has a version
	// AnchorMatcher says that a matcher would otherwise match any part of a tool's name.
	AnchorMatcher bool
	// Lent says that other agents run the hooks in this file too.
	Lent bool
	// AfterInstall is a step that is left to the person, or "".
	AfterInstall string
}

// A Hook binds one of an agent's events to a Moment.
type Hook struct {
	Event   string
	Moment  Moment
	Timeout int // if it is not the usual one
	// Optional marks an event that is understood but not installed, as not every version accepts it in its settings.
	Optional bool
}

// Installed lists the hooks that cotenant installs.
func (s Settings) Installed() []Hook {
	return lists.Filter(s.Hooks, func(hook Hook) bool { return !hook.Optional })
}

// Names lists the agents that have hook settings.
func Names() []string {
	var names []string
	for _, agent := range All {
		if agent.Settings.File != "" {
			names = append(names, agent.Name)
		}
	}
	return names
}

// Find returns one of the agents that Names lists.
func Find(name string) (*Agent, error) {
	if at := slices.IndexFunc(All, func(a *Agent) bool { return a.Name == name && a.Settings.File != "" }); at >= 0 {
		return All[at], nil
	}
	problem := failure.New(failure.Usage, "unknown agent %q; the agents are %s", name, strings.Join(Names(), ", "))
	if closest := text.Closest(name, Names()); closest != "" {
		problem = problem.Fix("did you mean %s?", closest)
	}
	return nil, problem
}

// Read decodes a payload that reached the agent's hook. It also returns who sent it, which may be another agent.
func (a *Agent) Read(payload Payload) (sender *Agent, event Event) {
	sender = a
	if at := slices.IndexFunc(All, func(other *Agent) bool { return a.Settings.Lent && other.Sent != nil && other.Sent(payload, a) }); at >= 0 {
		sender = All[at]
	}
	dialect := sender
	if sender.Decode == nil {
		dialect = a
	}
	event = dialect.Decode(payload)
	event.Tool.Kind = dialect.Settings.Tools[event.Tool.Name]
	if at := slices.IndexFunc(dialect.Settings.Hooks, func(hook Hook) bool { return hook.Event == event.Name }); at >= 0 {
		event.Moment = dialect.Settings.Hooks[at].Moment
	}
	return sender, event
}

// Session returns the agent's session id if this process runs in its shell. It may be "" even then.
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
