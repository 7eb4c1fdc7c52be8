package agents

import (
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// claude is Claude Code.
var claude = &Agent{
	Name: "claude", Program: "claude", Resume: "--resume ",
	Variables: Variables{
		Session: []string{"CLAUDE_CODE_SESSION_ID"}, Marker: "CLAUDE_CODE_CHILD_SESSION", Process: "CLAUDE_PID",
		StartDir: "CLAUDE_PROJECT_DIR", Shared: []string{"CLAUDE_PROJECT_DIR"},
	},
	shells: func(tool string, onWindows bool) []text.Shell {
		switch {
		case tool == "PowerShell":
			return []text.Shell{text.PowerShell}
		case tool != "Bash" && onWindows: // which may lack Git Bash
			return []text.Shell{text.Sh, text.PowerShell}
		}
		return []text.Shell{text.Sh}
	},
	Settings: Settings{
		File: ".claude/settings.json", User: UserFile{"CLAUDE_CONFIG_DIR", ".claude", "settings.json"},
		Timeout: 30, Lent: true, Piped: true, StartDirOnly: true,
		Hooks: []Hook{
			{Event: "SessionStart", Moment: Started},
			{Event: "UserPromptSubmit", Moment: Prompted},
			{Event: "PreToolUse", Moment: BeforeTool},
			{Event: "PostToolUse", Moment: AfterTool},
			{Event: "PostToolUseFailure", Moment: ToolFailed},
			{Event: "Stop", Moment: TurnEnded},
			{Event: "SessionEnd", Moment: Ended},
			{Event: "SubagentStart", Moment: Started},
			{Event: "SubagentStop", Moment: TurnEnded},
			{Event: "PreCompact", Moment: Compacted, Optional: true},
			{Event: "PostCompact", Moment: Compacted, Optional: true},
			{Event: "StopFailure", Moment: TurnEnded, Optional: true},
			{Event: "Interrupt", Moment: TurnEnded, Optional: true},
			{Event: "PreSkillShellCommand", Moment: BeforeTool, Optional: true},
		},
		Tools: map[string]ToolKind{
			"Bash": RunsShell, "PowerShell": RunsShell, "Monitor": RunsShell, "Read": ReadsFile,
			"Write": WritesFile, "Edit": EditsFile, "MultiEdit": EditsFile, "NotebookEdit": EditsFile,
		},
		WriteNothing: "Glob Grep WebFetch WebSearch ToolSearch Agent Task SendMessage AskUserQuestion " +
			"EnterPlanMode ExitPlanMode TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop " +
			"ListMcpResourcesTool ReadMcpResourceTool",
	},
	Decode: func(p Payload) Event {
		event, _ := decodeCommon(p)
		event.Automatic = strings.HasPrefix(event.Prompt, "<task-notification>")
		// A command that times out goes on in the background. One that fails has an event of its own.
		event.Tool.Background = event.Tool.Background || field[Payload](p, "tool_response").has("backgroundTaskId")
		event.Tool.Background = event.Tool.Background || event.Tool.Name == "Monitor"
		event.Tool.Exit = ExitZero
		return event
	},
	Encode: encodeNested,
}
