package agents

import "cmp"

// cursor is Cursor, the editor and its command line.
var cursor = &Agent{
	Name: "cursor", Program: "cursor-agent", Resume: "--resume ",
	Variables:     Variables{Session: []string{"CURSOR_CONVERSATION_ID"}, Marker: "CURSOR_AGENT"},
	SharesProcess: true, RepeatsHooks: true,
	Settings: Settings{
		File: ".cursor/hooks.json", User: UserFile{Dir: ".cursor", Name: "hooks.json"}, Timeout: 30, Flat: true,
		Hooks: []Hook{
			{Event: "sessionStart", Moment: Started},
			{Event: "beforeSubmitPrompt", Moment: Prompted},
			{Event: "preToolUse", Moment: BeforeTool},
			{Event: "postToolUse", Moment: AfterTool},
			{Event: "postToolUseFailure", Moment: ToolFailed},
			{Event: "stop", Moment: TurnEnded},
			{Event: "sessionEnd", Moment: Ended},
			{Event: "preCompact", Moment: Compacted, Optional: true},
		},
		Tools: map[string]ToolKind{"Shell": RunsShell, "Read": ReadsFile, "Write": WritesFile, "Delete": DeletesFile},
	},
	Sent: func(p Payload, _ *Agent) bool { return p.text("cursor_version") != "" },
	Decode: func(p Payload) Event {
		event, input := decodeCommon(p)
		event.Session = cmp.Or(p.text("conversation_id"), event.Session)
		event.Tool.Dir = cmp.Or(input.text("cwd"), input.text("working_directory"))
		event.Tool.Output = cmp.Or(p.text("error_message"), p.text("tool_output"))
		if roots := field[[]string](p, "workspace_roots"); event.Dir == "" && len(roots) > 0 {
			event.Dir = roots[0]
		}
		return event
	},
	Neutral: "{}",
	Encode: func(event Event, answer Answer) (string, bool) {
		if answer.Denied {
			reason := quote(answer.Text)
			return `{"permission":"deny","agent_message":` + reason + `,"user_message":` + reason + `}`, true
		}
		return `{"additional_context":` + quote(answer.Text) + `}`, event.Moment == Started || event.Moment == AfterTool
	},
}
