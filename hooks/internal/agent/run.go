// Package agent answers coding agents' hooks and installs them. What differs between agents is in package agents.
package agent

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/guard"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failpoint"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/agents"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A handler answers one event.
type handler struct {
	hook     Hook
	agent    *agents.Agent
	event    agents.Event
	dir      string // where the agent stands
	identity writer.Identity
	session  *guard.Session
	home     *workspace.Workspace // the tree around dir, or else that of the files in no repository
	// destroys is set if the call can take work off the disk. Such a call is denied when the hook fails.
	destroys bool
}

// patience is below the 30 seconds after which an agent kills its hook, and runs the call anyway.
const patience = 22 * time.Second

// A Hook is the entry in an agent's settings that is calling.
type Hook struct {
	Agent  string
	Relays bool // it is in the user's settings, on behalf of projects
}

// Run answers one payload. Whatever goes wrong is kept for doctor.
// After a failure the answer is neutral, unless the call destroys files.
func Run(ctx context.Context, request console.Request, hook Hook, input io.Reader, output io.Writer) {
	var warnings bytes.Buffer // agents treat stderr as a verdict
	request.Messages, request.Timeout = &warnings, 10*time.Second
	h := &handler{hook: hook, agent: &agents.Agent{}}
	h.dir, _ = request.Directory()
	answer, err := h.answerSafely(ctx, request, input)
	if answer := cmp.Or(answer, h.agent.Neutral); answer != "" {
		fmt.Fprintln(output, answer)
	}
	if err != nil {
		fmt.Fprintln(&warnings, err)
	}
	if problems := h.withoutBrokenSettings(warnings.String()); problems != "" && !h.isUnasked() {
		noteProblem(ctx, h.dir, problems)
	}
}

// withoutBrokenSettings takes out the warning of a broken settings file, which makes no hook fail.
func (h *handler) withoutBrokenSettings(warnings string) string {
	if h.home == nil || h.home.Config.Warning() == "" {
		return warnings
	}
	isAboutSettings := func(line string) bool { return strings.Contains(line, h.home.Config.Warning()) }
	return strings.Join(slices.DeleteFunc(strings.SplitAfter(warnings, "\n"), isAboutSettings), "")
}

func (h *handler) answerSafely(
	ctx context.Context, request console.Request, input io.Reader,
) (answer string, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			answer, err = "", fmt.Errorf("panic: %v", problem)
			if h.destroys {
				answer = h.denial(guard.RefuseUnchecked(err))
			}
		}
	}()
	if wanted, err := h.open(ctx, request, input); !wanted {
		return "", err
	}
	if h.event.Moment == agents.BeforeTool {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, patience, fmt.Errorf(
			"it took more than %s; the next try goes on from there", patience))
		defer cancel()
	}
	notice, err := h.dispatch(ctx)
	unchecked := err != nil || ctx.Err() != nil
	switch {
	case failure.Is(err, failure.Refused) && h.event.Moment == agents.BeforeTool:
		return h.denial(err), nil
	case h.destroys && unchecked:
		return h.denial(guard.RefuseUnchecked(cmp.Or(context.Cause(ctx), err))), err
	case notice == "":
		return "", err
	}
	answer, taken := h.agent.Encode(h.event, agents.Answer{Text: text.Block(notice)})
	if !taken {
		tell(h.home, h.home.Writer, notice)
		return "", err
	}
	return answer, err
}

func (h *handler) denial(refusal error) string {
	problem := failure.From(refusal)
	if h.agent.ShellsOf(h.event.Tool.Name)[0] == text.PowerShell {
		for i, fix := range problem.Fixes {
			problem.Fixes[i] = text.ForPowerShell(fix)
		}
	}
	reason := text.Block("cotenant: " + problem.Explain())
	answer, _ := h.agent.Encode(h.event, agents.Answer{Denied: true, Text: reason})
	return answer
}

// open reads the event and finds its writer and its tree. It reports whether the event needs an answer.
func (h *handler) open(ctx context.Context, request console.Request, input io.Reader) (bool, error) {
	host, err := agents.Find(h.hook.Agent)
	if err != nil {
		return false, err
	}
	h.agent = host
	payload, err := agents.ReadPayload(input)
	if err != nil {
		return false, err
	}
	if err := failpoint.Reach("agent.answer"); err != nil {
		panic(err)
	}
	h.agent, h.event = host.Read(payload)
	identity, err := writer.OfPayload(request.Writer, h.agent.Name, h.event.Session)
	if err != nil {
		return false, err
	}
	irrelevant := h.event.Moment == 0 || h.event.Moment == agents.Irrelevant || h.event.Tool.Remote
	if h.dir, err = disk.Resolve(h.event.Dir.From(h.dir)); err != nil || irrelevant {
		return false, err
	}
	if h.isUnasked() {
		return false, nil
	}
	if h.event.Moment == agents.Started && h.event.Cleared {
		h.carryWriterOver(ctx, identity)
	}
	identity.Subagent = h.event.Subagent
	if h.identity = h.traceLineage(identity); h.event.Tool.Kind == agents.WritesNothing {
		return false, nil
	}
	h.session = guard.NewSession(workspace.NewCaller(h.identity, h.commandDir(), console.New(request)), h.agent)
	h.home = h.session.WorkspaceAt(ctx, h.dir)
	return !h.isRepeat(host, payload), nil
}

func (h *handler) commandDir() string { return h.event.Tool.Dir.From(h.dir) }

// dispatch returns a notice for the agent, or "".
func (h *handler) dispatch(ctx context.Context) (string, error) {
	switch at := h.event.Moment; at {
	case agents.BeforeTool:
		return "", h.before(ctx)
	case agents.AfterTool, agents.ToolFailed:
		return h.after(ctx, at == agents.AfterTool && !h.event.Tool.Failed)
	}
	return h.inEveryTree(ctx)
}

// touch records that the hook was heard from for its writer in a tree, and applies edit, which may be nil.
func (h *handler) touch(w *workspace.Workspace, edit func(*journal.Writer)) {
	process, sure := writer.ProcessOf(h.agent)
	w.Touch(func(state *journal.Writer) {
		// A wrapper around the hook is a new process each time, and its end says nothing about the agent.
		state.Space = ""
		isAgentsOwn := sure || state.Process == process
		if isAgentsOwn && !proc.Ended(process, proc.Space()) {
			state.Space = proc.Space()
		}
		state.Hooked, state.Session, state.Process = h.agent.Name, text.Clip(h.event.Session, 200), process
		if edit != nil {
			edit(state)
		}
	})
}
