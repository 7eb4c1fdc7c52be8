package hookrun

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// underOwnName returns a path that leads to a chained hook and ends in the hook's old name, for a hook that acts by
// its name. The path is a link in a mirror of the hooks directory, so the hook finds the files around it as before.
// Where the mirror would show in the working tree, or cannot be made, the result is chained itself.
func underOwnName(repo *git.Repo, chained, hook string) string {
	dir, err := disk.Resolve(filepath.Dir(hook))
	if _, hidden := disk.Within(repo.CommonDir, dir); err != nil || !hidden {
		return chained
	}
	name, stored := filepath.Base(hook), filepath.Base(chained)
	mirror := dir + mirrorSuffix + stored
	entries, err := os.ReadDir(dir)
	if errors.Join(err, os.MkdirAll(mirror, 0o777)) != nil {
		return chained
	}
	// A hook that is a link itself may read it to find its home, so it gets the same one.
	target, err := os.Readlink(chained)
	if err != nil {
		target = filepath.Join("..", filepath.Base(dir), stored)
	}
	if linked, _ := os.Readlink(filepath.Join(mirror, name)); linked != target {
		_ = os.Remove(filepath.Join(mirror, name))
		_ = os.Symlink(target, filepath.Join(mirror, name)) // checked below
	}
	for _, entry := range entries {
		beside := filepath.Join("..", filepath.Base(dir), entry.Name())
		_ = os.Symlink(beside, filepath.Join(mirror, entry.Name())) // the link may be there already
	}
	if !disk.Exists(filepath.Join(mirror, name)) {
		return chained
	}
	return filepath.Join(mirror, name)
}

const mirrorSuffix = ".cotenant-"

// RemoveMirrors deletes the mirrors of a hooks directory. It leaves whatever a hook has put beside itself.
func RemoveMirrors(dir string) {
	for _, mirror := range record.Files(filepath.Dir(dir), "") {
		if !strings.HasPrefix(mirror, dir+mirrorSuffix) {
			continue
		}
		for _, entry := range record.Files(mirror, "") {
			if _, err := os.Readlink(entry); err == nil {
				_ = os.Remove(entry)
			}
		}
		_ = os.Remove(mirror)
	}
}
