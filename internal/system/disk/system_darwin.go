package disk

import (
	"errors"
	"io/fs"
	"syscall"
	"time"
)

func changeTimeAndInode(info fs.FileInfo) (int64, uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctimespec.Nano(), stat.Ino
}

func syncFileSystem(string) error { return errors.ErrUnsupported }

// Created returns when a file was made, or the zero time where that is not recorded.
func Created(path string) time.Time {
	var stat syscall.Stat_t
	if syscall.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Birthtimespec.Unix())
}
