package disk

import (
	"os"

	"golang.org/x/sys/windows"
)

// TryReadLock takes a shared lock on some bytes of a file, which lasts until this process closes that file.
func TryReadLock(file *os.File, start, length int64) bool {
	from := &windows.Overlapped{Offset: uint32(start), OffsetHigh: uint32(start >> 32)}
	return windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_FAIL_IMMEDIATELY, 0,
		uint32(length), uint32(length>>32), from) == nil
}
