package agents

import (
	"cmp"
	"os"
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// copilot is the GitHub Copilot CLI, which also runs the hooks in another agent's settings.
// When events have that agent's names, Copilot uses that agent's names for tools too, but keeps its own arguments.
var copilot = &Agent{
	Name: "copilot", Program: "copilot", Resume: "--resume=",
	Variables:    Variables{Session: []string{"COPILOT_AGENT_SESSION_ID"}, Marker: "COPILOT_CLI"},
	RepeatsHooks: true, HidesParent: true,
	shells: shellsOnWindows(text.PowerShell, text.Sh), // hooks see both its shells' tools as Bash
	Settings: Settings{
		File: ".github/hooks/cotenant.json", User: UserFile{"COPILOT_HOME", ".copilot", "hooks/cotenant.json"},
		Timeout: 30, Flat: true, Typed: true, WindowsField: "powershell",
		Hooks: []Hook{
			{Event: "SessionStart", Moment: Started},
			{Event: "UserPromptSubmit", Moment: Prompted},
			{Event: "PreToolUse", Moment: BeforeTool},
			{Event: "PostToolUse", Moment: AfterTool},
			{Event: "PostToolUseFailure", Moment: ToolFailed},
			{Event: "Stop", Moment: TurnEnded},
			{Event: "SessionEnd", Moment: Ended},
			{Event: "PreCompact", Moment: Compacted, Optional: true},
		},
		Tools: map[string]ToolKind{"Bash": RunsShell, "Read": ReadsFile, "Write": WritesFile, "Edit": EditsFile},
		WriteNothing: "Glob Grep WebFetch WebSearch Agent Task AskUserQuestion TodoWrite " +
			"report_intent read_agent list_agents read_bash list_bash",
	},
	Sent: func(p Payload, host *Agent) bool {
		// The host sends no timestamp, and a transcript with every event.
		if !p.has("timestamp") {
			return false
		}
		return !p.has("transcript_path") || p.has("stop_reason") || os.Getenv(host.Variables.Process) == ""
	},
	Decode: decodeCopilot,
	Encode: func(_ Event, answer Answer) (string, bool) {
		if answer.Denied {
			return `{"permissionDecision":"deny","permissionDecisionReason":` + quote(answer.Text) + `}`, true
		}
		return `{"additionalContext":` + quote(answer.Text) + `}`, true
	},
}

func decodeCopilot(p Payload) Event {
	event, input := decodeCommon(p)
	tool := &event.Tool
	if parent := p.text("parent_agent_id"); parent != "" {
		event.Session = parent
		if event.Name == "UserPromptSubmit" { // a subagent has no other start
			event.Moment = Started
		}
	}
	if patch := p.text("tool_input"); strings.HasPrefix(strings.TrimSpace(patch), "*** Begin Patch") {
		tool.Kind, tool.Command = AppliesPatch, patch
	}
	if input.has("file_text") {
		tool.Content = field[*string](input, "file_text")
	}
	if input.has("old_str") {
		tool.Replacements = []Replacement{{Old: field[*string](input, "old_str"), New: input.text("new_str")}}
	}
	tool.Output = cmp.Or(tool.Output, field[Payload](p, "tool_result").text("text_result_for_llm"))
	tool.Exit = exitIn(tool.Output, " with exit code ")
	stillRuns := strings.Contains(tool.Output, "is still running")
	tool.Background = stillRuns || input.text("mode") == "async" || input.flag("detach")
	return event
}
