//go:build !windows

package disk

import (
	"errors"
	"os"
	"syscall"
)

// Symlink makes name a link to target. like is a path that leads to the same sort of file, which only Windows asks.
func Symlink(target, name, _ string) error { return os.Symlink(target, name) }

// LinksForbidden reports whether Symlink failed because the user or the file system may not have links.
func LinksForbidden(err error) bool {
	return errors.Is(err, syscall.EPERM) || errors.Is(err, errors.ErrUnsupported)
}
