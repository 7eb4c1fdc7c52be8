package agent

import (
	"context"
	"errors"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// inEveryTree takes a start, a prompt or an end to each tree that the session has been to.
// It returns the notices of all of them.
func (h *handler) inEveryTree(ctx context.Context) (string, error) {
	h.home.NoteVisit()
	trees := append([]*workspace.Workspace{h.home}, h.home.Visited(ctx)...)
	next := 0
	for _, w := range trees {
		next = max(next, w.Journal.Turn(w.Writer)+1)
		if !w.Config.Privacy.Prompts { // nor may another tree keep them
			h.event.Prompt = ""
		}
	}
	var notices []string
	var errs []error
	for _, w := range trees {
		if w != h.home && !h.concerns(w) {
			continue
		}
		notice, err := h.inTree(ctx, w, next)
		notices, errs = append(notices, notice), append(errs, err)
		recorder.PruneLater(w)
	}
	return joinLines(notices), errors.Join(errs...)
}

// concerns reports whether the event matters to a tree that the session has only been to.
// An end matters wherever the writer is known. Anything else needs a turn there, which mere reading does not open.
func (h *handler) concerns(w *workspace.Workspace) bool {
	if h.event.Moment == agents.TurnEnded || h.event.Moment == agents.Ended {
		return w.Journal.Writer(w.Writer).Name != ""
	}
	return w.Journal.Turn(w.Writer) != 0
}

func (h *handler) inTree(ctx context.Context, w *workspace.Workspace, nextTurn int) (string, error) {
	switch at := h.event.Moment; {
	case at == agents.Started:
		return h.start(ctx, w)
	case at == agents.Compacted && w.Parent == "":
		return "", w.Journal.DropBoundaries(w.Writer, 0)
	case at == agents.Prompted && w.Parent == "":
		return h.openTurn(ctx, w, nextTurn)
	case at == agents.TurnEnded || at == agents.Ended:
		err := errors.Join(closeCalls(ctx, w), h.endUntraced(ctx, w))
		h.touch(w, func(state *journal.Writer) {
			state.InTurn, state.Ended = false, at == agents.Ended || w.Parent != ""
		})
		handOver(w, at == agents.Ended)
		if at == agents.TurnEnded {
			coverWorktree(ctx, w)
		}
		return "", err
	}
	// A subagent has no turns of its own, so its prompt only sets its task.
	h.touch(w, nil)
	setTask(w, h.task())
	return "", nil
}

// handOver gives a finished subagent's notices to its parent.
// Called for a parent, it ends the subagents for which the agent will send no stop event.
func handOver(w *workspace.Workspace, sessionEnded bool) {
	if w.Parent != "" {
		if notices := takeNotices(w); notices != "" {
			tell(w, w.Parent, notices)
		}
		return
	}
	for _, known := range w.Journal.WritersSince(w.ActiveSince()) {
		endsNow := sessionEnded || !known.Announced
		if known.Parent == w.Writer && !known.Ended && endsNow {
			_, err := w.Journal.Touch(known.Name, func(state *journal.Writer) { state.Ended = true })
			w.Console.WarnIfUnjournalled(err)
		}
	}
}

// task is what the event's prompt asks for.
func (h *handler) task() journal.Task { return journal.Prompted(text.Gist(h.event.Prompt)) }

// setTask gives a subagent its task, unless that is empty.
func setTask(w *workspace.Workspace, task journal.Task) {
	if task = w.Storable(task); task != task.WithoutPrompt() {
		task.Time = w.Now
		w.Console.WarnIfUnjournalled(w.Journal.AddTask(w.Writer, task))
	}
}

func (h *handler) start(ctx context.Context, w *workspace.Workspace) (string, error) {
	h.touch(w, func(state *journal.Writer) { state.Announced = state.Announced || w.Parent != "" })
	if w.Parent != "" {
		setTask(w, h.task())
	}
	if h.event.Shortened && w.Parent == "" {
		w.Console.WarnIfUnjournalled(w.Journal.DropBoundaries(w.Writer, 0))
	}
	if w != h.home {
		return "", nil
	}
	workspace.ForgetOldVisits()
	h.forgetOldCalls()
	return briefing(ctx, w)
}

func (h *handler) openTurn(ctx context.Context, w *workspace.Workspace, number int) (string, error) {
	if err := errors.Join(closeCalls(ctx, w), landing.Recover(ctx, w)); err != nil {
		w.Console.Warn("%v", err)
	}
	task := h.task()
	if h.event.Automatic {
		task = journal.Task{Label: "after a background task"}
	}
	h.touch(w, nil)
	_, dirty, err := recorder.OpenTurn(ctx, w, journal.Turn{Number: number, Task: task, Continues: h.event.Automatic})
	if err != nil {
		return "", err
	}
	return noticesAtPrompt(ctx, w, dirty)
}

// join prepares a tree in which a call is about to begin. The session's prompt, or the subagent's start, may have
// been sent to another tree, so join copies the turn and the task from there.
func (h *handler) join(ctx context.Context, w *workspace.Workspace, mayWrite bool) {
	hasTurn := w.Journal.Writer(w.Session()).InTurn
	isKnown := w.Parent == "" || w.Journal.Writer(w.Writer).Hooked != ""
	if hasTurn && isKnown {
		return
	}
	if w.NoteVisit(); !mayWrite && isKnown {
		return
	}
	for _, other := range w.Visited(ctx) {
		if subagent := other.Journal.Writer(other.Writer); !isKnown && subagent.Announced {
			h.touch(w, func(state *journal.Writer) { state.Announced = true })
			setTask(w, other.Journal.Task(other.Writer))
		}
		if lead := other.Journal.Writer(other.Session()); lead.InTurn && !hasTurn && mayWrite {
			hasTurn = true
			w.Console.WarnIfUnjournalled(h.joinTurn(ctx, w, lead, other.Journal.Task(lead.Name)))
		}
	}
}

func (h *handler) joinTurn(ctx context.Context, w *workspace.Workspace, lead journal.Writer, task journal.Task) error {
	if first := w.Journal.Turn(w.Writer) == 0; first && !w.Repo.Outside {
		if greeting, err := briefing(ctx, w); err == nil {
			tell(w, w.Writer, greeting)
		}
	}
	_, touchErr := w.Journal.Touch(w.Session(), func(state *journal.Writer) {
		state.Hooked, state.Session = lead.Hooked, lead.Session
	})
	_, _, err := recorder.OpenTurn(ctx, w, journal.Turn{Number: lead.Turn, Task: task})
	return errors.Join(touchErr, err)
}

// carryWriterOver keeps the writer when clearing gives the same process a new session id.
func (h *handler) carryWriterOver(ctx context.Context, identity writer.Identity) {
	process, _ := writer.ProcessOf(h.agent)
	if process == "" || identity.Agent == "" || h.agent.SharesProcess {
		return
	}
	caller := workspace.NewCaller(identity, h.dir, console.New(console.Request{}))
	w := guard.NewSession(caller, nil).WorkspaceAt(ctx, h.dir)
	var latest journal.Writer
	for _, known := range w.Journal.WritersSince(w.Now.Add(-30 * 24 * time.Hour)) {
		sameProgram := known.Process == process && known.Agent == identity.Agent
		if sameProgram && known.Parent == "" && known.Seen.After(latest.Seen) {
			latest = known
		}
	}
	if latest.Name == "" || latest.Name == identity.Name {
		return
	}
	for _, tree := range append(w.As(latest.Name).Visited(ctx), w, workspace.Outside(caller, h.dir)) {
		_ = tree.Journal.Alias(identity.Name, latest.Name) // without it the session is a new writer
	}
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
			gap := "a background command may have written after the turn ended: " + call.Note
			w.Console.WarnIfUnjournalled(w.Journal.AddTurnGap(w.Writer, call.Turn, gap))
		}
	}
	return nil
}
