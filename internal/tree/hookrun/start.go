package hookrun

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
)

// A hookFailed reports that a hook ran, and did not pass.
type hookFailed struct {
	event Event
	cause error // carries the exit status
}

func (f *hookFailed) status() failure.Code { return failure.From(f.cause).Code }

func (f *hookFailed) Error() string {
	return fmt.Sprintf("the %s hook failed (exit status %d)", f.event, f.status())
}

// start is the one function that starts a hook.
func start(ctx context.Context, event Event, cmd *exec.Cmd) error {
	err := proc.Wrap(ctx, cmd)
	if err != nil && cmd.Process != nil {
		return &hookFailed{event, err}
	}
	return err
}

// startShared runs a call's hooks in the shared tree, with more variables.
func (r *Runner) startShared(ctx context.Context, call Call, env []string) error {
	if call.Chain != nil {
		return call.Chain.run(ctx, call, env)
	}
	dir, err := r.w.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd, err := r.command(ctx, call, dir, env)
	if err != nil {
		return err
	}
	return start(ctx, call.Event, cmd)
}

// command returns the git command that runs a call's hooks. It may write their input to a file in dir.
func (r *Runner) command(ctx context.Context, call Call, dir string, env []string) (*exec.Cmd, error) {
	hook := git.HookCall{Event: string(call.Event), Args: call.Args, Input: call.Input, FileOnly: call.Chain != nil}
	command, err := r.w.Repo.Hook(ctx, r.Settings, hook, dir)
	if err != nil {
		return nil, err
	}
	// proc.Wrap ends the hook's whole process tree when ctx ends, so exec must not end git alone.
	cmd, err := command.Env(slices.Concat(call.Env, env)...).Command(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	cmd.Cancel, cmd.Stdout, cmd.Stderr = nil, r.w.Console.Messages, r.w.Console.Messages
	return cmd, nil
}
