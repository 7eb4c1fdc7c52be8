package proc

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// OpenForWriting returns nothing. Windows itself refuses to replace a file that is open, so no write can be lost.
func OpenForWriting() map[string]int { return nil }

// OpenElsewhere reports false: Windows has no leases to ask with.
func OpenElsewhere(*os.File) bool { return false }

// Locks finds file locks by trying them.
type Locks struct{}

// ReadLocks prepares to ask about many files.
func ReadLocks() Locks { return Locks{} }

// Holder reports whether path is locked. The holder is never known.
func (Locks) Holder(path string) (pid int, held bool) { return 0, Flocked(path) }

// LockedByte is what stands for the whole of a file in a lock. Windows enforces locks, so it lies far past any content.
func LockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1 << 30} }

// Flocked reports whether path is locked. To find out, it holds a shared lock on the file for an instant.
func Flocked(path string) bool {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false
	}
	const hinderNobody = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	file, err := windows.CreateFile(name, windows.GENERIC_READ, hinderNobody, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		return false
	}
	defer closeHandle(file)
	if err = windows.LockFileEx(file, windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, LockedByte()); err == nil {
		_ = windows.UnlockFileEx(file, 0, 1, 0, LockedByte()) // closing does it too, but later
	}
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}
