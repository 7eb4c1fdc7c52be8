// Package git is cotenant's one door to the git program.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/proc"
)

// An Error is a git command that failed.
type Error struct {
	Verb   string
	Status int
	Stderr string
}

func (e *Error) Error() string {
	if e.Status < 0 {
		return strings.TrimSuffix(fmt.Sprintf("git %s was stopped by a signal: %s", e.Verb, e.Stderr), ": ")
	}
	if e.Stderr == "" {
		return fmt.Sprintf("git %s exited with status %d", e.Verb, e.Status)
	}
	return fmt.Sprintf("git %s failed: %s", e.Verb, e.Stderr)
}

// Exited reports whether err is git exiting with the given status.
func Exited(err error, status int) bool {
	var failed *Error
	return errors.As(err, &failed) && failed.Status == status
}

var errMissing = errors.New("git was not found on PATH")

// Failed reports whether err means that git failed or could not be found.
func Failed(err error) bool {
	var failed *Error
	return errors.As(err, &failed) || errors.Is(err, errMissing)
}

var program = sync.OnceValues(func() (string, error) {
	path, err := proc.LookPath("git")
	if err != nil {
		return "", failure.New(failure.General, "%w", errMissing).Fix("install git 2.39 or later")
	}
	return path, nil
})

// A Call is one git command being put together.
type Call struct {
	dir     string
	args    []string
	env     []string
	input   io.Reader
	stderr  io.Writer
	hooks   bool
	globs   bool
	outside bool
	prepare func(*exec.Cmd)
}

// Git starts a call at the root of the working tree.
func (r *Repo) Git(args ...string) *Call {
	return &Call{
		dir: cmp.Or(r.from, r.Root), args: args, env: slices.Concat(r.env, r.scratchEnv()),
		prepare: r.prepare, outside: r.Outside,
	}
}

// Anywhere starts a call that needs no repository.
func Anywhere(dir string, args ...string) *Call { return &Call{dir: dir, args: args} }

// Input feeds the command.
func (c *Call) Input(data []byte) *Call { c.input = bytes.NewReader(data); return c }

// InputPaths feeds the command a NUL-terminated list.
func (c *Call) InputPaths(paths []string) *Call {
	if len(paths) == 0 {
		return c.Input(nil)
	}
	return c.Input([]byte(strings.Join(paths, "\x00") + "\x00"))
}

// Env sets variables, each as NAME=VALUE. A bare NAME removes one.
func (c *Call) Env(variables ...string) *Call { c.env = append(c.env, variables...); return c }

// Progress also copies the command's messages to w as they come.
func (c *Call) Progress(w io.Writer) *Call { c.stderr = w; return c }

// Globs lets pathspecs be patterns, as they are when typed.
func (c *Call) Globs() *Call { c.globs = true; return c }

// AsTyped runs the command as a person would: with hooks, and without settings of ours that the hooks would inherit.
func (c *Call) AsTyped() *Call { c.hooks, c.globs = true, true; return c }

// Command builds the process without starting it.
func (c *Call) Command(ctx context.Context) (*exec.Cmd, error) {
	if c.outside {
		return nil, ErrNoRepository
	}
	path, err := program()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(queries, c.verb()) {
		otherCommands.Add(1)
	}
	// Inherited pathspec modes would contradict ours.
	env := []string{"GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS"}
	args := c.args
	if !c.hooks {
		// A query must not take index.lock, which would fail a neighbour's command. Hooks must not see scratch indexes.
		env = append(env, "GIT_OPTIONAL_LOCKS=0", InsideVariable+"=query")
		forced := []string{
			"-c", "core.hooksPath=" + os.DevNull, "-c", "log.showSignature=false", "-c", "log.follow=false",
		}
		args = append(forced, args...)
	}
	if runtime.GOOS == "windows" { // else git reaches no path of more than 260 characters
		args = append([]string{"-c", "core.longpaths=true"}, args...)
	}
	if !c.globs {
		env = append(env, "GIT_LITERAL_PATHSPECS=1")
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Stdin, cmd.Env = c.dir, c.input, Environment(append(env, c.env...)...)
	// An interrupt lets git remove its lock files; a kill would strand them.
	cmd.Cancel = func() error { return proc.Interrupt(cmd.Process, !c.takesNoLock()) }
	if c.prepare != nil {
		c.prepare(cmd)
	}
	return cmd, nil
}

// takesNoLock reports whether the command leaves nothing behind if it is killed.
func (c *Call) takesNoLock() bool {
	return !c.hooks && slices.Contains([]string{
		"blame", "cat-file", "check-attr", "check-ignore", "diff-tree", "for-each-ref", "grep", "log", "ls-files",
		"ls-remote", "ls-tree", "rev-list", "rev-parse", "status",
	}, c.verb())
}

// InsideVariable marks the children of a cotenant operation. Our own hooks stand aside for them.
const InsideVariable = "COTENANT_INSIDE"

// Environment returns this process's environment with changes made as Call.Env describes.
func Environment(changes ...string) []string {
	env := os.Environ()
	for _, change := range changes {
		name, _, sets := strings.Cut(change, "=")
		env = slices.DeleteFunc(env, func(variable string) bool {
			other, _, _ := strings.Cut(variable, "=")
			return other == name || runtime.GOOS == "windows" && strings.EqualFold(other, name)
		})
		if sets {
			env = append(env, change)
		}
	}
	return env
}

// Output runs the command. What it printed is returned even when it fails.
func (c *Call) Output(ctx context.Context) ([]byte, error) {
	cmd, err := c.Command(ctx)
	if err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if c.stderr != nil {
		cmd.Stderr = io.MultiWriter(&stderr, c.stderr)
	}
	err = cmd.Run()
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		err = &Error{Verb: c.verb(), Status: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	}
	return stdout.Bytes(), err
}

func (c *Call) verb() string {
	args := c.args
	for len(args) > 2 && args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

// Run runs the command for its effect.
func (c *Call) Run(ctx context.Context) error {
	_, err := c.Output(ctx)
	return err
}

// Line returns the output without its final newline.
func (c *Call) Line(ctx context.Context) (string, error) {
	out, err := c.Output(ctx)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Fields returns NUL-terminated output as a list.
func (c *Call) Fields(ctx context.Context) ([]string, error) {
	out, err := c.Output(ctx)
	if len(out) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), err
}

// Holds runs a command that answers by exit status 0 or 1.
func (c *Call) Holds(ctx context.Context) (bool, error) {
	err := c.Run(ctx)
	if Exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}
