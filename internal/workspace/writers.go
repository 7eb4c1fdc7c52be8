package workspace

import (
	"cmp"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// Named reports whether the caller is a named writer rather than the person.
func (w *Workspace) Named() bool { return w.Writer != writer.Person }

// ActiveSince is how recent a writer's last evidence must be for it to count as active.
func (w *Workspace) ActiveSince() time.Time { return w.Now.Add(-w.Config.Live.Idle.Duration) }

// IsActive reports whether a named writer is still at work. A subagent ends with its parent at the latest.
func (w *Workspace) IsActive(name string) bool {
	return name != "" && name != writer.Person && w.isAtWork(w.Journal.Writer(name))
}

func (w *Workspace) isAtWork(known journal.Writer) bool {
	if !known.Active(w.ActiveSince()) {
		return false
	}
	return known.Parent == "" || !w.Journal.Writer(known.Parent).Ended
}

// HasEnded reports whether a writer's session is known to be over. One that is only quiet may come back.
func (w *Workspace) HasEnded(name string) bool {
	known := w.Journal.Writer(name)
	return known.Ended || known.Parent != "" && w.Journal.Writer(known.Parent).Ended
}

// Heir returns the writer to whom a writer's work now belongs: a finished subagent's parent, and else the writer
// itself.
func (w *Workspace) Heir(name string) string {
	if name == w.Writer || !strings.Contains(name, "/") {
		return name
	}
	known := w.Journal.Writer(name)
	// Some agents send no event when a subagent ends. For those, a call by the parent must count as the end,
	// or the parent would be left waiting.
	endIsInferred := !known.Announced && known.Parent == w.Writer
	finished := !w.isAtWork(known) || endIsInferred
	if known.Parent == "" || !finished {
		return name
	}
	if branch, _ := w.Journal.BranchOf(name); branch.Writer == name { // the subagent's lines belong to its own branch
		return name
	}
	return known.Parent
}

// Owns reports whether a writer's work is the caller's.
func (w *Workspace) Owns(name string) bool { return w.Heir(name) == w.Writer }

// ActsFor reports whether the caller may commit or amend a writer's work. A writer acts for itself,
// and a subagent for its parent too.
func (w *Workspace) ActsFor(name string) bool {
	heir := w.Heir(name)
	isParents := heir != "" && heir == w.Parent
	return heir == w.Writer || isParents
}

// ActiveWriters lists the named writers that are at work, the caller included.
func (w *Workspace) ActiveWriters() []journal.Writer {
	return lists.Filter(w.Journal.WritersSince(w.ActiveSince()), func(s journal.Writer) bool {
		return w.isAtWork(s) && s.Name != writer.Person
	})
}

// ActiveOthers names the other writers that are at work.
func (w *Workspace) ActiveOthers() []string {
	var names []string
	for _, other := range w.ActiveWriters() {
		if !w.Owns(other.Name) {
			names = append(names, other.Name)
		}
	}
	return names
}

// Touch records that the caller is at work, and returns the caller's record.
func (w *Workspace) Touch(edit func(*journal.Writer)) journal.Writer {
	if w.StandsIn() {
		known := w.Journal.Writer(w.Writer)
		known.Turn = w.Journal.Turn(w.Writer)
		return known
	}
	state, err := w.Journal.Touch(w.Writer, func(state *journal.Writer) {
		if w.caller.Agent != "" {
			state.Agent, state.Session = w.caller.Agent, cmp.Or(state.Session, w.caller.Session)
		}
		state.Parent = w.Parent
		keepsBranch := w.caller.KeepBranch && state.Branch != ""
		if branch, known := w.Repo.BranchOnDisk(); known && !keepsBranch {
			state.Branch = branch
		}
		if edit != nil {
			edit(state)
		}
	})
	w.Console.WarnIfUnjournalled(err)
	if w.Parent != "" && err == nil { // a subagent works within its parent's turn
		parent, err := w.Journal.Touch(w.Parent, nil)
		w.Console.WarnIfUnjournalled(err)
		state.Turn = parent.Turn
	}
	return state
}

// SawBranch remembers the branch that the caller is on, and returns the branch of the caller's last command if that
// was another.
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
	isRecentPerson := name == writer.Person && at.After(w.ActiveSince())
	return w.IsActive(name) || isRecentPerson
}
