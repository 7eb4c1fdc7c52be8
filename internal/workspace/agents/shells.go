package agents

import (
	"os"
	"runtime"

	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
)

// ShellsOf lists the shells in which one of the agent's tools may run a command here, the likeliest first.
// No payload names the shell, and some agents call their tool Bash whichever it is.
func (a *Agent) ShellsOf(tool string) []text.Shell { return a.shells(tool, runtime.GOOS == "windows") }

// chosenShell is for an agent whose shell the person or the model can choose.
func chosenShell(_ string, onWindows bool) []text.Shell {
	switch {
	case onWindows:
		return []text.Shell{text.PowerShell, text.Sh, text.Cmd}
	case spelling.Program(os.Getenv("SHELL")) == "pwsh":
		return []text.Shell{text.PowerShell, text.Sh}
	}
	return []text.Shell{text.Sh}
}

// shellsOnWindows is for an agent that uses sh on every other system.
func shellsOnWindows(shells ...text.Shell) func(string, bool) []text.Shell {
	return func(_ string, onWindows bool) []text.Shell {
		if onWindows {
			return shells
		}
		return []text.Shell{text.Sh}
	}
}
