package effects

import (
	"context"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/hooks/internal/shell"
)

// rehearsedSed returns a Result for the files of a sed -i, or nil. sed itself is asked, on a pipe and in GNU's
// sandbox, where a script can neither run a program nor open a file. Another sed fails, which foresees nothing.
// All the rehearsals of one script share a second, as the call waits for them.
func (f *finder) rehearsedSed(ctx context.Context, command shell.Command, files int) func(string) (string, bool) {
	const mostFiles, mostBytes, longest = 10, 1 << 20, time.Second
	const spec options.Spec = "expression,e= file,f= in-place,i? regexp-extended,E ,r quiet,n silent null-data,z"
	parsed := spec.Parse(command.Args[1:])
	scripts := parsed.Values("expression")
	if len(scripts) == 0 {
		scripts = parsed.Operands[:min(1, len(parsed.Operands))]
	}
	script := strings.Join(scripts, "\n")
	if command.Program() != "sed" || files > mostFiles || parsed.Has("file") || script == "" || !shell.Known(script) {
		return nil
	}
	args := []string{"--sandbox"}
	for flag, isGiven := range map[string]bool{
		"-E": parsed.Has("regexp-extended", "r"), "-n": parsed.Has("quiet", "silent"), "-z": parsed.Has("null-data"),
	} {
		if isGiven {
			args = append(args, flag)
		}
	}
	args = append(args, "-e", script)
	return func(old string) (string, bool) {
		if len(old) > mostBytes || f.rehearsed >= longest {
			return "", false
		}
		ctx, cancel := context.WithTimeout(ctx, longest-f.rehearsed)
		defer cancel()
		sed := exec.CommandContext(ctx, "sed", args...)
		output := &boundedText{room: 2 * mostBytes}
		sed.Stdin, sed.Stdout, sed.WaitDelay = strings.NewReader(old), output, longest
		began := time.Now()
		err := sed.Run()
		f.rehearsed += time.Since(began)
		return output.text.String(), err == nil
	}
}

// boundedText fails a write past its room, which ends a script that prints for ever.
type boundedText struct {
	text strings.Builder
	room int
}

func (b *boundedText) Write(data []byte) (int, error) {
	if b.text.Len()+len(data) > b.room {
		return 0, io.ErrShortWrite
	}
	return b.text.Write(data)
}
