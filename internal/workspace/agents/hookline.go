package agents

import "strings"

// A project's settings are committed, so one text must start the hook in every shell that the agent may hand it to.
// It must also do nothing for a teammate who lacks cotenant: some agents would deny every tool call otherwise.
//
// Where the settings have one field for all systems, the line holds a part for each shell, and quotes hide each part from
// the other shells. That rests on three facts. set is a harmless command in all of them. \' is a plain character in sh, and
// opens or closes a string in PowerShell. `' is the reverse, within sh's quotes. So no part may hold a single quote.

// HookLines are the commands of one hook in an agent's settings.
type HookLines struct {
	// Command ends with the call, by which every release knows its hook. Some agents put a heredoc after it.
	Command string
	Windows string // for Settings.WindowsField, or ""
}

// HookLines returns the commands that run a call of the form "cotenant hook AGENT".
func (a *Agent) HookLines(call string) HookLines {
	start := "set piped -Description "
	if a.Settings.InCmd {
		start = "set piped= -Description ' & where cotenant >nul 2>nul || exit 0 & " + call + " & exit & rem ' "
	}
	switch {
	case a.Settings.WindowsField == "":
		return HookLines{Command: start + `\'; ` + a.exitIfMissing(a.Neutral) + "; : '; " + a.inPowerShell(call) + "; `'; exec " + call}
	case a.Settings.InCmd:
		return HookLines{a.ShLine(call), strings.TrimSpace(start) + "; " + a.inPowerShell(call)}
	}
	return HookLines{a.ShLine(call), a.inPowerShell(call)}
}

// ShLine returns the command for sh alone, which is all that earlier releases installed.
func (a *Agent) ShLine(call string) string {
	return a.exitIfMissing("'"+a.Neutral+"'") + "; exec " + call
}

func (a *Agent) exitIfMissing(neutral string) string {
	missing := "exit 0"
	if a.Neutral != "" {
		missing = "{ echo " + neutral + "; exit 0; }"
	}
	return "command -v cotenant >/dev/null 2>&1 || " + missing
}

// inPowerShell is valid in versions 5.1 and 7. The call inherits the hook's input, so PowerShell recodes none of it.
func (a *Agent) inPowerShell(call string) string {
	if a.Settings.Piped {
		// The first command has caught the payload. PowerShell 5.1 has read it from its file in the wrong encoding.
		call = "if ($piped.PSPath) { $piped = $piped | Get-Content -Raw -Encoding UTF8 }; " +
			"if ($piped) { $piped | " + call + " } else { " + call + " }"
	}
	missing := ""
	if a.Neutral != "" {
		missing = ` else { "` + a.Neutral + `" }`
	}
	return "if (Get-Command cotenant -Type Application -ErrorAction Ignore) { " + call + " }" + missing + "; exit $LASTEXITCODE"
}
