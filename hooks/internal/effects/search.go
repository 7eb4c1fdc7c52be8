package effects

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/readonly"
	"github.com/cotenant/cotenant/hooks/internal/shell"
	"github.com/cotenant/cotenant/internal/system/text"
)

// longestSearch bounds the wait for a search's list. Without the list, its files count as not named.
const longestSearch = 3 * time.Second

// foundBySearch returns the files that grep -l, rg -l or git grep -l would list.
// Their patterns and ignore rules differ too much to imitate, so the program is asked, if it is known to only read.
func foundBySearch(ctx context.Context, command shell.Command) []string {
	var args []string
	for _, arg := range command.Args[1:] {
		source, mark, fed := command.Source(arg)
		if !fed || arg != mark {
			args = append(args, arg)
			continue
		}
		items := listedBy(ctx, source)
		if len(items) == 0 {
			return nil
		}
		args = append(args, items...)
	}
	// A listed file is as harmless as any other operand, and there may be too many to spell out.
	flagsAndFirst := slices.DeleteFunc(slices.Clone(args[min(len(args), 50):]), func(arg string) bool {
		return !strings.HasPrefix(arg, "-")
	})
	flagsAndFirst = slices.Concat([]string{command.Program()}, args[:min(len(args), 50)], flagsAndFirst)
	for i, word := range flagsAndFirst {
		flagsAndFirst[i] = text.ScriptQuote(word)
	}
	isKnown := shell.Known(command.Dir+strings.Join(args, "")) && len(command.Env) == 0 && command.Input == ""
	if !isKnown || readonly.Of(text.Sh, strings.Join(flagsAndFirst, " ")) != readonly.Reads {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestSearch)
	defer cancel()
	search := exec.CommandContext(ctx, command.Program(), args...)
	search.Dir, search.WaitDelay = command.Dir, time.Second
	output, _ := search.Output() // it fails if nothing matches, or if some file cannot be read
	if ctx.Err() != nil {
		return nil
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' || r == 0 })
}
