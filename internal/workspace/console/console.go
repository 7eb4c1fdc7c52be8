// Package console is how an operation talks to its caller: notes, bounded waits, and paths as the caller types them.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/agents"
)

// A Request says who is asking, and from where. The public packages call it Caller; provenance documents its fields.
type Request struct {
	Dir      string
	Writer   string
	For      string
	Timeout  time.Duration
	Messages io.Writer
}

// Directory returns the caller's directory, absolute, free of symlinks and spelled as it is stored.
func (r Request) Directory() (string, error) {
	dir, err := spelling.Of(r.Dir).Abs()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil && !disk.IsDir(dir) {
		err = errors.New("not a directory")
	}
	if err != nil {
		return "", fmt.Errorf("cannot work in %q: %w", r.Dir, err)
	}
	return disk.Stored(dir), nil
}

// A Console carries messages to the caller and bounds its waits.
type Console struct {
	Messages io.Writer
	Timeout  time.Duration
	mutex    sync.Mutex
	warned   map[string]bool
}

// New fills in a request's defaults.
func New(request Request) *Console {
	console := &Console{Messages: request.Messages, Timeout: max(request.Timeout, 0), warned: map[string]bool{}}
	if request.Messages == nil {
		console.Messages = io.Discard
	}
	if request.Timeout == 0 {
		console.Timeout = 2 * time.Minute
	}
	return console
}

func (c *Console) say(key, message string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.warned[key] {
		c.warned[key] = true
		fmt.Fprintln(c.Messages, text.Block("cotenant: "+ForCallersShell(message)))
	}
}

// Note tells the caller something, once.
func (c *Console) Note(format string, args ...any) {
	message := fmt.Sprintf("note: "+format, args...)
	c.say(message, message)
}

// Warn tells the caller of a problem that did not stop the work, once.
func (c *Console) Warn(format string, args ...any) {
	message := fmt.Sprintf("warning: "+format, args...)
	c.say(message, message)
}

// WarnIfUnjournalled warns, if err is not nil, that the journal could not be written.
func (c *Console) WarnIfUnjournalled(err error) {
	if keptByHook := disk.Unwritable(err) && agents.SandboxAround() != ""; err != nil && !keptByHook {
		c.say("unrecorded", "warning: no record was kept: "+err.Error())
	}
}

// Wait runs acquire within the timeout, and after a second says whom it waits for.
func (c *Console) Wait(ctx context.Context, whom func() string, acquire func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	timer := time.AfterFunc(time.Second, func() { c.Note("waiting for %s", whom()) })
	defer timer.Stop()
	err := acquire(bounded)
	if errors.Is(err, context.DeadlineExceeded) {
		return failure.New(failure.Busy, "gave up after %s waiting for %s; nothing was changed", c.Timeout, whom()).
			Fix("try again, or wait longer with --timeout 10m")
	}
	return err
}

// Holder describes whoever has the lock on path.
func Holder(path, what string) func() string {
	return func() string {
		pid, _ := proc.ReadLocks().Holder(path)
		return fmt.Sprintf("%s, which holds %s", proc.Describe(pid), what)
	}
}

// Pause sleeps, unless the context ends first.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// IsTerminal reports whether messages go to a terminal, which can show progress.
func (c *Console) IsTerminal() bool {
	file, isFile := c.Messages.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
