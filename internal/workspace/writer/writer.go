// Package writer decides who is calling.
package writer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// Person is the one writer who has no name of their own.
const Person = "person"

// Variable names the writer for a process and its children.
const Variable = "COTENANT_WRITER"

// An Identity is a writer, and how it was recognised.
type Identity struct {
	Name     string // for a subagent, the name of its session
	Agent    string // the kind of agent, if the name came from an agent
	Session  string // the agent's whole id for the session
	Subagent string // the agent's id for the helper that is calling, or ""
	// Shell is the agent in whose shell the caller runs, if that affects the caller's name.
	// The shell may not show which session or subagent is calling.
	Shell *agents.Agent
}

// Anonymous reports whether this is an agent that showed no id.
func (i Identity) Anonymous() bool { return i.Agent != "" && i.Name == i.Agent }

// Identify names the caller: as, else COTENANT_WRITER, else the agent whose shell this is, else the person.
func Identify(as string) (Identity, error) {
	if as != "" {
		return Identity{Name: as}, Check(as)
	}
	identity := Identity{Name: Person}
	if agent := callingAgent(); agent != nil {
		session, _ := agent.Session()
		identity = OfSession(agent.Name, session)
		identity.Shell, identity.Subagent = agent, agent.Subagent()
	}
	if name := os.Getenv(Variable); name != "" {
		return Identity{Name: name, Shell: identity.Shell, Subagent: identity.Subagent}, Check(name)
	}
	return identity, nil
}

// InAgentsShell reports whether an agent reads this process's output, whatever name the caller gives.
func InAgentsShell() bool {
	return slices.ContainsFunc(agents.All, func(agent *agents.Agent) bool { _, inShell := agent.Session(); return inShell })
}

// callingAgent returns the agent in whose shell this process runs, or nil.
func callingAgent() *agents.Agent {
	found := lists.Filter(agents.All, func(agent *agents.Agent) bool { _, inShell := agent.Session(); return inShell })
	if len(found) == 0 {
		return nil
	}
	if len(found) > 1 { // one agent was started from another's shell; the nearer one is calling
		for _, ancestor := range proc.Ancestors() {
			args := proc.Args(ancestor.PID)
			program := strings.Join(args[:min(2, len(args))], " ")
			isProgram := func(agent *agents.Agent) bool { return strings.Contains(program, agent.Name) }
			if i := slices.IndexFunc(found, isProgram); i >= 0 {
				return found[i]
			}
		}
	}
	return found[0]
}

// OfPayload names the writer of a hook payload, so that it agrees with Identify in the agent's shell.
func OfPayload(as, kind, session string) (Identity, error) {
	if name := cmp.Or(as, os.Getenv(Variable)); name != "" {
		return Identity{Name: name}, Check(name)
	}
	return OfSession(kind, session), nil
}

// OfSession names an agent's session.
func OfSession(kind, session string) Identity {
	if session == "" {
		return Identity{Name: kind, Agent: kind}
	}
	return Identity{Name: kind + "-" + shortID(session), Agent: kind, Session: session}
}

// OfSubagent names a writer's subagent.
func OfSubagent(parent, id string) string { return parent + "/" + shortID(id) }

// shortID hashes a long id. A prefix would not be unique, as time-ordered ids share their start.
func shortID(id string) string {
	const plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	if len(id) > 16 || strings.Trim(id, plain) != "" {
		return fmt.Sprintf("%.4x", sha256.Sum256([]byte(id)))
	}
	return id
}

// Check refuses a name that would not survive a commit trailer or a terminal.
func Check(name string) error {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	padded := strings.TrimSpace(name) != name
	if len(name) > 128 || !utf8.ValidString(name) || strings.ContainsFunc(name, unprintable) || padded {
		return failure.New(failure.Usage,
			"%.140q cannot name a writer: use up to 128 bytes of printable text, with no space at either end", name)
	}
	return nil
}

// Label is how a writer is called in a sentence.
func Label(name string) string {
	switch name {
	case "":
		return "an unknown writer"
	case Person:
		return "the person"
	}
	return name
}

// Labels joins several writers for a sentence.
func Labels(names []string) string {
	labels := make([]string, len(names))
	for i, name := range names {
		labels[i] = Label(name)
	}
	if len(labels) < 2 {
		return strings.Join(labels, "")
	}
	return strings.Join(labels[:len(labels)-1], ", ") + " and " + labels[len(labels)-1]
}

// StillActive ends a sentence about writers who are in the way.
func StillActive(names ...string) string {
	if len(names) > 1 {
		return Labels(names) + ", who are still active"
	}
	return Labels(names) + ", who is still active"
}

// ProcessOf returns the key of the agent's process that started this hook, or "".
// sure is set if the agent itself named the process.
func ProcessOf(agent *agents.Agent) (key string, sure bool) {
	if pid, err := strconv.Atoi(os.Getenv(agent.Variables.Process)); err == nil {
		process, found := proc.Find(pid)
		return cmp.Or(process, proc.Process{PID: pid}).Key(), found
	}
	shells := []string{"sh", "bash", "dash", "zsh", "fish", "env", "pwsh", "powershell", "cmd"}
	for _, ancestor := range proc.Ancestors() {
		if !slices.Contains(shells, ancestor.Name) {
			return ancestor.Key(), false
		}
	}
	return "", false
}
