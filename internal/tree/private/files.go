package private

import (
	"errors"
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
	if err := disk.RemoveAll(name); err != nil {
		return err
	}
	return disk.Symlink(target, name, target)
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

// removeExcept empties a real directory of all but some names.
func removeExcept(dir string, names ...string) error {
	entries, err := os.ReadDir(dir)
	kept := git.NewPathSet(names)
	for _, entry := range entries {
		if !kept[entry.Name()] {
			err = errors.Join(err, disk.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
