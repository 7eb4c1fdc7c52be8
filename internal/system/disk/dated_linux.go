package disk

import (
	"errors"
	"io/fs"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CloseDated gives a file that has been written an mtime, closes it, and returns its stat data.
// Going by the descriptor spares looking its name up.
func CloseDated(file *os.File, modified time.Time) (fs.FileInfo, error) {
	at, err := unix.TimeToTimespec(modified)
	if err == nil {
		times := [2]unix.Timespec{at, at}
		// This is futimens, which package unix lacks.
		_, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, file.Fd(), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0)
		if errno != 0 {
			err = &fs.PathError{Op: "futimens", Path: file.Name(), Err: errno}
		}
	}
	info, statErr := file.Stat()
	return info, errors.Join(err, statErr, file.Close())
}
