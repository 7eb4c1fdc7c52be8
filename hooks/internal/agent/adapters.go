// Package agent answers coding agents' hooks: one core, and a thin adapter for each agent.
package agent

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/text"
)

// A moment is a point in an agent's life that cotenant cares about.
type moment int

const (
	started moment = iota + 1
	prompted
	beforeTool
	afterTool
	toolFailed
	compacted
	turnEnded
	ended
)

// A toolKind is what a tool does.
type toolKind int

const (
	runsShell toolKind = iota + 1
	readsFile
	writesFile
	editsFile
	deletesFile
	appliesPatch
)

type binding struct {
	event  string
	moment moment
}

// An adapter is all that differs between agents.
type adapter struct {
	name     string
	settings string
	events   []binding
	tools    map[string]toolKind
	flat     bool // its handlers are not nested in groups
	timeout  int  // in the agent's own unit
	neutral  string
	deny     func(reason string) string
	inform   func(event string, at moment, text string) string // "" where the agent takes no context
}

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func denyNested(reason string) string {
	return `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":` + quote(reason) + `}}`
}

func informNested(event string, _ moment, text string) string {
	return `{"hookSpecificOutput":{"hookEventName":` + quote(event) + `,"additionalContext":` + quote(text) + `}}`
}

var adapters = []adapter{{
	name: "claude", settings: ".claude/settings.json", timeout: 30, deny: denyNested, inform: informNested,
	events: []binding{
		{"SessionStart", started}, {"UserPromptSubmit", prompted}, {"PreToolUse", beforeTool}, {"PostToolUse", afterTool},
		{"PostToolUseFailure", toolFailed}, {"Stop", turnEnded}, {"SessionEnd", ended},
	},
	tools: map[string]toolKind{
		"Bash": runsShell, "PowerShell": runsShell, "Monitor": runsShell, "Read": readsFile,
		"Write": writesFile, "Edit": editsFile, "MultiEdit": editsFile, "NotebookEdit": editsFile,
	},
}, {
	name: "codex", settings: ".codex/hooks.json", timeout: 30, deny: denyNested, inform: informNested,
	events: []binding{
		{"SessionStart", started}, {"UserPromptSubmit", prompted}, {"PreToolUse", beforeTool}, {"PostToolUse", afterTool},
		{"Stop", turnEnded}, {"SessionEnd", ended},
	},
	tools: map[string]toolKind{"Bash": runsShell, "apply_patch": appliesPatch},
}, {
	name: "gemini", settings: ".gemini/settings.json", timeout: 30_000, inform: informNested,
	deny: func(reason string) string { return `{"decision":"deny","reason":` + quote(reason) + `}` },
	events: []binding{
		{"SessionStart", started}, {"BeforeAgent", prompted}, {"BeforeTool", beforeTool}, {"AfterTool", afterTool},
		{"AfterAgent", turnEnded}, {"SessionEnd", ended},
	},
	tools: map[string]toolKind{"run_shell_command": runsShell, "read_file": readsFile, "write_file": writesFile, "replace": editsFile},
}, {
	name: "cursor", settings: ".cursor/hooks.json", flat: true, timeout: 30, neutral: "{}",
	deny: func(reason string) string {
		return `{"permission":"deny","agent_message":` + quote(reason) + `,"user_message":` + quote(reason) + `}`
	},
	inform: func(_ string, at moment, text string) string {
		if at != started && at != afterTool {
			return ""
		}
		return `{"additional_context":` + quote(text) + `}`
	},
	events: []binding{
		{"sessionStart", started}, {"beforeSubmitPrompt", prompted}, {"preToolUse", beforeTool}, {"postToolUse", afterTool},
		{"postToolUseFailure", toolFailed}, {"stop", turnEnded}, {"sessionEnd", ended},
	},
	tools: map[string]toolKind{"Shell": runsShell, "Read": readsFile, "Write": writesFile, "Delete": deletesFile},
}}

// unbound are events that are understood if somebody registers them, but that not every version of an agent accepts in its settings.
var unbound = []binding{
	{"PreCompact", compacted}, {"PostCompact", compacted}, {"PreCompress", compacted}, {"preCompact", compacted},
	{"StopFailure", turnEnded}, {"Interrupt", turnEnded}, {"PreSkillShellCommand", beforeTool},
}

// Names lists the agents.
func Names() []string {
	var names []string
	for _, a := range adapters {
		names = append(names, a.name)
	}
	return names
}

func find(name string) (adapter, error) {
	if i := slices.Index(Names(), name); i >= 0 {
		return adapters[i], nil
	}
	problem := failure.New(failure.Usage, "unknown agent %q; the agents are %s", name, strings.Join(Names(), ", "))
	if closest := text.Closest(name, Names()); closest != "" {
		problem = problem.Fix("did you mean %s?", closest)
	}
	return adapter{}, problem
}

// adapterFor spots the other agents that run hooks from Claude Code's settings.
func adapterFor(a adapter, p *payload) adapter {
	switch {
	case a.name != "claude":
	case p.CursorVersion != "":
		a, _ = find("cursor")
	case p.Timestamp != nil && p.Transcript == nil && os.Getenv("CLAUDE_CODE_SESSION_ID") == "" && os.Getenv("CLAUDE_PID") == "":
		a.name, a.inform = "copilot", func(_ string, _ moment, text string) string { return `{"additionalContext":` + quote(text) + `}` }
		a.deny = func(reason string) string {
			return `{"permissionDecision":"deny","permissionDecisionReason":` + quote(reason) + `}`
		}
	}
	return a
}

func (a adapter) momentOf(event string) moment {
	for _, b := range slices.Concat(a.events, unbound) {
		if b.event == event {
			return b.moment
		}
	}
	return 0
}
