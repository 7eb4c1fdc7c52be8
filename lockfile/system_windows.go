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
)

// Windows locks are mandatory, so the locked byte lies far past any content.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1 << 30} }

func lock(file *os.File, wait bool) error {
	flags := uint32(windows.LOCKFILE_EXCLUSIVE_LOCK)
	if !wait {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return errHeld
	}
	return err
}

func unlock(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lockedByte())
}

// lockData locks a stand-in, because an open file cannot be replaced on Windows.
func lockData(ctx context.Context, path string) (*os.File, error) {
	name := fmt.Sprintf("cotenant-%x.lock", sha256.Sum256([]byte(strings.ToLower(path))))
	return openLocked(ctx, filepath.Join(os.TempDir(), name), os.O_RDWR|os.O_CREATE)
}

func lockSuccessor(string) (*os.File, error)                { return nil, nil }
func copyOwner(*os.File, fs.FileInfo)                       {}
func withInherited(extra []*os.File, _ *os.File) []*os.File { return extra }

// writable is false because a failed rename across volumes has no portable error.
func writable(string) bool { return false }
