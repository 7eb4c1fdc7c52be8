package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// Clone makes the empty file target share source's blocks until either is written. Most file systems cannot.
// After a success target is only good for Close, as some systems put a new file at its name.
func Clone(source, target *os.File) error {
	return unix.IoctlFileClone(int(target.Fd()), int(source.Fd()))
}

// FreeSpace returns how many bytes the caller may still write on the file system that holds dir.
func FreeSpace(dir string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return int64(stat.Bavail) * int64(stat.Bsize), err //nolint:unconvert // Bsize is narrower on some processors
}
