//go:build linux || darwin

package proc

import (
	"errors"
	"syscall"
)

// Detach puts a child out of reach of signals sent to this process's group.
func Detach() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Flocked reports whether path is locked. To find out, it holds a shared lock on the file for an instant.
func Flocked(path string) bool {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = syscall.Close(fd) }()
	return errors.Is(syscall.Flock(fd, syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
