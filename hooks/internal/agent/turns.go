package agent

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/proc"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/internal/undo"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
)

// process identifies the agent's own process. Codex sessions may share one.
func (h *handler) process() string {
	if h.name == "codex" || h.name == "cursor" {
		return ""
	}
	if pid, err := strconv.Atoi(os.Getenv("CLAUDE_PID")); err == nil && h.name == "claude" {
		process, _ := proc.Find(pid)
		return cmp.Or(process, proc.Process{PID: pid}).Key()
	}
	return writer.AgentProcess()
}

// carryWriterOver keeps the writer when clearing gives the same process a new session id.
func (h *handler) carryWriterOver(ctx context.Context, identity writer.Identity) {
	tree := guard.NewSession(console.New(console.Request{}), identity, h.dir).TreeAt(ctx, h.dir)
	process := h.process()
	if tree == nil || process == "" || identity.Agent == "" {
		return
	}
	var latest journal.Writer
	for _, known := range tree.Workspace.Journal.WritersSince(time.Now().Add(-30 * 24 * time.Hour)) {
		if known.Process == process && known.Agent == identity.Agent && known.Seen.After(latest.Seen) {
			latest = known
		}
	}
	if latest.Name != "" && latest.Name != identity.Name {
		_ = tree.Workspace.Journal.Alias(identity.Name, latest.Name) // without it the session is a new writer
	}
}

func (h *handler) openTurn(ctx context.Context, w *workspace.Workspace) (string, error) {
	if err := errors.Join(closeCalls(ctx, w), landing.Recover(ctx, w)); err != nil {
		w.Console.Warn("%v", err)
	}
	w.Touch(func(state *journal.Writer) { state.Process = cmp.Or(state.Process, h.process()) })
	_, dirty, err := undo.OpenTurn(ctx, w, h.Prompt, nil)
	if err != nil {
		return "", err
	}
	return notices(ctx, w, dirty)
}

// closeCalls settles the calls whose after-event never came.
func closeCalls(ctx context.Context, w *workspace.Workspace) error {
	for _, call := range w.Journal.Calls() {
		if call.Writer != w.Writer || call.Kind == journal.Run {
			continue
		}
		if _, err := recorder.Finish(ctx, w, call, false); err != nil {
			return errors.Join(err, w.Journal.CloseCall(call))
		}
		if call.Background {
			w.Console.WarnIfUnjournalled(w.Journal.AddTurnGap(w.Writer, call.Turn, "a background command may have written after the turn ended: "+call.Note))
		}
	}
	return nil
}
