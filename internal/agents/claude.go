package agents

// claude is Claude Code.
var claude = &Agent{
	Name: "claude",
	Variables: Variables{
		Session: []string{"CLAUDE_CODE_SESSION_ID"}, Marker: "CLAUDE_CODE_CHILD_SESSION", Process: "CLAUDE_PID", Shared: []string{"CLAUDE_PROJECT_DIR"},
	},
	Settings: Settings{
		File: ".claude/settings.json", Timeout: 30, Lent: true,
		Hooks: []Hook{
			{Event: "SessionStart", Moment: Started},
			{Event: "UserPromptSubmit", Moment: Prompted},
			{Event: "PreToolUse", Moment: BeforeTool},
			{Event: "PostToolUse", Moment: AfterTool},
			{Event: "PostToolUseFailure", Moment: ToolFailed},
			{Event: "Stop", Moment: TurnEnded},
			{Event: "SessionEnd", Moment: Ended},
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
	},
	Decode: func(p Payload) Event {
		event, _ := decodeCommon(p)
		return event
	},
	Encode: encodeNested,
}
