package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/cotenant/cotenant/internal/testkit"
)

type payloadFields = map[string]any

// A dialect is one agent's words, taken from its published schema.
type dialect struct {
	settings, shellVariable                 string
	start, prompt, before, after, stop, end string
	shell, read, write                      string
	neutral                                 string
	denial                                  string // with the reason as %[1]s
}

const nestedDenial = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":%[1]s}}`

var dialects = map[string]dialect{
	"claude": {".claude/settings.json", "CLAUDE_CODE_SESSION_ID", "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd",
		"Bash", "Read", "Write", "", nestedDenial},
	"codex": {".codex/hooks.json", "CODEX_SESSION_ID", "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd",
		"Bash", "", "", "", nestedDenial},
	"gemini": {".gemini/settings.json", "", "SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd",
		"run_shell_command", "read_file", "write_file", "", `{"decision":"deny","reason":%[1]s}`},
	"cursor": {".cursor/hooks.json", "CURSOR_CONVERSATION_ID", "sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "stop", "sessionEnd",
		"Shell", "Read", "Write", "{}", `{"permission":"deny","agent_message":%[1]s,"user_message":%[1]s}`},
}

func eachDialect(t *testing.T, test func(t *testing.T, kind string)) {
	for kind := range dialects {
		t.Run(kind, func(t *testing.T) { t.Parallel(); test(t, kind) })
	}
}

// A fakeAgent sends the payloads that one session would.
type fakeAgent struct {
	dialect
	dir           *testkit.Dir
	kind, session string
	calls         int
}

func newAgent(d *testkit.Dir, kind, session string) *fakeAgent {
	return &fakeAgent{dialect: dialects[kind], dir: d, kind: kind, session: session}
}

func (a *fakeAgent) name() string { return a.kind + "-" + a.session }

// terminal is where the agent's own commands run.
func (a *fakeAgent) terminal() *testkit.Dir {
	if a.shellVariable == "" {
		return a.dir.With("GEMINI_CLI=1")
	}
	return a.dir.With(a.shellVariable + "=" + a.session)
}

func (a *fakeAgent) payload(event string, extra payloadFields) string {
	all := payloadFields{"hook_event_name": event, "session_id": a.session, "cwd": a.dir.Path, "transcript_path": ""}
	if a.kind == "cursor" {
		all = payloadFields{"hook_event_name": event, "conversation_id": a.session, "cwd": "", "workspace_roots": []string{a.dir.Path}, "cursor_version": "2.0"}
	}
	maps.Copy(all, extra)
	encoded, _ := json.Marshal(all)
	return string(encoded)
}

// feed returns the hook's answer, which must come with exit 0 and nothing on stderr.
func (a *fakeAgent) feed(payload string) string {
	a.dir.T.Helper()
	result := a.dir.Run(payload, "cotenant", "hook", a.kind).Exits(0)
	if result.Stderr != "" {
		a.dir.T.Fatalf("want nothing on stderr from %s", result)
	}
	return strings.TrimSpace(result.Stdout)
}

func (a *fakeAgent) send(event string, extra payloadFields) string {
	a.dir.T.Helper()
	return a.feed(a.payload(event, extra))
}

func (a *fakeAgent) prompted() string {
	a.dir.T.Helper()
	return a.send(a.prompt, payloadFields{"prompt": "carry on"})
}

func (a *fakeAgent) toolCall(tool string, input payloadFields) payloadFields {
	a.calls++
	if a.kind == "gemini" {
		return payloadFields{"tool_name": tool, "tool_input": input}
	}
	return payloadFields{"tool_name": tool, "tool_input": input, "tool_use_id": fmt.Sprint("call\n", a.calls)}
}

func (a *fakeAgent) shellCall(command string) payloadFields {
	return a.toolCall(a.shell, payloadFields{"command": command})
}

func (a *fakeAgent) readCall(path string) payloadFields {
	if a.read == "" {
		return a.shellCall("sed -n 1,200p " + path)
	}
	return a.toolCall(a.read, payloadFields{"file_path": filepath.Join(a.dir.Path, path)})
}

func (a *fakeAgent) writeCall(path, content string) payloadFields {
	if a.write == "" {
		return a.patchCall("*** Add File: " + path + "\n+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+"))
	}
	return a.toolCall(a.write, payloadFields{"file_path": filepath.Join(a.dir.Path, path), "content": content})
}

func (a *fakeAgent) patchCall(body string) payloadFields {
	return a.toolCall("apply_patch", payloadFields{"command": "*** Begin Patch\n" + body + "\n*** End Patch\n"})
}

// begin sends a call's before-event, which must pass.
func (a *fakeAgent) begin(call payloadFields) payloadFields {
	a.dir.T.Helper()
	if answer := a.send(a.before, call); answer != a.neutral {
		a.dir.T.Fatalf("%s: %v got %s", a.name(), call, answer)
	}
	return call
}

func (a *fakeAgent) finish(call payloadFields) string {
	a.dir.T.Helper()
	return a.send(a.after, call)
}

// denied sends a call's before-event, which must be denied in the agent's own shape, and returns the reason.
func (a *fakeAgent) denied(call payloadFields, words ...string) string {
	a.dir.T.Helper()
	answer := a.send(a.before, call)
	var reason string
	_ = json.NewDecoder(strings.NewReader(answer[max(0, strings.Index(answer, `"cotenant: `)):])).Decode(&reason)
	quoted, _ := json.Marshal(reason)
	// Answers are ASCII, which no console's code page can garble.
	escaped := regexp.MustCompile(`[^\x00-\x7f]+`).ReplaceAllStringFunc(string(quoted), func(run string) (units string) {
		for _, unit := range utf16.Encode([]rune(run)) {
			units += fmt.Sprintf(`\u%04x`, unit)
		}
		return units
	})
	if reason == "" || answer != fmt.Sprintf(a.denial, escaped) {
		a.dir.T.Fatalf("%s: want a denial of %v, got %q", a.name(), call, answer)
	}
	wantWords(a.dir.T, reason, words...)
	return reason
}

func (a *fakeAgent) run(command string) string {
	a.dir.T.Helper()
	call := a.begin(a.shellCall(command))
	output := a.terminal().Sh(command)
	a.finish(call)
	return output
}

func (a *fakeAgent) reads(path string) string {
	a.dir.T.Helper()
	return a.finish(a.begin(a.readCall(path)))
}

func (a *fakeAgent) writes(path, content string) {
	a.dir.T.Helper()
	call := a.begin(a.writeCall(path, content))
	a.dir.Write(path, content)
	a.finish(call)
}

func wantWords(t testing.TB, got string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(got, word) {
			t.Fatalf("want %q in %q", word, got)
		}
	}
}
