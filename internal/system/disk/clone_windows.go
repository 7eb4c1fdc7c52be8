package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// Clone is not available on this system.
func Clone(_, _ *os.File) error { return errors.ErrUnsupported }

// FreeSpace returns how many bytes the caller may still write on the volume that holds dir.
func FreeSpace(dir string) (int64, error) {
	name, err := windows.UTF16PtrFromString(dir + `\`) // a network share needs the backslash
	if err != nil {
		return 0, err
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	return int64(free), err
}
