package private

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// git lfs prune deletes the objects that its repository does not name, and a private tree lacks the shared stash,
// index and worktrees. So the tree has a store of its own, whose directories are links to the shared store's.
// git-lfs reads and adds objects through those links, but does not follow them when it lists what to delete.

// largeFileStore returns what lfs.storage is in the checkout.
func (c *checkout) largeFileStore() (string, error) {
	// A relative path starts at the git directory.
	shared := disk.From(c.shared.CommonDir, cmp.Or(c.settings.Get("lfs.storage"), "lfs"))
	if !disk.Exists(filepath.Join(shared, "objects")) { // there is nothing to delete
		return shared, nil
	}
	own := c.tree.slot.file("lfs-" + record.Name(c.path))
	if err := cmp.Or(makeDir(own), makeDir(filepath.Join(own, "objects"))); err != nil {
		return "", err
	}
	dirs := []string{"tmp", "incomplete"} // objects are renamed out of these, so they must be on the same volume
	for firstByte := range 256 {
		dirs = append(dirs, filepath.Join("objects", fmt.Sprintf("%02x", firstByte)))
	}
	for _, dir := range dirs {
		target := filepath.Join(shared, dir)
		if !disk.Exists(target) {
			makeLikeParent(target)
		}
		if err := link(target, filepath.Join(own, dir)); disk.LinksForbidden(err) {
			return shared, nil
		} else if err != nil {
			return "", err
		}
	}
	return own, nil
}

// makeLikeParent makes a directory with its parent's mode, as a group may share the store.
// If it cannot, git-lfs could add no object there either, and says so when it tries.
func makeLikeParent(dir string) {
	if parent, err := os.Stat(filepath.Dir(dir)); err == nil && os.Mkdir(dir, parent.Mode()) == nil {
		_ = os.Chmod(dir, parent.Mode()) // the umask may have taken some away
	}
}
