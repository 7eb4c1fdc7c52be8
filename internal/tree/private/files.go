package private

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// None of these follows a link, as one may lead into the shared tree.

func isLink(name string) bool {
	_, err := os.Readlink(name)
	return err == nil
}

// link makes name a link to target, whatever it was.
func link(target, name string) error {
	if now, _ := os.Readlink(name); now == target {
		return nil
	}
	if err := removeAll(name); err != nil {
		return err
	}
	return os.Symlink(target, name)
}

// makeDir makes name a real directory, whatever it was.
func makeDir(name string) error {
	if disk.IsDir(name) {
		return nil
	}
	if err := disk.Remove(name); err != nil {
		return err
	}
	return os.Mkdir(name, 0o777)
}

// removeAll also removes read-only directories, such as those of Go's module cache.
func removeAll(name string) error {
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

// removeExcept empties a real directory of all but some names.
func removeExcept(dir string, names ...string) error {
	entries, err := os.ReadDir(dir)
	kept := git.NewPathSet(names)
	for _, entry := range entries {
		if !kept[entry.Name()] {
			err = errors.Join(err, removeAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
