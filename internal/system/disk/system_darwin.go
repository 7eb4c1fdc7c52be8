package disk

import (
	"errors"
	"io/fs"
	"syscall"
)

func changeTimeAndInode(info fs.FileInfo) (int64, uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctimespec.Nano(), stat.Ino
}

func syncFileSystem(string) error { return errors.ErrUnsupported }
