package effects

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/powershell"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

// In reads a command that one of several shells will run in dir.
// It returns the reading that leaves the least unread, or the first such. Those that differ from it are its Otherwise.
func In(ctx context.Context, shells []text.Shell, script, dir string) Script {
	var readings []Script
	for i, language := range shells {
		if i == 0 || mayBeMeantFor(language, script) {
			readings = append(readings, read(ctx, language, script, dir))
		}
	}
	best := slices.MinFunc(readings, func(a, b Script) int { return a.unreadParts() - b.unreadParts() })
	for _, other := range readings {
		if len(readings) > 1 && fmt.Sprint(other.Effects) != fmt.Sprint(best.Effects) {
			best.Otherwise = append(best.Otherwise, other)
			best.Dirs = lists.Distinct(slices.Concat(best.Dirs, other.Dirs))
		}
	}
	return best
}

var hereString = text.Pattern(`@['"]\r?\n`)

// mayBeMeantFor is false for a script with another shell's quotes, separators or commands.
// A shell that lacks them would take a commit's message or a file's content for commands, and the call would be denied for nothing.
func mayBeMeantFor(language text.Shell, script string) bool {
	switch language {
	case text.Cmd:
		return !strings.ContainsAny(script, "';$") && !callsACmdlet(script)
	case text.Sh:
		return !hereString().MatchString(script) && !callsACmdlet(script)
	}
	return true
}

// callsACmdlet reports whether a script has a command that only PowerShell knows, such as Set-Location.
func callsACmdlet(script string) bool {
	return len(script) <= shell.MaxSize && powershell.Parse(script).Any(func(node powershell.Node) bool {
		return node.Kind == powershell.Command && strings.Contains(node.Parts[0].Text, "-") && powershell.CmdletOf(node.Parts[0].Text) != ""
	})
}

func (s Script) unreadParts() int {
	return len(lists.Filter(s.Effects, func(effect Effect) bool { _, is := effect.(Opaque); return is }))
}

// Destroys reports whether any reading of the script can take uncommitted work off the disk.
func (s Script) Destroys() bool {
	return slices.ContainsFunc(s.Effects, Destroys) || slices.ContainsFunc(s.Otherwise, Script.Destroys)
}
