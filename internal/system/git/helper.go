package git

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A helper is a git process that answers one request after another, so that many files cost one process.
type helper struct {
	key     string // in helpers
	mu      sync.Mutex
	cmd     *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	started int64 // the value of otherCommands then
	idle    *time.Timer
}

// helperPatience is how long a helper waits for its next request.
const helperPatience = time.Second

var (
	helpers sync.Map // by directory, environment and arguments
	// otherCommands counts the git commands that were not helpers. A helper reads attributes, ignore rules
	// and the index once, so it is replaced after any command that may have changed them.
	otherCommands atomic.Int64
)

// queries are the commands that often run between a helper's requests, and cannot change what the helper has read.
var queries = []string{
	"cat-file", "check-attr", "check-ignore", "config", "diff-tree", "hash-object", "log", "ls-files", "ls-tree",
	"merge-file", "rev-parse",
}

// errNoAnswer reports a helper that failed. To learn why, repeat the request in a process of its own.
var errNoAnswer = errors.New("git did not answer")

// ask sends a request to the helper that runs this call, and has read take the whole answer.
func (c *Call) ask(ctx context.Context, request string, read func(*bufio.Reader) error) error {
	key := strings.Join(slices.Concat([]string{c.dir}, c.env, c.args), "\x00")
	found, _ := helpers.LoadOrStore(key, &helper{key: key})
	h := found.(*helper)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.cmd != nil && h.started != otherCommands.Load() {
		h.stop()
	}
	if h.cmd == nil {
		if err := h.start(ctx, c); err != nil {
			return err
		}
	}
	h.idle.Reset(helperPatience)
	process := h.cmd.Process
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })() // a helper holds no lock that a kill could strand
	if _, err := io.WriteString(h.in, request); err != nil || read(h.out) != nil {
		_ = process.Kill()
		h.stop()
		return errNoAnswer
	}
	return nil
}

func (h *helper) start(ctx context.Context, c *Call) error {
	c.prepare = nil // a helper must not inherit the caller's locks, which it would outlive
	cmd, err := c.Env("GIT_FLUSH=1").Command(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	h.cmd, h.in, h.out, h.started = cmd, in, bufio.NewReaderSize(out, 64<<10), otherCommands.Load()
	h.idle = time.AfterFunc(helperPatience, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.cmd == cmd {
			h.stop()
			helpers.CompareAndDelete(h.key, h) // each query has its own, and a server makes queries all day
		}
	})
	return nil
}

func (h *helper) stop() {
	h.idle.Stop()
	_ = h.in.Close() // the helper ends when its input does
	_ = h.cmd.Wait()
	h.cmd = nil
}

// askFields is ask for an answer of count NUL-terminated fields.
func (c *Call) askFields(ctx context.Context, request string, count int) ([]string, error) {
	fields := make([]string, count)
	return fields, c.ask(ctx, request, func(answer *bufio.Reader) error {
		for i := range fields {
			field, err := answer.ReadString(0)
			if err != nil {
				return err
			}
			fields[i] = field[:len(field)-1]
		}
		return nil
	})
}
