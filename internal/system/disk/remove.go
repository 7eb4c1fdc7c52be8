package disk

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll is os.RemoveAll that also removes read-only directories, such as those of Go's module cache.
// It follows no link at or below name.
func RemoveAll(name string) error {
	if os.RemoveAll(name) == nil {
		return nil
	}
	// Errors are left for the second RemoveAll to report.
	_ = filepath.WalkDir(name, func(inner string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(inner, 0o700)
		}
		return nil
	})
	return os.RemoveAll(name)
}
