package agents

import (
	"cmp"
	"strings"

	"github.com/cotenant/cotenant/internal/system/spelling"
)

// cursor is Cursor, the editor and its command line.
var cursor = &Agent{
	Name: "cursor", Program: "cursor-agent", Resume: "--resume ",
	Variables: Variables{
		Session: []string{"CURSOR_CONVERSATION_ID"}, Marker: "CURSOR_AGENT", StartDir: "CURSOR_PROJECT_DIR",
	},
	SharesProcess: true, SplitsSessions: true, RepeatsHooks: true,
	shells: chosenShell,
	Settings: Settings{
		File: ".cursor/hooks.json", User: UserFile{Dir: ".cursor", Name: "hooks.json"}, Timeout: 30, Flat: true,
		Piped: true, StartDirOnly: true,
		Hooks: []Hook{
			{Event: "sessionStart", Moment: Started},
			{Event: "beforeSubmitPrompt", Moment: Prompted},
			{Event: "preToolUse", Moment: BeforeTool},
			{Event: "postToolUse", Moment: AfterTool},
			{Event: "postToolUseFailure", Moment: ToolFailed},
			{Event: "stop", Moment: TurnEnded},
			{Event: "sessionEnd", Moment: Ended},
			{Event: "subagentStart", Moment: Started, Late: true},
			{Event: "subagentStop", Moment: TurnEnded, Late: true},
			{Event: "preCompact", Moment: Compacted, Optional: true},
		},
		Tools: map[string]ToolKind{
			"Shell": RunsShell, "Read": ReadsFile, "Write": WritesFile, "StrReplace": EditsFile,
			"Delete": DeletesFile, "ApplyPatch": AppliesPatch,
		},
		WriteNothing: "Grep Glob List ReadLints Fetch WebFetch WebSearch Task TodoWrite ListMcpResources",
	},
	Sent:    func(p Payload, _ *Agent) bool { return p.text("cursor_version") != "" },
	Decode:  decodeCursor,
	Neutral: "{}",
	Encode: func(event Event, answer Answer) (string, bool) {
		if answer.Denied {
			reason := quote(answer.Text)
			return `{"permission":"deny","agent_message":` + reason + `,"user_message":` + reason + `}`, true
		}
		return `{"additional_context":` + quote(answer.Text) + `}`, event.Moment == Started || event.Moment == AfterTool
	},
}

func decodeCursor(p Payload) Event {
	event, input := decodeCommon(p)
	tool := &event.Tool
	event.Session = cmp.Or(p.text("parent_conversation_id"), p.text("conversation_id"), event.Session)
	tool.Dir = input.path("cwd", "working_directory")
	tool.Output = cmp.Or(p.text("error_message"), p.text("tool_output"))
	if roots := field[[]string](p, "workspace_roots"); event.Dir.IsEmpty() && len(roots) > 0 {
		event.Dir = spelling.Of(roots[0])
	}
	if tool.Name == "ApplyPatch" {
		tool.Command = p.patch()
	}
	event.Lineage = Lineage{SpawnedBy: p.text("parent_tool_call_id"), Finished: p.text("child_conversation_id")}
	switch {
	case event.Name == "subagentStart":
		event.Subagent, event.Prompt = p.text("subagent_id"), cmp.Or(p.text("task"), p.text("subagent_type"))
		event.Lineage.Spawns = cmp.Or(p.text("tool_call_id"), event.Subagent)
	case event.Name == "subagentStop":
		event.Subagent = p.text("subagent_id")
	case event.Name == "preToolUse" && tool.Name == "Task": // some builds send no subagentStart
		event.Lineage.Spawns = p.text("tool_use_id")
	}
	if event.Subagent == "" && strings.HasPrefix(event.Name, "subagent") { // it must not pass for the parent's own
		event.Moment = Irrelevant
	}
	return event
}
