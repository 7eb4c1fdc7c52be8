package git

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// A HookCall is one event's hooks.
type HookCall struct {
	Event string
	Args  []string
	Input []byte // nil for an event that has none
	Env   []string
	// FileOnly says that git is calling, and runs the config hooks itself.
	FileOnly bool
}

// Hook returns the git command that runs a call's hooks. It may write their input to a file in dir.
func (r *Repo) Hook(ctx context.Context, settings Settings, call HookCall, dir string) (*Call, error) {
	run := []string{"hook", "run", "--ignore-missing"}
	if call.Input != nil && !call.FileOnly {
		// An older git cannot give a hook input. Nor has it config hooks, so the file is all there is.
		takesInput, _, err := r.AtLeast(ctx, 2, 40)
		input := filepath.Join(dir, "hook-input")
		if err := cmp.Or(err, os.WriteFile(input, call.Input, 0o600)); err != nil {
			return nil, err
		}
		if file := filepath.Join(r.HooksDir(settings), call.Event); takesInput {
			run = append(run, "--to-stdin="+input)
		} else {
			call.FileOnly = isRunnable(file)
		}
	}
	command := r.Git(slices.Concat(run, []string{call.Event, "--"}, call.Args)...)
	if call.FileOnly {
		command = r.Shell(":;", append([]string{filepath.Join(r.HooksDir(settings), call.Event)}, call.Args...)...)
	}
	return command.AsTyped().Input(call.Input).Env(call.Env...), nil
}

func isRunnable(file string) bool {
	info, err := os.Stat(file)
	return err == nil && filepath.IsAbs(file) && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows")
}

// Shell has git run a command line with some arguments after it, in the shell and the environment that it gives hooks and editors.
func (r *Repo) Shell(command string, args ...string) *Call {
	return r.Git(append([]string{"-c", "alias.cotenant-shell=!" + command, "cotenant-shell"}, args...)...).AsTyped()
}
