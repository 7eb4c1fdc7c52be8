//go:build unix

package torture

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/lockfile"
)

// A payload is what Claude Code sends to a hook.
type payload struct {
	Event    string     `json:"hook_event_name"`
	Session  string     `json:"session_id"`
	Subagent string     `json:"agent_id,omitempty"`
	Dir      string     `json:"cwd"`
	Prompt   string     `json:"prompt,omitempty"`
	Call     string     `json:"tool_use_id,omitempty"`
	Tool     string     `json:"tool_name,omitempty"`
	Input    *toolInput `json:"tool_input,omitempty"`
}

type toolInput struct {
	Path    string `json:"file_path,omitempty"`
	Old     string `json:"old_string,omitempty"`
	New     string `json:"new_string,omitempty"`
	Command string `json:"command,omitempty"`
}

// hook sends one event. As with a real agent, the work goes on if the hook is killed.
func (a *actor) hook(event string, call payload) (status int, answer string) {
	call.Event, call.Session, call.Subagent, call.Dir = event, a.name, a.subagent, a.dir.Path
	input, _ := json.Marshal(call)
	// A subagent whose end is not heard of keeps its work until the session ends.
	return a.run(step{name: "hook " + event, script: "exec cotenant hook claude", input: string(input), spared: strings.HasPrefix(event, "Subagent")})
}

// useTool does the work between the two hooks of a call, and reports whether both ran to their end.
func (a *actor) useTool(tool string, input toolInput, work func()) (denied, watched bool) {
	call := payload{Call: a.token(), Tool: tool, Input: &input}
	before, answer := a.hook("PreToolUse", call)
	if before == 0 && strings.Contains(answer, `"deny"`) {
		a.tally(tool+": denied", strings.Contains(answer, "being written"), answer)
		return true, false
	}
	work()
	after, _ := a.hook("PostToolUse", call)
	return false, before == 0 && after == 0
}

// editWithTool changes source as an edit tool does, except that it holds the lock: two such tools lose each other's edits.
func (a *actor) editWithTool() {
	file, token := a.sourceFile(), a.token()
	before := a.dir.Read(file)
	change, _ := a.addCode(file, before, token)
	path := filepath.Join(a.dir.Path, file)
	denied, watched := a.useTool("Edit", toolInput{Path: path, Old: change.old, New: change.new}, func() {
		if err := lockfile.Update(context.Background(), path, func(old []byte) ([]byte, error) { return []byte(change.apply(string(old))), nil }); err != nil {
			a.dir.T.Error(err)
		}
	})
	switch {
	case denied:
		a.books.enter(token, file, conflict)
	case watched && a.dir.Read(file) == change.apply(before):
		a.books.enter(token, file, 0)
	default:
		a.books.enterUnwatched(token, file)
	}
}

// takeTurn is one prompt's work: an edit, by the agent or by two subagents at once, and at times a commit from its shell.
func (a *actor) takeTurn() {
	a.hook("UserPromptSubmit", payload{Prompt: "carry on"})
	if a.random.IntN(2) == 0 {
		a.editWithTool()
	} else {
		var group sync.WaitGroup
		for range 2 {
			helper := *a
			helper.subagent, helper.random = fmt.Sprint("sub", a.serial.Add(1)), rand.New(rand.NewPCG(a.random.Uint64(), 0))
			group.Go(func() {
				helper.hook("SubagentStart", payload{})
				helper.editWithTool()
				helper.hook("SubagentStop", payload{})
			})
		}
		group.Wait()
	}
	if a.random.IntN(3) == 0 {
		a.useTool("Bash", toolInput{Command: "cotenant commit -m mine --mine"}, func() { a.commitMine() })
	}
	a.hook("Stop", payload{})
}
