package setup

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// UnderOwnName returns a path to a chained hook that ends in the name it had, for a hook that acts by its name.
// That is a link in a mirror of the hooks directory, so that its neighbours and its parent are found as before.
// Where the mirror would show in the working tree, or cannot be made, the result is chained itself.
func UnderOwnName(repo *git.Repo, chained, hook string) string {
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
		_ = os.Symlink(filepath.Join("..", filepath.Base(dir), entry.Name()), filepath.Join(mirror, entry.Name())) // it may be there already
	}
	if !disk.Exists(filepath.Join(mirror, name)) {
		return chained
	}
	return filepath.Join(mirror, name)
}

const mirrorSuffix = ".cotenant-"

// removeMirrors deletes only links, and leaves whatever a hook has put beside itself.
func removeMirrors(dir string) {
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
