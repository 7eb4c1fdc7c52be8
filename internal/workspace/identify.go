package workspace

import (
	"cmp"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/workspace/agents"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// identify returns the caller's name in this journal, and the parent's name if the caller is a subagent.
func (w *Workspace) identify() (name, parent string) {
	caller := w.caller
	if name = caller.Name; caller.Agent != "" {
		name = w.unalias(name)
	}
	if caller.Subagent != "" && w.Journal.ParentOf(name) == "" {
		// A name that was chosen in a subagent's shell counts as the parent's only if the hooks use that name too.
		subagent := writer.OfSubagent(name, caller.Subagent)
		if caller.Shell == nil || caller.Agent != "" || w.Journal.ParentOf(subagent) != "" {
			return subagent, name
		}
	}
	if caller.Shell != nil && caller.Shell.Variables.Subagent == "" {
		return w.recognise(name)
	}
	return name, w.Journal.ParentOf(name)
}

// unalias returns the writer that a cleared session continues. In a tree that the writer has not visited, the answer
// comes from the user's cache.
func (w *Workspace) unalias(session string) string {
	name := w.Journal.Unalias(session)
	if name == session && w.Journal.Writer(name).Name == "" {
		return journal.At(StateDirOf(Cache()), func(error) {}).Unalias(session)
	}
	return name
}

// recognise finds the session or subagent behind a shell that does not show its id, by comparing this process with
// the commands that the hooks have seen begin.
func (w *Workspace) recognise(shown string) (name, parent string) {
	// A shell may show no id at all. A subagent's shell may show an id that no hook has seen.
	showsUnseenID := func() bool { return w.caller.Shell.HidesParent && w.Journal.Writer(shown).Hooked == "" }
	anySession := false
	if w.caller.Agent != "" {
		anySession = w.caller.Anonymous() || showsUnseenID()
	}
	var candidates []journal.Writer
	if anySession {
		ofSameAgent := func(s journal.Writer) bool { return s.Agent == w.caller.Agent && s.Name != shown }
		candidates = nearest(lists.Filter(w.ActiveWriters(), ofSameAgent))
	} else if candidates = w.Journal.BusySubagents(shown); len(candidates) > 0 {
		candidates = append(candidates, journal.Writer{Name: shown})
	}
	running := w.runningThis(candidates)
	switch {
	case len(running) == 1:
		return running[0].Name, running[0].Parent
	case len(running) == 0 && w.caller.Anonymous() && len(candidates) == 1 && isAbove(candidates[0]):
		return candidates[0].Name, candidates[0].Parent
	case len(running) == 0 || w.caller.Anonymous():
		return shown, w.Journal.ParentOf(shown)
	}
	// A wrong guess among several candidates would act on a sibling's work.
	var names []string
	for _, candidate := range running {
		names, parent = append(names, candidate.Name), cmp.Or(parent, candidate.Parent)
	}
	w.Console.Warn("%s are running this same command, so it is not known which of them you are; say so with --as NAME",
		writer.Labels(names))
	return writer.OfSubagent(cmp.Or(parent, shown), "unknown"), cmp.Or(parent, shown)
}

func isAbove(session journal.Writer) bool {
	return slices.ContainsFunc(proc.Ancestors(), func(ancestor proc.Process) bool {
		return ancestor.Key() == session.Process
	})
}

// nearest narrows sessions to those whose process is the nearest ancestor of this process, if any is an ancestor.
func nearest(sessions []journal.Writer) []journal.Writer {
	for _, ancestor := range proc.Ancestors() {
		below := lists.Filter(sessions, func(s journal.Writer) bool { return s.Process == ancestor.Key() })
		if len(below) > 0 {
			return below
		}
	}
	return sessions
}

// runningThis narrows writers to those whose open shell command this process may be part of.
func (w *Workspace) runningThis(writers []journal.Writer) []journal.Writer {
	if len(writers) == 0 {
		return nil
	}
	calls, commands := w.Journal.Calls(), writer.RunningCommands()
	fit, best := map[string]int{}, 0 // a matching command scores higher the more words it has
	for _, call := range calls {
		madeCall := func(s journal.Writer) bool { return s.Name == call.Writer }
		if call.Kind != journal.Shell || !slices.ContainsFunc(writers, madeCall) {
			continue
		}
		score := 1
		isOtherSubagents := func() bool { return len(commands) > 0 && w.Journal.ParentOf(call.Writer) != "" }
		if slices.ContainsFunc(commands, writer.Sketch(call.Command).Within) {
			score += len(call.Command)
		} else if call.Background || isOtherSubagents() {
			continue // a job that the parent left running must not pass for a subagent that happens to be busy
		}
		fit[call.Writer], best = max(fit[call.Writer], score), max(best, score)
	}
	return lists.Filter(writers, func(s journal.Writer) bool { return best > 0 && fit[s.Name] == best })
}

// InShellOf reports whether the caller is a session of an agent, running a command.
func (w *Workspace) InShellOf(agent *agents.Agent) bool {
	return w.caller.Shell == agent && w.caller.Agent != ""
}
