//go:build !linux && !darwin

package disk

import (
	"errors"
	"io/fs"
	"time"
)

func changeTimeAndInode(fs.FileInfo) (int64, uint64) { return 0, 0 }
func syncFileSystem(string) error                    { return errors.ErrUnsupported }

// Created returns the zero time. Windows hands a removed file's time of creation on to the next one of its name.
func Created(string) time.Time { return time.Time{} }
