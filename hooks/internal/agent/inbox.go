package agent

import (
	"fmt"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// An inbox holds notices until their writer's next event at which its agent takes context.
type inbox struct {
	Text string `json:"text"`
}

const largestInbox = 4000

// tell leaves a notice for a writer.
func tell(w *workspace.Workspace, name, notice string) {
	w.Console.WarnIfUnjournalled(record.Change(w.Journal.WriterFile(name, "notice"), func(error) {}, func(waiting *inbox) error {
		if len(waiting.Text) < largestInbox && !strings.Contains(waiting.Text, notice) {
			waiting.Text = joinLines([]string{waiting.Text, notice})
		}
		return nil
	}))
}

// takeNotices returns the notices that wait for the caller, and forgets them.
func takeNotices(w *workspace.Workspace) (notices string) {
	file := w.Journal.WriterFile(w.Writer, "notice")
	if waiting, _, _ := record.Load[inbox](file); waiting.Text == "" {
		return ""
	}
	w.Console.WarnIfUnjournalled(record.Change(file, func(error) {}, func(waiting *inbox) error {
		notices, waiting.Text = waiting.Text, ""
		return nil
	}))
	return notices
}

// tellOverridden lets writers know that the caller is changing lines of theirs.
func tellOverridden(w *workspace.Workspace, overrides []guard.Override) {
	caller := w.Writer
	if task := w.Journal.Writer(caller).Task; task != "" {
		caller += " (task: " + task + ")"
	}
	for _, override := range overrides {
		file := w.Repo.Abs(override.Path) // they may stand anywhere
		for _, name := range override.Writers {
			tell(w, name, fmt.Sprintf("cotenant: %s is changing lines that you have not committed. To see them: cotenant who --lines %s", caller, text.Quote(file)))
		}
	}
}
