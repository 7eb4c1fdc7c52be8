package agent

import (
	"fmt"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// tell leaves a notice for a writer.
func tell(w *workspace.Workspace, name, notice string) {
	w.Console.WarnIfUnjournalled(w.Journal.Tell(name, notice))
}

// tellCaller leaves the caller a notice of some rows, if there are any.
func tellCaller(w *workspace.Workspace, rows []string) {
	if notice := signed(rows); notice != "" {
		tell(w, w.Writer, notice)
	}
}

// takeNotices returns the notices that wait for the caller, and forgets them.
func takeNotices(w *workspace.Workspace) string {
	notices, err := w.Journal.TakeNotices(w.Writer)
	w.Console.WarnIfUnjournalled(err)
	return notices
}

// tellOverridden lets writers know that the caller is changing lines of theirs.
func tellOverridden(w *workspace.Workspace, overrides []guard.Override) {
	caller := w.Writer
	if task := w.Journal.Task(caller).Label; task != "" {
		caller += " (task: " + task + ")"
	}
	for _, override := range overrides {
		file := w.Repo.Abs(override.Path) // they may stand anywhere
		for _, name := range override.Writers {
			tell(w, name, fmt.Sprintf(
				"cotenant: %s is changing lines that you have not committed. To see them: cotenant who --lines %s",
				caller, text.Quote(file)))
		}
	}
}
