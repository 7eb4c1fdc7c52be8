package agents

import (
	"strings"

	"github.com/cotenant/cotenant/internal/system/text"
)

// gemini is the Gemini CLI.
var gemini = &Agent{
	Name: "gemini", Program: "gemini", Resume: "--resume ",
	Variables: Variables{
		Session: []string{"GEMINI_SESSION_ID"}, Marker: "GEMINI_CLI", StartDir: "GEMINI_PROJECT_DIR",
	},
	SkipsGitHooks: "Gemini CLI blanks core.hooksPath",
	shells:        shellsOnWindows(text.PowerShell),
	Settings: Settings{
		File: ".gemini/settings.json", User: UserFile{Variable: "GEMINI_CLI_HOME", Name: ".gemini/settings.json"},
		Timeout: 30_000, StartDirOnly: true,
		Hooks: []Hook{
			{Event: "SessionStart", Moment: Started},
			{Event: "BeforeAgent", Moment: Prompted},
			{Event: "BeforeTool", Moment: BeforeTool},
			{Event: "AfterTool", Moment: AfterTool},
			{Event: "AfterAgent", Moment: TurnEnded},
			{Event: "SessionEnd", Moment: Ended},
			{Event: "PreCompress", Moment: Compacted, Optional: true},
		},
		Tools: map[string]ToolKind{
			"run_shell_command": RunsShell, "read_file": ReadsFile, "write_file": WritesFile, "replace": EditsFile,
		},
		WriteNothing: "glob grep_search list_directory read_many_files web_fetch google_web_search get_internal_docs " +
			"invoke_agent complete_task ask_user enter_plan_mode exit_plan_mode write_todos update_topic " +
			"activate_skill list_mcp_resources read_mcp_resource",
	},
	Decode: func(p Payload) Event {
		event, input := decodeCommon(p)
		event.Tool.Dir, event.Tool.Background = input.path("dir_path"), input.flag("is_background")
		event.Tool.Exit = exitIn(event.Tool.Output, "\nExit Code: ")
		if p.has("mcp_context") && !strings.HasPrefix(event.Tool.Name, "mcp_") { // older versions add no prefix
			event.Tool.Name = "mcp_" + event.Tool.Name
		}
		// Gemini puts the hooks' output before the prompt.
		_, typed, found := strings.Cut(event.Prompt, "</hook_context>")
		if found && strings.HasPrefix(event.Prompt, "<hook_context>") {
			event.Prompt = typed
		}
		for i := range event.Tool.Replacements {
			event.Tool.Replacements[i].All = input.flag("allow_multiple")
		}
		return event
	},
	Encode: func(event Event, answer Answer) (string, bool) {
		if answer.Denied {
			return `{"decision":"deny","reason":` + quote(answer.Text) + `}`, true
		}
		return encodeNested(event, answer)
	},
}
