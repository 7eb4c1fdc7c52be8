package proc

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/cotenant/cotenant/internal/system/failure"
)

type forwardingKey struct{}

// ForwardingSignals returns a context under which Wrap passes this process's signals on.
// Only a program's top level may ask for that, as signal handlers belong to the whole process.
func ForwardingSignals(ctx context.Context) context.Context {
	return context.WithValue(ctx, forwardingKey{}, true)
}

// Wrap runs cmd as if it had been started directly: a failure carries the exit status that a shell
// would report. When ctx ends, cmd and its children are asked to end too.
func Wrap(ctx context.Context, cmd *exec.Cmd) error {
	signals := make(chan os.Signal, 4)
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		// A signal that is ignored here, as under nohup, must be ignored by cmd too.
		if ctx.Value(forwardingKey{}) != nil && !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	defer context.AfterFunc(ctx, func() { signals <- syscall.SIGTERM })()
	defer signal.Stop(signals)

	// Linux sends the parent-death signal when the starting thread ends, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if errors.Is(cmd.Err, exec.ErrDot) && runtime.GOOS == "windows" {
		cmd.Path, cmd.Err = LookPath(cmd.Args[0])
	} else if errors.Is(cmd.Err, exec.ErrDot) { // a shell follows a relative entry of PATH, such as node_modules/.bin
		cmd.Err = nil
	}
	started, err := startFamily(cmd)
	if err != nil {
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return failure.New(127, "cannot run %q: no such program", cmd.Args[0])
		}
		return failure.New(126, "cannot run %q: %w", cmd.Args[0], err)
	}
	defer started.release()
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	var received syscall.Signal
	for {
		select {
		case sig := <-signals:
			received, _ = sig.(syscall.Signal)
			started.signal(received)
		case err := <-done:
			return exitFailure(cmd, err, received)
		}
	}
}

// ErrInterrupted is wrapped by the failure of a command that a signal stopped.
var ErrInterrupted = errors.New("stopped by a signal")

func exitFailure(cmd *exec.Cmd, err error, received syscall.Signal) error {
	var exit *exec.ExitError
	if err != nil && !errors.As(err, &exit) {
		return err
	}
	code := cmd.ProcessState.ExitCode()
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		received, code = status.Signal(), 0
	}
	switch {
	case received != 0:
		if code == 0 {
			code = 128 + int(received)
		}
		return failure.New(failure.Code(code), "%s was %w (%s)", cmd.Args[0], ErrInterrupted, received)
	case code != 0:
		return failure.New(failure.Code(code), "%s exited with status %d", cmd.Args[0], code)
	}
	return nil
}
