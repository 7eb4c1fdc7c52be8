package agents

import (
	"cmp"
	"os"
	"strings"

	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
)

// qwen is Qwen Code.
var qwen = &Agent{
	Name: "qwen", Program: "qwen", Resume: "--resume ",
	Variables: Variables{
		Session: []string{"QWEN_CODE_SESSION_ID"}, Subagent: "QWEN_CODE_AGENT_ID", StartDir: "QWEN_PROJECT_DIR",
	},
	shells: qwenShell,
	Settings: Settings{
		File: ".qwen/settings.json", User: UserFile{"QWEN_HOME", ".qwen", "settings.json"},
		// The hooks get no timeout, as the unit differs between versions of Qwen.
		InCmd: true, StartDirOnly: true,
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
		},
		Tools: map[string]ToolKind{
			"run_shell_command": RunsShell, "monitor": RunsShell, "read_file": ReadsFile,
			"write_file": WritesFile, "edit": EditsFile, "notebook_edit": EditsFile,
		},
		WriteNothing: "glob grep_search list_directory web_fetch web_search tool_search agent list_agents " +
			"send_message ask_user_question enter_plan_mode exit_plan_mode todo_write task_create task_list " +
			"task_update task_stop read_mcp_resource",
	},
	Decode: func(p Payload) Event {
		event, input := decodeCommon(p)
		event.Tool.Dir, event.Tool.Background = input.path("directory"), input.flag("is_background")
		event.Tool.Background = event.Tool.Background || event.Tool.Name == "monitor"
		event.Tool.Exit = exitIn(event.Tool.Output, "\nExit Code: ")
		if event.Name == "UserPromptSubmit" && event.Prompt == "" { // Qwen sends this after every tool's result
			event.Moment = Irrelevant
		}
		event.Prompt = cmp.Or(p.text("submitted_prompt"), event.Prompt)
		return event
	},
	Encode: func(event Event, answer Answer) (string, bool) {
		encoded, _ := encodeNested(event, answer)
		return encoded, event.Name != "SubagentStart" // Qwen accepts that context, but never gives it to the subagent
	},
}

// qwenShell chooses as Qwen does, by the environment that it shares with its hooks.
func qwenShell(_ string, onWindows bool) []text.Shell {
	system, terminal := os.Getenv("MSYSTEM"), os.Getenv("TERM")
	inGitBash := strings.HasPrefix(system, "MINGW") || strings.HasPrefix(system, "MSYS") ||
		strings.Contains(terminal, "msys") || strings.Contains(terminal, "cygwin")
	switch interpreter := spelling.Program(os.Getenv("ComSpec")); {
	case !onWindows || inGitBash:
		return []text.Shell{text.Sh}
	case interpreter == "powershell" || interpreter == "pwsh":
		return []text.Shell{text.PowerShell}
	}
	return []text.Shell{text.Cmd}
}
