package disk

import (
	"errors"
	"io/fs"
	"syscall"

	"golang.org/x/sys/windows"
)

func owner(fs.FileInfo) (uid, gid int) { return 0, 0 }
func touchAsWriter(string) error       { return fs.ErrPermission }

// The errors for a full disk, and for a rename to another file system.
var (
	errsFull = []error{
		windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL, windows.ERROR_DISK_QUOTA_EXCEEDED, syscall.ENOSPC,
	}
	errOtherVolume = windows.ERROR_NOT_SAME_DEVICE
)

const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE

// openEntry opens a file, a directory or a link itself.
func openEntry(path string, rights, share uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	return windows.CreateFile(name, rights, share, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
}

func closeHandle(handle windows.Handle) { _ = windows.CloseHandle(handle) } // nothing is written through any

// isOpen reports whether any program has a file open, by asking to be the only one for an instant.
func isOpen(path string) bool {
	file, err := openEntry(path, windows.DELETE, 0)
	if err == nil {
		closeHandle(file)
	}
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) && !IsDir(path)
}
