package testkit

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A Result is how a command ended.
type Result struct {
	t              testing.TB
	command        string
	Status         int // -1 if it was killed
	Stdout, Stderr string
}

// Command prepares a program to run in the directory, found on the sandbox's PATH.
func (d *Dir) Command(args ...string) *exec.Cmd {
	cmd := command(d.Env, args)
	cmd.Dir = d.Path
	return cmd
}

// Run runs a program with the given input. It is safe in any goroutine.
func (d *Dir) Run(input string, args ...string) Result {
	var stdout, stderr strings.Builder
	cmd := d.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	err := cmd.Run()
	if cmd.ProcessState == nil {
		stderr.WriteString(err.Error())
	}
	return Result{d.T, strings.Join(args, " "), cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Git runs a git command that must succeed, and returns its output without the final newline.
func (d *Dir) Git(args ...string) string {
	d.T.Helper()
	return strings.TrimSuffix(d.Run("", append([]string{"git"}, args...)...).Exits(0).Stdout, "\n")
}

// Cotenant runs the binary with no input.
func (d *Dir) Cotenant(args ...string) Result {
	return d.Run("", append([]string{"cotenant"}, args...)...)
}

// Try runs a script under sh -e.
func (d *Dir) Try(script string) Result { return d.Run("", "sh", "-ec", script) }

// Sh runs a script that must succeed, and returns its output without the final newline.
func (d *Dir) Sh(script string) string {
	d.T.Helper()
	return strings.TrimSuffix(d.Try(script).Exits(0).Stdout, "\n")
}

// Prints checks a script's whole output, less the final newline.
func (d *Dir) Prints(script, want string) {
	d.T.Helper()
	if got := d.Sh(script); got != want {
		d.T.Fatalf("%s\n got: %q\nwant: %q", script, got, want)
	}
}

// Edit runs a script as a writer's certain change to the paths, which are separated by spaces.
func (d *Dir) Edit(writer, paths, script string) {
	d.T.Helper()
	d.Run("", slices.Concat([]string{"cotenant", "--as", writer, "run"}, strings.Fields(paths), []string{"--", "sh", "-ec", script})...).Exits(0)
}

func (r Result) String() string {
	return fmt.Sprintf("%s\nexit %d\nstdout: %s\nstderr: %s", r.command, r.Status, r.Stdout, r.Stderr)
}

// Exits checks the exit status.
func (r Result) Exits(status int) Result {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("want exit %d from %s", status, r)
	}
	return r
}

// Fails checks for any status but 0.
func (r Result) Fails() Result {
	r.t.Helper()
	if r.Status == 0 {
		r.t.Fatalf("want a failure from %s", r)
	}
	return r
}

// Says checks that the output or the messages hold each text.
func (r Result) Says(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.t.Fatalf("want %q from %s", text, r)
		}
	}
	return r
}

// JSON runs a script that must succeed, and decodes its output.
func JSON[T any](d *Dir, script string) T {
	d.T.Helper()
	var value T
	result := d.Try(script).Exits(0)
	if err := json.Unmarshal([]byte(result.Stdout), &value); err != nil {
		d.T.Fatalf("%v in %s", err, result)
	}
	return value
}
