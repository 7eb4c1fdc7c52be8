package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Clone makes the empty file target share source's blocks until either is written. Most file systems cannot.
// After a success target is only good for Close, as some systems put a new file at its name.
func Clone(source, target *os.File) error {
	info, err := target.Stat()
	if err != nil {
		return err
	}
	clone := target.Name() + "-clone"
	if err := unix.Fclonefileat(int(source.Fd()), unix.AT_FDCWD, clone, unix.CLONE_NOOWNERCOPY); err != nil {
		return err
	}
	// The clone has the source's flags and mode. A locked one could never be replaced.
	if err = errors.Join(unix.Chflags(clone, 0), AccessOf(info).GiveTo(clone)); err == nil {
		err = os.Rename(clone, target.Name())
	}
	if err != nil {
		_ = os.Remove(clone)
	}
	return err
}

// FreeSpace returns how many bytes the caller may still write on the file system that holds dir.
func FreeSpace(dir string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return int64(stat.Bavail) * int64(stat.Bsize), err
}
