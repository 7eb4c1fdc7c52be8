package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/recorder"
	"github.com/cotenant/cotenant/internal/undo"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
)

// carryWriterOver keeps the writer when clearing gives the same process a new session id.
func (h *handler) carryWriterOver(ctx context.Context, identity writer.Identity) {
	w := guard.NewSession(workspace.NewCaller(identity, h.dir, console.New(console.Request{})), false).WorkspaceAt(ctx, h.dir)
	process := writer.ProcessOf(h.agent)
	if w == nil || process == "" || identity.Agent == "" {
		return
	}
	var latest journal.Writer
	for _, known := range w.Journal.WritersSince(w.Now.Add(-30 * 24 * time.Hour)) {
		if known.Process == process && known.Agent == identity.Agent && known.Seen.After(latest.Seen) {
			latest = known
		}
	}
	if latest.Name != "" && latest.Name != identity.Name {
		_ = w.Journal.Alias(identity.Name, latest.Name) // without it the session is a new writer
	}
}

func (h *handler) openTurn(ctx context.Context, w *workspace.Workspace) (string, error) {
	if err := errors.Join(closeCalls(ctx, w), landing.Recover(ctx, w)); err != nil {
		w.Console.Warn("%v", err)
	}
	w.Touch(func(state *journal.Writer) { state.Process = cmp.Or(state.Process, writer.ProcessOf(h.agent)) })
	_, dirty, err := undo.OpenTurn(ctx, w, h.event.Prompt, nil)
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
