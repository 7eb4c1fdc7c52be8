package workspace

import (
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// Reader is the caller, as somebody to whom a task is shown.
// An agent does not come by the person's or a neighbour's prompts by giving their name.
func (w *Workspace) Reader() journal.Reader {
	if w.caller.borrowsName || !w.Named() && writer.InAgentsShell() {
		return journal.Reader{}
	}
	return journal.Reader{Writer: w.Writer, IsPerson: !w.Named()}
}

// Storable returns what this tree's settings allow to be stored of a task.
func (w *Workspace) Storable(task journal.Task) journal.Task {
	if !w.Config.Privacy.Prompts {
		return task.WithoutPrompt()
	}
	return task
}
