package hookrun

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// The variables through which the line that cotenant adds to somebody else's script gets the rest of it run.
const (
	ThenVariable   = "COTENANT_THEN"   // the script that cotenant is to carry on with
	JoinedVariable = "COTENANT_JOINED" // the script that is being carried on with, which must not start cotenant again
)

// A Chain is the hooks that git would have run if cotenant's hook were not in their place.
type Chain struct {
	// CalledByFramework is set if pre-commit or prek has displaced cotenant's shim, and runs it as a legacy hook.
	CalledByFramework bool

	w      *workspace.Workspace
	output io.Writer
	hooks  []chainedHook
}

type chainedHook struct {
	argv   []string
	script []byte
	env    []string
}

// FindChain finds the chain of an event. shim is the script that git ran, or "". The hooks will print to output.
// w.Repo is nil in a repository without a working tree.
func FindChain(w *workspace.Workspace, event Event, shim string, output io.Writer) *Chain {
	c := &Chain{CalledByFramework: strings.HasSuffix(shim, ".legacy"), w: w, output: output}
	if joined := os.Getenv(ThenVariable); joined != "" {
		c.hooks = []chainedHook{restOf(joined)}
	} else if shim != "" {
		name := filepath.Join(filepath.Dir(shim), string(event))
		for _, path := range Chained(name) {
			script, runs := ReadHook(path)
			isCaller := c.CalledByFramework && IsFramework(script)
			if runs && !isCaller {
				c.hooks = append(c.hooks, chainedHook{argv: c.argvFor(path, name, script), script: script})
			}
		}
	}
	// git-lfs cannot install its hook once a shim is there. Without it a push would leave the large files behind.
	if event == PrePush && shim != "" && c.lacksLargeFileUpload() {
		c.hooks = append(c.hooks, chainedHook{argv: []string{"git", "lfs", "pre-push"}})
	}
	return c
}

// IsEmpty reports whether there is no hook to run.
func (c *Chain) IsEmpty() bool { return len(c.hooks) == 0 }

// PassOn runs the chain just as git would have, for a call in which cotenant has nothing to protect.
func (c *Chain) PassOn(ctx context.Context, call Call) error { return c.run(ctx, call, nil) }

// restOf runs a script whose first line has started cotenant.
func restOf(joined string) chainedHook {
	script, _ := os.ReadFile(joined)
	argv := []string{joined}
	isHuskys := git.IsHuskyDir(filepath.Join(filepath.Dir(joined), "_"))
	if !git.IsRunnable(joined) || !bytes.HasPrefix(script, []byte("#!")) || isHuskys {
		argv = []string{"sh", "-e", joined}
	}
	return chainedHook{argv, script, []string{JoinedVariable + "=" + joined}}
}

// argvFor runs the script that was moved from name to path. One that looks at its own name sees the old one.
func (c *Chain) argvFor(path, name string, script []byte) []string {
	sourced := []string{"-c", ". " + text.ScriptQuote(path), name}
	readsName := mentions(script, "basename", "${0##", "case $0", `case "$0"`, "husky", `/h"`)
	findsOwnFile := mentions(script, "BASH_SOURCE", "readlink", "realpath", "lefthook")
	mayReadName := mentions(script, "basename", "argv", "$0", "${0", "PROGRAM_NAME", "os.Args")
	switch {
	case !bytes.HasPrefix(script, []byte("#!")) && !lines.IsBinary(script):
		return append([]string{"sh"}, sourced...)
	case IsShellScript(script) && readsName && !findsOwnFile:
		return append(interpreterOf(script), sourced...)
	case c.w.Repo != nil && Manager(script) == "" && mayReadName:
		return []string{underOwnName(c.w.Repo, path, name)}
	}
	return []string{path}
}

func (c *Chain) lacksLargeFileUpload() bool {
	usesLFS := c.w.Repo != nil && disk.IsDir(filepath.Join(c.w.Repo.CommonDir, "lfs", "objects"))
	if !usesLFS || mentions(c.scripts(), "lfs") {
		return false
	}
	_, err := proc.LookPath("git-lfs")
	return err == nil
}

// scripts returns the text of all the chain's hooks.
func (c *Chain) scripts() (all []byte) {
	for _, hook := range c.hooks {
		all = append(all, lines.Ended(hook.script)...)
	}
	return all
}

// run stops at the first hook that fails, and returns that hook's exit status with no message of cotenant's.
func (c *Chain) run(ctx context.Context, call Call, env []string) error {
	for _, hook := range c.hooks {
		argv := slices.Concat(hook.argv, call.Args)
		if runtime.GOOS == "windows" { // Windows starts no scripts, but git's shell, which is on a hook's PATH, does
			argv = inShell(argv)
		}
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Env = git.Environment(slices.Concat([]string{ThenVariable}, env, hook.env)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(call.Input), c.output, c.w.Console.Messages
		err := start(ctx, call.Event, cmd)
		if failed := (*hookFailed)(nil); errors.As(err, &failed) {
			c.explainStrandedFramework(hook)
			return failure.New(failed.status(), "%w", failure.ErrReported)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// inShell puts a command into one script. As arguments of their own, Git Bash would take quotes and braces apart.
func inShell(argv []string) []string {
	script := "exec " + text.ScriptQuote(filepath.ToSlash(argv[0]))
	for _, arg := range argv[1:] {
		script += " " + text.ScriptQuote(arg)
	}
	return []string{"sh", "-c", script}
}

// explainStrandedFramework is for a framework that fails because its settings were deleted.
// Its own uninstall does not find its script behind the shim.
func (c *Chain) explainStrandedFramework(failed chainedHook) {
	if c.w.Repo == nil || !mentions(failed.script, "hook-impl") {
		return
	}
	if !disk.Exists(c.w.Repo.Abs(".pre-commit-config.yaml")) && !disk.Exists(c.w.Repo.Abs("prek.toml")) {
		c.w.Console.Note("to stop using the framework: cotenant uninstall && pre-commit uninstall && cotenant install")
	}
}
