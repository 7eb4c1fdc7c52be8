package agents

import "os"

// copilot is the GitHub Copilot CLI. It runs another agent's hooks, and sends them that agent's events.
var copilot = &Agent{
	Name:      "copilot",
	Variables: Variables{Session: []string{"COPILOT_AGENT_SESSION_ID"}, Marker: "COPILOT_CLI"},
	Sent: func(p Payload, host *Agent) bool {
		hostSession, _ := host.Session()
		return p.has("timestamp") && !p.has("transcript_path") && hostSession == "" && os.Getenv(host.Variables.Process) == ""
	},
	Encode: func(_ Event, answer Answer) (string, bool) {
		if answer.Denied {
			return `{"permissionDecision":"deny","permissionDecisionReason":` + quote(answer.Text) + `}`, true
		}
		return `{"additionalContext":` + quote(answer.Text) + `}`, true
	},
}
