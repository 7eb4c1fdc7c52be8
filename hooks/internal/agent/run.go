package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/copies"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failpoint"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/landing"
	"github.com/cotenant/cotenant/internal/proc"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/undo"
	"github.com/cotenant/cotenant/internal/workspace"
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
func Run(ctx context.Context, caller workspace.Caller, name string, input io.Reader, output io.Writer) {
	var warnings bytes.Buffer // agents treat stderr as a verdict
	caller.Messages, caller.Timeout = &warnings, 10*time.Second
	h := &handler{}
	h.dir, _ = workspace.Directory(caller)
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

func (h *handler) answerSafely(ctx context.Context, caller workspace.Caller, name string, input io.Reader) (answer string, err error) {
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
	h.session = guard.NewSession(workspace.NewConsole(caller), identity, commandDir)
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
		h.home.Unrecorded(record.Save(h.heldNoticeFile(), heldNotice{notice}))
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
			w.Unrecorded(w.Journal.DropBoundaries(w.Writer, 0))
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
	tree := guard.NewSession(workspace.NewConsole(workspace.Caller{}), identity, h.dir).TreeAt(ctx, h.dir)
	process := h.process()
	if tree == nil || process == "" || identity.Agent == "" {
		return
	}
	var latest journal.Writer
	for _, known := range tree.Journal.WritersSince(time.Now().Add(-30 * 24 * time.Hour)) {
		if known.Process == process && known.Agent == identity.Agent && known.Seen.After(latest.Seen) {
			latest = known
		}
	}
	if latest.Name != "" && latest.Name != identity.Name {
		_ = tree.Journal.Alias(identity.Name, latest.Name) // without it the session is a new writer
	}
}

func (h *handler) openTurn(ctx context.Context, w *workspace.Workspace) (string, error) {
	if err := errors.Join(closeCalls(ctx, w), landing.Recover(ctx, w)); err != nil {
		w.Warn("%v", err)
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
		if _, err := w.Finish(ctx, call, false); err != nil {
			return errors.Join(err, w.Journal.CloseCall(call))
		}
		if call.Background {
			w.Unrecorded(w.Journal.AddTurnGap(w.Writer, call.Turn, "a background command may have written after the turn ended: "+call.Note))
		}
	}
	return nil
}

// A heldNotice waits for an event at which the agent takes context.
type heldNotice struct {
	Text string `json:"text"`
}

func (h *handler) heldNoticeFile() string { return h.home.Journal.WriterFile(h.home.Writer, "notice") }

func (h *handler) takeHeldNotice(at moment) string {
	if h.home == nil || at != afterTool {
		return ""
	}
	held, found, _ := record.Load[heldNotice](h.heldNoticeFile())
	if found {
		_ = os.Remove(h.heldNoticeFile())
	}
	return held.Text
}

type problem struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
}

func problemLog(gitDir string) record.Log[problem] {
	return record.Log[problem]{Path: filepath.Join(gitDir, "cotenant", "problems.jsonl"), Damaged: func(error) {}}
}

func noteProblem(ctx context.Context, dir, message string) {
	repo, err := git.Find(ctx, dir)
	if err != nil {
		return
	}
	log := problemLog(repo.Dir)
	if size, err := log.Append(problem{time.Now(), text.Clip(strings.TrimSpace(message), 500)}); err == nil && size > 64<<10 {
		_ = log.Rewrite(func(all []problem) []problem { return all[len(all)/2:] }) // nowhere is left to report it
	}
}

// Problems returns how many hook calls went wrong in the last day, and the last one's message.
func Problems(w *workspace.Workspace) (count int, last string) {
	for _, one := range problemLog(w.Repo.Dir).Read(1 << 20) {
		if time.Since(one.Time) < 24*time.Hour {
			count, last = count+1, one.Text
		}
	}
	return count, last
}
