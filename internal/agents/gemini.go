package agents

// gemini is the Gemini CLI.
var gemini = &Agent{
	Name:              "gemini",
	Variables:         Variables{Session: []string{"GEMINI_SESSION_ID"}, Marker: "GEMINI_CLI"},
	ShellHidesSession: true,
	SkipsGitHooks:     "Gemini CLI blanks core.hooksPath",
	Settings: Settings{
		File: ".gemini/settings.json", Timeout: 30_000, AnchorMatcher: true,
		Hooks: []Hook{
			{Event: "SessionStart", Moment: Started},
			{Event: "BeforeAgent", Moment: Prompted},
			{Event: "BeforeTool", Moment: BeforeTool},
			{Event: "AfterTool", Moment: AfterTool},
			{Event: "AfterAgent", Moment: TurnEnded},
			{Event: "SessionEnd", Moment: Ended},
			{Event: "PreCompress", Moment: Compacted, Optional: true},
		},
		Tools: map[string]ToolKind{"run_shell_command": RunsShell, "read_file": ReadsFile, "write_file": WritesFile, "replace": EditsFile},
	},
	Decode: func(p Payload) Event {
		event, input := decodeCommon(p)
		event.Tool.Dir, event.Tool.Background = input.text("dir_path"), input.flag("is_background")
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
