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
