package workspace

import (
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/proc"
	"github.com/cotenant/cotenant/internal/writer"
)

// recognise finds the session behind a shell that shows only its agent's kind:
// the one whose process is above this one, or else the only one running a command.
func (w *Workspace) recognise(kind string) string {
	sessions := slices.DeleteFunc(w.ActiveWriters(), func(s journal.Writer) bool { return s.Agent != kind || s.Name == kind })
	if len(sessions) == 0 {
		return kind
	}
	calls := w.Journal.Calls()
	running := func(s journal.Writer) bool {
		return slices.ContainsFunc(calls, func(c journal.Call) bool { return c.Writer == s.Name && c.Kind == journal.Shell })
	}
	for _, ancestor := range proc.Ancestors() {
		if below := lists.Filter(sessions, func(s journal.Writer) bool { return s.Process == ancestor.Key() }); len(below) > 0 {
			sessions = below
			if len(below) == 1 {
				return below[0].Name
			}
			break
		}
	}
	if sessions = lists.Filter(sessions, running); len(sessions) == 1 {
		return sessions[0].Name
	}
	return kind
}

// Named reports whether the caller is a named writer rather than the person.
func (w *Workspace) Named() bool { return w.Writer != writer.Person }

// ActiveSince is how recent a writer's last evidence must be for it to count as active.
func (w *Workspace) ActiveSince() time.Time { return w.Now.Add(-w.Config.Live.Idle.Duration) }

// IsActive reports whether a named writer is still at work.
func (w *Workspace) IsActive(name string) bool {
	return name != "" && name != writer.Person && w.Journal.Writer(name).Active(w.ActiveSince())
}

// ActiveWriters lists the named writers that are at work, the caller included.
func (w *Workspace) ActiveWriters() []journal.Writer {
	return lists.Filter(w.Journal.WritersSince(w.ActiveSince()), func(s journal.Writer) bool {
		return !s.Ended && s.Name != writer.Person
	})
}

// ActiveOthers names the other writers that are at work.
func (w *Workspace) ActiveOthers() []string {
	var names []string
	for _, other := range w.ActiveWriters() {
		if other.Name != w.Writer {
			names = append(names, other.Name)
		}
	}
	return names
}

// Touch records that the caller is at work, and returns what is known of it.
func (w *Workspace) Touch(edit func(*journal.Writer)) journal.Writer {
	state, err := w.Journal.Touch(w.Writer, func(state *journal.Writer) {
		if w.caller.Agent != "" {
			state.Agent = w.caller.Agent
		}
		if branch, known := w.Repo.BranchOnDisk(); known && (state.Branch == "" || !w.caller.KeepBranch) {
			state.Branch = branch
		}
		if edit != nil {
			edit(state)
		}
	})
	w.Console.WarnIfUnjournalled(err)
	return state
}

// SawBranch remembers the branch that the caller is on. It returns the one of its last command, if that was another.
func (w *Workspace) SawBranch(branch string) string {
	if !w.Named() {
		return ""
	}
	previous := w.Journal.Writer(w.Writer).Branch
	w.Touch(func(state *journal.Writer) { state.Branch = branch })
	if previous == branch {
		return ""
	}
	return previous
}

// ForgetBranch is for a caller that is switching branch itself, and so needs no warning of it.
func (w *Workspace) ForgetBranch() { w.Touch(func(state *journal.Writer) { state.Branch = "" }) }

// IsPresent reports whether a writer who did something at a time is still about.
// The person leaves no other evidence, so for the person that time decides.
func (w *Workspace) IsPresent(name string, at time.Time) bool {
	return w.IsActive(name) || name == writer.Person && at.After(w.ActiveSince())
}
