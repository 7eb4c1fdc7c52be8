//go:build unix

package disk

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

func owner(info fs.FileInfo) (uid, gid int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid)
}

// touchAsWriter leaves the time to the kernel, which then asks only for the right to write.
func touchAsWriter(path string) error { return unix.Utimes(path, nil) }

// The errors for a full disk, and for a rename to another file system.
var (
	errsFull       = []error{syscall.ENOSPC, syscall.EDQUOT}
	errOtherVolume = syscall.EXDEV
)

// isOpen reports false, as a file that is open can be replaced here like any other.
func isOpen(string) bool { return false }

// closeToOthers leaves a new file to its mode.
func closeToOthers(string) {}
