package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/content/document"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Update pipes the file through a command while holding its lock.
func (t *Target) Update(ctx context.Context, command []string) (Result, error) {
	pipe := func(old snapshot.File) ([]byte, error) {
		format := document.FormatOf(t.File)
		if err := format.Check(old.Content); err != nil && old.Exists() {
			return nil, t.corrupt(format, err)
		}
		var output boundedBuffer
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir = t.Workspace.Paths.Dir
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(old.Content), &output, t.Workspace.Console.Messages
		err := proc.Wrap(ctx, cmd)
		switch {
		case output.overflowed:
			return nil, fmt.Errorf("%s printed more than the limit of %d MiB; nothing was changed",
				command[0], MaxSize>>20)
		case err != nil:
			return nil, fmt.Errorf("%w; nothing was written to %s", err, text.Name(t.Name))
		case len(bytes.TrimSpace(output.content)) == 0:
			return nil, failure.New(failure.Refused, "%s printed nothing; nothing was written to %s",
				command[0], text.Name(t.Name)).
				Fix("the command must read the old content from its input and print the new")
		}
		if err := format.Check(output.content); err != nil {
			return nil, failure.New(failure.Corrupt, "what %s printed is not valid %s: %w; nothing was written to %s",
				command[0], format, err, text.Name(t.Name))
		}
		return output.content, nil
	}
	return t.replace(ctx, replacement{kind: journal.Update, note: filepath.Base(command[0]), edit: pipe})
}

type boundedBuffer struct {
	content    []byte
	overflowed bool
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.overflowed = b.overflowed || len(b.content)+len(data) > MaxSize; b.overflowed {
		return 0, io.ErrShortWrite
	}
	b.content = append(b.content, data...)
	return len(data), nil
}
