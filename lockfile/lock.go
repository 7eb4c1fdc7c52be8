// Package lockfile lets processes share files without losing each other's writes.
//
// Its locks are the kernel's (flock on Unix): they end with their holder and
// never need cleaning up. They are advisory, so a program that takes no lock is
// not kept out, and they are not re-entrant. A context bounds only the wait for
// a lock; one that is already done means "try once".
package lockfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"

	"github.com/cotenant/cotenant/internal/system/proc"
)

// A HeldError reports that another process held a lock until the context ended.
type HeldError struct {
	Path string
	PID  int // for messages only, and 0 if unknown; the kernel decides who holds a lock
	wait error
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("%q is locked by %s", e.Path, proc.Describe(e.PID))
}

// Unwrap returns the context's error.
func (e *HeldError) Unwrap() error { return e.wait }

// A Lock is an exclusive lock on a file that exists only to be locked.
type Lock struct{ file *os.File }

// Acquire locks path, creating it if need be. Never delete the file while it may be in use.
func Acquire(ctx context.Context, path string) (*Lock, error) {
	file, err := openLocked(ctx, path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	return &Lock{file}, nil
}

// TryAcquire is Acquire that does not wait.
func TryAcquire(path string) (*Lock, error) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	return Acquire(ended, path)
}

// IsFree reports whether nobody holds a file's lock just now, or the file is missing.
// It is much quicker than a TryAcquire that fails, which looks the holder up.
func IsFree(path string) bool {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	if err := lock(file, false); err != nil {
		_ = file.Close() // nothing is written through it
		return false
	}
	release(file)
	return true
}

// Share makes cmd hold the lock too, so that the lock stays held while cmd runs even if this process is killed.
func (l *Lock) Share(cmd *exec.Cmd) { cmd.ExtraFiles = withInherited(cmd.ExtraFiles, l.file) }

// Release gives the lock up. Calling it again does nothing.
func (l *Lock) Release() {
	release(l.file)
	l.file = nil
}

// Leave gives the lock up in this process only. It stays held while a process that got it through Share runs.
func (l *Lock) Leave() {
	_ = l.file.Close() // nothing is written through it
	l.file = nil
}

// release unlocks before closing, because a child between fork and exec shares the descriptor.
func release(file *os.File) {
	if file != nil {
		unlock(file)
		_ = file.Close() // whatever was written through it has been synced or is expendable
	}
}

// openLocked opens and locks path, and starts again if a rename replaced it during the wait.
func openLocked(ctx context.Context, path string, flag int) (*os.File, error) {
	for {
		file, err := os.OpenFile(path, flag, 0o666)
		if err != nil {
			return nil, err
		}
		if err := lockOrClose(ctx, file); err != nil {
			return nil, err
		}
		locked, lockedErr := file.Stat()
		named, namedErr := os.Stat(path)
		if lockedErr == nil && namedErr == nil && os.SameFile(locked, named) {
			return file, nil
		}
		release(file)
		if err := errors.Join(lockedErr, namedErr); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

func lockOrClose(ctx context.Context, file *os.File) error {
	err := lock(file, false)
	if errors.Is(err, errHeld) && ctx.Err() == nil {
		// Waiting in the kernel hands the lock over at once, which polling cannot.
		// The kernel's wait cannot be cancelled, so an abandoned wait releases the lock on getting it.
		result := make(chan error)
		go func() {
			select {
			case result <- lock(file, true):
			case <-ctx.Done():
				release(file)
			}
		}()
		select {
		case err = <-result:
		case <-ctx.Done():
			return heldError(ctx, file.Name())
		}
	}
	if err == nil {
		return nil
	}
	_ = file.Close()
	if errors.Is(err, errHeld) {
		return heldError(ctx, file.Name())
	}
	return fmt.Errorf("lock %q: %w; this file system may not support locks", file.Name(), err)
}

var errHeld = errors.New("lock is held")

func heldError(ctx context.Context, path string) *HeldError {
	pid, _ := proc.ReadLocks().Holder(path)
	return &HeldError{Path: path, PID: pid, wait: ctx.Err()}
}
