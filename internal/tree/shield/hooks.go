package shield

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// Hooks runs a repository's own hooks for a cotenant command.
type Hooks struct {
	Workspace *workspace.Workspace
	Settings  git.Settings
}

// scripts returns the text of everything but cotenant that runs for an event.
func (h Hooks) scripts(event string) (text []byte, found bool) {
	for _, command := range h.Settings.ConfiguredHooks(event) {
		if !strings.HasPrefix(command.Key, "hook.cotenant-") {
			text, found = append(text, command.Value+"\n"...), true
		}
	}
	dir := h.Workspace.Repo.HooksDir(h.Settings)
	if dir == "" {
		return text, found
	}
	script, runs := ReadHook(filepath.Join(dir, event))
	if IsShim(script) {
		script, runs = nil, false
		for _, path := range Chained(filepath.Join(dir, event)) {
			chained, executable := ReadHook(path)
			script, runs = append(script, lines.Ended(chained)...), runs || executable
		}
	}
	if IsHusky(dir) && runs { // its stubs only pass the call on
		var err error
		script, err = os.ReadFile(filepath.Join(dir, "..", event))
		runs = err == nil
	}
	return append(text, script...), found || runs
}

func (h Hooks) behaviour(event string) hookBehaviour {
	script, _ := h.scripts(event)
	return behaviourOf(script, h.Workspace.Repo.Root)
}

// Any reports whether a hook other than cotenant's runs for an event.
func (h Hooks) Any(event string) bool {
	_, runs := h.scripts(event)
	return runs
}

// MayReadTree reports whether an event's hooks do more than cotenant's own line and git-lfs's upload.
func (h Hooks) MayReadTree(event string) bool {
	script, _ := h.scripts(event)
	for line := range bytes.Lines(script) {
		line = bytes.TrimSpace(line)
		onlyUploads := bytes.HasPrefix(line, []byte("git lfs ")) || bytes.HasPrefix(line, []byte("command -v git-lfs "))
		if len(line) > 0 && line[0] != '#' && !onlyUploads && !mentions(line, "# added by cotenant install") {
			return h.Any(event)
		}
	}
	return false
}

// Words lists what may be file names in an event's hook scripts.
func (h Hooks) Words(event string) []string {
	script, _ := h.scripts(event)
	return strings.FieldsFunc(string(script), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'();|&<>=`, r) })
}

// ResetOnFailure reports whether an event's hooks are expected to run git reset --hard when they fail.
func (h Hooks) ResetOnFailure(event string) bool { return h.behaviour(event).resets }

// Behind calls run with the variables that put the hooks of an event behind a shield over index.
// It returns what they staged.
func (h Hooks) Behind(ctx context.Context, event string, index *git.Repo, committing []string, run func(env []string) error) ([]git.Change, error) {
	env := []string{git.InsideVariable + "=" + h.Workspace.Repo.Dir, writer.Variable + "=" + h.Workspace.Writer}
	if !h.Any(event) {
		return nil, run(env)
	}
	shield, err := h.raise(ctx, index, event, committing, h.behaviour(event), wrapper.forGit)
	if err != nil {
		return nil, err
	}
	if err := run(append(env, shield.Env...)); err != nil {
		shield.Drop()
		return nil, err
	}
	return shield.Lower(ctx)
}

// Run runs one event's hooks, if there are any, with their output going to the caller.
func (h Hooks) Run(ctx context.Context, index *git.Repo, committing []string, call git.HookCall) ([]git.Change, error) {
	if !h.Any(call.Event) {
		return nil, nil
	}
	return h.Behind(ctx, call.Event, index, committing, func(shielded []string) error { return h.run(ctx, call, shielded...) })
}

// RunAfter runs the hooks of an event that follows an operation. They are free to run cotenant
// themselves, unless they are a framework, which stashes at every stage and so needs the shield.
func (h Hooks) RunAfter(ctx context.Context, call git.HookCall) error {
	script, runs := h.scripts(call.Event)
	switch {
	case !runs:
		return nil
	case IsFramework(script):
		_, err := h.Run(ctx, h.Workspace.Repo, nil, call)
		return err
	}
	return h.run(ctx, call, writer.Variable+"="+h.Workspace.Writer)
}

func (h Hooks) run(ctx context.Context, call git.HookCall, env ...string) error {
	w := h.Workspace
	dir, err := w.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command, err := w.Repo.Hook(ctx, h.Settings, call, dir)
	if err != nil {
		return err
	}
	cmd, err := command.Env(env...).Command(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	cmd.Cancel, cmd.Stdout, cmd.Stderr = nil, w.Console.Messages, w.Console.Messages
	if err := proc.Wrap(ctx, cmd); err != nil {
		return fmt.Errorf("the %s hook failed (exit status %d)", call.Event, failure.From(err).Code)
	}
	return nil
}
