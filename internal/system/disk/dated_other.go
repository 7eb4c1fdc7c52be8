//go:build !linux

package disk

import (
	"io/fs"
	"os"
	"time"
)

// CloseDated gives a file that has been written an mtime, closes it, and returns its stat data.
// It goes by the name, as Clone may have put another file there.
func CloseDated(file *os.File, modified time.Time) (fs.FileInfo, error) {
	if err := file.Close(); err != nil {
		return nil, err
	}
	if err := os.Chtimes(file.Name(), modified, modified); err != nil {
		return nil, err
	}
	return os.Lstat(file.Name())
}
