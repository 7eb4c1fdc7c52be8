//go:build unix

package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// TryReadLock takes a shared lock on some bytes of a file, which lasts until this process closes that file.
func TryReadLock(file *os.File, start, length int64) bool {
	return unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_RDLCK, Start: start, Len: length}) == nil
}
