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

	"github.com/cotenant/cotenant/internal/agents"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/proc"
)

// Person is the one writer who has no name of their own.
const Person = "person"

// Variable names the writer for a process and its children.
const Variable = "COTENANT_WRITER"

// An Identity is a writer, and how it was recognised.
type Identity struct {
	Name  string
	Agent string // the kind of agent, when the name came from one
	// Subagent is the client's id for a helper of this writer. What it reads is remembered apart from its siblings.
	Subagent string
}

// Anonymous reports whether this is an agent that showed no id.
func (i Identity) Anonymous() bool { return i.Agent != "" && i.Name == i.Agent }

// Identify names the caller: as, else COTENANT_WRITER, else the agent whose shell this is, else the person.
func Identify(as string) (Identity, error) {
	if name := chosen(as); name != "" {
		return Identity{Name: name}, Check(name)
	}
	var found []Identity
	for _, agent := range agents.All {
		if session, inShell := agent.Session(); inShell {
			found = append(found, OfSession(agent.Name, session))
		}
	}
	if len(found) == 0 {
		return Identity{Name: Person}, nil
	}
	if len(found) > 1 { // one agent was started from another's shell; the nearer one is calling
		for _, ancestor := range proc.Ancestors() {
			args := proc.Args(ancestor.PID)
			program := strings.Join(args[:min(2, len(args))], " ")
			if i := slices.IndexFunc(found, func(id Identity) bool { return strings.Contains(program, id.Agent) }); i >= 0 {
				return found[i], nil
			}
		}
	}
	return found[0], nil
}

func chosen(as string) string {
	if as != "" {
		return as
	}
	return os.Getenv(Variable)
}

// OfPayload names the writer of a hook payload, so that it agrees with Identify in the agent's shell.
func OfPayload(as, kind, session string) (Identity, error) {
	if name := chosen(as); name != "" {
		return Identity{Name: name}, Check(name)
	}
	return OfSession(kind, session), nil
}

// OfSession names an agent's session. Long ids are hashed, not cut: time-ordered ones share their start.
func OfSession(kind, session string) Identity {
	const plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	switch {
	case session == "":
		return Identity{Name: kind, Agent: kind}
	case len(session) > 16 || strings.Trim(session, plain) != "":
		session = fmt.Sprintf("%.4x", sha256.Sum256([]byte(session)))
	}
	return Identity{Name: kind + "-" + session, Agent: kind}
}

// Check refuses a name that would not survive a commit trailer or a terminal.
func Check(name string) error {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	if len(name) > 128 || !utf8.ValidString(name) || strings.ContainsFunc(name, unprintable) || strings.TrimSpace(name) != name {
		return failure.New(failure.Usage, "%.140q cannot name a writer: use up to 128 bytes of printable text, with no space at either end", name)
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

// ProcessOf identifies the process of the agent that started this hook. It is "" if that is unknown, or tells no sessions apart.
func ProcessOf(agent *agents.Agent) string {
	if agent.SharesProcess {
		return ""
	}
	if pid, err := strconv.Atoi(os.Getenv(agent.Variables.Process)); err == nil {
		process, _ := proc.Find(pid)
		return cmp.Or(process, proc.Process{PID: pid}).Key()
	}
	for _, ancestor := range proc.Ancestors() {
		if !slices.Contains([]string{"sh", "bash", "dash", "zsh", "fish", "env"}, ancestor.Name) {
			return ancestor.Key()
		}
	}
	return ""
}
