package lockfile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"

	"github.com/cotenant/cotenant/internal/system/proc"
)

func lock(file *os.File, wait bool) error {
	flags := uint32(windows.LOCKFILE_EXCLUSIVE_LOCK)
	if !wait {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, proc.LockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return errHeld
	}
	return err
}

func unlock(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, proc.LockedByte())
}

// lockData locks a stand-in, because an open file cannot be replaced on Windows.
func lockData(ctx context.Context, path string) (*os.File, error) {
	// This is the usual place of %TEMP%. The variable will not do, as each writer may have its own.
	profile, err := windows.GetCurrentProcessToken().GetUserProfileDirectory()
	if err != nil {
		return nil, fmt.Errorf("find a place for the lock on %q: %w", path, err)
	}
	dir := filepath.Join(profile, "AppData", "Local", "Temp", "cotenant-locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%x.lock", sha256.Sum256([]byte(strings.ToLower(path))))
	return openLocked(ctx, filepath.Join(dir, name), os.O_RDWR|os.O_CREATE)
}

func lockSuccessor(string) (*os.File, error)                { return nil, nil }
func copyOwner(*os.File, fs.FileInfo)                       {}
func withInherited(extra []*os.File, _ *os.File) []*os.File { return extra }

// writable is false because a failed rename across volumes has no portable error.
func writable(string) bool { return false }
