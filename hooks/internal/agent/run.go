package agent

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/console"
	"github.com/cotenant/cotenant/internal/copies"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failpoint"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/writer"
)

// A handler answers one payload.
type handler struct {
	adapter
	*payload
	session *guard.Session
	dir     string
	home    *guard.Tree // the tree that the agent stands in, or nil
}

// Run answers one payload. Whatever goes wrong, the answer is neutral and the problem is kept for doctor.
func Run(ctx context.Context, caller console.Request, name string, input io.Reader, output io.Writer) {
	var warnings bytes.Buffer // agents treat stderr as a verdict
	caller.Messages, caller.Timeout = &warnings, 10*time.Second
	h := &handler{}
	h.dir, _ = caller.Directory()
	answer, err := h.answerSafely(ctx, caller, name, input)
	if answer = cmp.Or(answer, h.neutral); answer != "" {
		fmt.Fprintln(output, answer)
	}
	if err != nil {
		fmt.Fprintln(&warnings, err)
	}
	if warnings.Len() > 0 {
		noteProblem(ctx, h.dir, warnings.String())
	}
}

func (h *handler) answerSafely(ctx context.Context, caller console.Request, name string, input io.Reader) (answer string, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			answer, err = "", fmt.Errorf("panic: %v", problem)
		}
	}()
	if h.adapter, err = find(name); err != nil {
		return "", err
	}
	if h.payload, err = readPayload(input); err != nil {
		return "", err
	}
	if err := failpoint.Reach("agent.answer"); err != nil {
		panic(err)
	}
	h.adapter = adapterFor(h.adapter, h.payload)
	identity, err := writer.OfPayload(caller.Writer, h.name, cmp.Or(h.Conversation, h.Session))
	if err != nil {
		return "", err
	}
	if h.dir, err = disk.Resolve(h.directory(h.dir)); err != nil {
		return "", err
	}
	at := h.momentOf(h.Event)
	if at == 0 || h.Remote {
		return "", nil
	}
	if at == started && h.Source == "clear" {
		h.carryWriterOver(ctx, identity)
	}
	commandDir := disk.From(h.dir, cmp.Or(h.input.Dir, h.input.WorkingDirectory, h.input.DirPath, h.input.Workdir))
	h.session = guard.NewSession(console.New(caller), identity, commandDir)
	if h.home = h.session.TreeAt(ctx, h.dir); h.home != nil && name != h.name && h.name == "cursor" {
		if installed, _ := Inspect(h.home.Workspace, "cursor"); installed { // its own hooks answer the same event
			return "", nil
		}
	}
	notice, err := h.dispatch(ctx, at)
	switch {
	case failure.Is(err, failure.Refused) && at == beforeTool:
		return h.deny(text.Block("cotenant: " + failure.From(err).Explain())), nil
	case notice == "":
		return "", err
	}
	if answer = h.inform(h.Event, at, text.Block(notice)); answer == "" {
		h.home.Workspace.Console.WarnIfUnjournalled(record.Save(h.heldNoticeFile(), heldNotice{notice}))
	}
	return answer, err
}

func (h *handler) dispatch(ctx context.Context, at moment) (string, error) {
	switch at {
	case beforeTool:
		return "", h.before(ctx)
	case afterTool, toolFailed:
		err := h.after(ctx, at == afterTool && !h.failed())
		return h.takeHeldNotice(at), err
	}
	if h.home == nil {
		return "", nil
	}
	w := h.home.Workspace
	if h.Subagent != "" && at != started { // a subagent works within its parent's turn
		w.Touch(nil)
		return "", nil
	}
	defer copies.PruneLater(w)
	switch at {
	case started:
		w.Touch(func(state *journal.Writer) { state.Process = h.process() })
		if h.Source == "compact" || h.Source == "clear" {
			w.Console.WarnIfUnjournalled(w.Journal.DropBoundaries(w.Writer, 0))
		}
		return briefing(ctx, w)
	case compacted:
		return "", w.Journal.DropBoundaries(w.Writer, 0)
	case prompted:
		return h.openTurn(ctx, w)
	}
	err := closeCalls(ctx, w)
	w.Touch(func(state *journal.Writer) { state.InTurn, state.Ended = false, at == ended })
	return "", err
}
