package agents

import "strings"

// gemini is the Gemini CLI.
var gemini = &Agent{
	Name: "gemini", Program: "gemini", Resume: "--resume ",
	Variables:     Variables{Session: []string{"GEMINI_SESSION_ID"}, Marker: "GEMINI_CLI"},
	SkipsGitHooks: "Gemini CLI blanks core.hooksPath",
	Settings: Settings{
		File: ".gemini/settings.json", User: UserFile{Variable: "GEMINI_CLI_HOME", Name: ".gemini/settings.json"},
		Timeout: 30_000, AnchorMatcher: true, StartDirOnly: true,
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
	},
	Decode: func(p Payload) Event {
		event, input := decodeCommon(p)
		event.Tool.Dir, event.Tool.Background = input.text("dir_path"), input.flag("is_background")
		event.Tool.Exit = exitIn(event.Tool.Output, "\nExit Code: ")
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
