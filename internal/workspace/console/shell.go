package console

import (
	"runtime"
	"strings"

	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
)

// ForCallersShell respells a hint if the nearest shell above this process is Windows PowerShell.
// sh does not count, as git starts its hooks with it.
func ForCallersShell(hint string) string {
	if runtime.GOOS != "windows" || !strings.Contains(hint, " && ") {
		return hint
	}
	for _, ancestor := range proc.Ancestors() {
		switch spelling.Program(append(proc.Args(ancestor.PID), "")[0]) {
		case "powershell":
			return text.ForPowerShell(hint)
		case "pwsh", "bash", "cmd":
			return hint
		}
	}
	return hint
}
