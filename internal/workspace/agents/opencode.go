package agents

import (
	"cmp"
	_ "embed"
)

//go:embed opencode.js
var opencodePlugin string

// opencode is OpenCode. It has no command hooks, so a plugin sends its events and sets its shell's variables.
var opencode = &Agent{
	Name: "opencode", Program: "opencode", Resume: "--session ",
	Variables:     Variables{Session: []string{"COTENANT_OPENCODE_SESSION"}, Subagent: "COTENANT_OPENCODE_SUBAGENT"},
	SharesProcess: true,
	shells:        chosenShell,
	Settings: Settings{
		File: ".opencode/plugins/cotenant.js",
		User: UserFile{"XDG_CONFIG_HOME", ".config", "opencode/plugins/cotenant.js"}, Plugin: opencodePlugin,
		Hooks: []Hook{
			{Event: "start", Moment: Started},
			{Event: "prompt", Moment: Prompted},
			{Event: "before", Moment: BeforeTool},
			{Event: "after", Moment: AfterTool},
			{Event: "failed", Moment: ToolFailed},
			{Event: "compacted", Moment: Compacted},
			{Event: "idle", Moment: TurnEnded},
		},
		Tools: map[string]ToolKind{
			"bash": RunsShell, "read": ReadsFile, "write": WritesFile, "edit": EditsFile, "apply_patch": AppliesPatch,
		},
		WriteNothing: "glob grep list webfetch websearch task question todoread todowrite skill",
	},
	Decode: func(p Payload) Event {
		event, input := decodeCommon(p)
		tool := &event.Tool
		tool.File, tool.Dir = input.path("filePath"), input.path("workdir")
		tool.Command = cmp.Or(tool.Command, input.text("patchText"))
		if input.has("oldString") {
			old := field[*string](input, "oldString")
			tool.Replacements = []Replacement{{old, input.text("newString"), input.flag("replaceAll")}}
		}
		if tool.Exit = ExitZero; field[int](p, "exit") != 0 {
			tool.Exit = ExitNonZero
		}
		return event
	},
	Encode: func(event Event, answer Answer) (string, bool) {
		if answer.Denied {
			return `{"deny":` + quote(answer.Text) + `}`, true
		}
		return `{"context":` + quote(answer.Text) + `}`, event.Moment != ToolFailed
	},
}
