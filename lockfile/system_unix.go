//go:build unix

package lockfile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

func lock(file *os.File, wait bool) error {
	how := syscall.LOCK_EX
	if !wait {
		how |= syscall.LOCK_NB
	}
	for {
		err := syscall.Flock(int(file.Fd()), how)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return errHeld
		}
		if !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

func unlock(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }

// lockData locks the data file itself, so that flock(1) and every spelling of
// the path meet on one lock. A missing file's directory stands in for it.
func lockData(ctx context.Context, path string) (*os.File, error) {
	for {
		file, err := openLocked(ctx, path, os.O_RDONLY|syscall.O_NONBLOCK)
		if !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
		dir, err := openLocked(ctx, filepath.Dir(path), os.O_RDONLY)
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(path); err != nil {
			return dir, nil
		}
		release(dir)
	}
}

// lockSuccessor locks the file that is about to take the data file's name.
func lockSuccessor(path string) (*os.File, error) {
	return openLocked(context.Background(), path, os.O_RDONLY)
}

func copyOwner(file *os.File, from fs.FileInfo) {
	if stat, ok := from.Sys().(*syscall.Stat_t); ok && file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid)) // only root may give a file away
	}
}

// withInherited adds file to a command's extra files, above the descriptors that
// a shell script can name and so close. Those that the command would have
// inherited from this process keep their numbers.
func withInherited(extra []*os.File, file *os.File) []*os.File {
	const firstExtra, lastInShell = 3, 9
	for fd := firstExtra + len(extra); ; fd++ {
		inherited := copyIfInherited(fd)
		if inherited == nil && fd > lastInShell {
			return append(extra, file)
		}
		extra = append(extra, inherited)
	}
}

// copyIfInherited returns a duplicate, which the garbage collector closes, or nil.
func copyIfInherited(fd int) *os.File {
	if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
		return nil
	}
	duplicate, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(duplicate), "inherited")
}

func writable(dir string) bool {
	const writeOK = 2
	return syscall.Access(dir, writeOK) == nil
}
