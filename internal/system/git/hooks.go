package git

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// A HookCall is one event's hooks.
type HookCall struct {
	Event string
	Args  []string
	Input []byte // nil for an event that has none
	// FileOnly says that git is calling, and runs the config hooks itself.
	FileOnly bool
}

// Hook returns the git command that runs a call's hooks. It may write their input to a file in dir.
func (r *Repo) Hook(ctx context.Context, settings Settings, call HookCall, dir string) (*Call, error) {
	run, file := []string{"hook", "run", "--ignore-missing"}, filepath.Join(r.HooksDir(settings), call.Event)
	if call.Input != nil && !call.FileOnly {
		// An older git cannot give a hook input. Nor has it config hooks, so the file is all there is.
		takesInput, _, err := r.AtLeast(ctx, 2, 40)
		if err != nil {
			return nil, err
		}
		input := filepath.Join(dir, "hook-input")
		if err := os.WriteFile(input, call.Input, 0o600); err != nil {
			return nil, err
		}
		if takesInput {
			run = append(run, "--to-stdin="+input)
		} else {
			call.FileOnly = filepath.IsAbs(file) && IsRunnable(file)
		}
	}
	command := r.Git(slices.Concat(run, []string{call.Event, "--"}, call.Args)...)
	if call.FileOnly {
		command = r.Shell(":;", append([]string{file}, call.Args...)...)
	}
	return command.AsTyped().Input(call.Input), nil
}

// IsRunnable reports whether git would run a file as a hook.
func IsRunnable(file string) bool {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	return info.Mode()&0o111 != 0 || runtime.GOOS == "windows"
}

// IsHuskyDir reports whether a hooks directory is the one that husky generates. The real hooks lie above it.
func IsHuskyDir(dir string) bool {
	return filepath.Base(dir) == "_" && disk.Exists(filepath.Join(dir, "h"))
}

// Shell has git run a command line with some arguments after it, in the shell and the environment
// that git gives hooks and editors.
func (r *Repo) Shell(command string, args ...string) *Call {
	return r.Git(append([]string{"-c", "alias.cotenant-shell=!" + command, "cotenant-shell"}, args...)...).AsTyped()
}
