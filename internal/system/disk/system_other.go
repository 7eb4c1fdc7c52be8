//go:build !linux && !darwin

package disk

import (
	"errors"
	"io/fs"
)

func changeTimeAndInode(fs.FileInfo) (int64, uint64) { return 0, 0 }
func syncFileSystem(string) error                    { return errors.ErrUnsupported }
