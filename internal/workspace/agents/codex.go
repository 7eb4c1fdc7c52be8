package agents

// codex is the Codex CLI.
var codex = &Agent{
	Name: "codex", Program: "codex", Resume: "resume ",
	Variables:     Variables{Session: []string{"CODEX_SESSION_ID", "CODEX_THREAD_ID"}, Subagent: "CODEX_THREAD_ID"},
	SharesProcess: true, RepeatsHooks: true,
	Sandbox: "Codex's sandbox keeps the git directory read-only. Ask for approval to run this outside it, " +
		"or have the person list that directory in sandbox_workspace_write.writable_roots, or after --add-dir",
	shells: chosenShell,
	Settings: Settings{
		File: ".codex/hooks.json", User: UserFile{"CODEX_HOME", ".codex", "hooks.json"},
		Timeout: 30, AfterInstall: "Codex runs these hooks only after you trust them, with /hooks",
		WindowsField: "commandWindows", InCmd: true,
		Hooks: []Hook{
			{Event: "SessionStart", Moment: Started},
			{Event: "UserPromptSubmit", Moment: Prompted},
			{Event: "PreToolUse", Moment: BeforeTool},
			{Event: "PostToolUse", Moment: AfterTool},
			{Event: "Stop", Moment: TurnEnded},
			{Event: "SessionEnd", Moment: Ended, Timeout: 3}, // the longest timeout that Codex accepts here
			{Event: "SubagentStart", Moment: Started},
			{Event: "SubagentStop", Moment: TurnEnded},
			{Event: "PreCompact", Moment: Compacted, Optional: true},
			{Event: "PostCompact", Moment: Compacted, Optional: true},
			{Event: "Interrupt", Moment: TurnEnded, Optional: true},
		},
		Tools: map[string]ToolKind{"Bash": RunsShell, "apply_patch": AppliesPatch},
		// A tool in a namespace is reported with the two names run together.
		WriteNothing: "update_plan view_image request_user_input tool_search spawn_agent wait_agent " +
			"collaborationspawn_agent collaborationwait_agent collaborationsend_message collaborationlist_agents " +
			"list_mcp_resources list_mcp_resource_templates read_mcp_resource",
	},
	Decode: func(p Payload) Event {
		event, input := decodeCommon(p)
		event.Tool.Dir = input.path("workdir")
		event.Tool.ReviewOnly, event.Tool.Remote = p.flag("review_only"), p.flag("tool_target_is_remote")
		return event
	},
	Encode: encodeNested,
}
