package private

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// git lfs prune deletes the objects that its repository does not name, and a private tree lacks the shared stash,
// index and worktrees. So the tree has a store of its own, whose directories are links to the shared store's.
// git-lfs reads and adds objects through those links, but does not follow them when it lists what to delete.
// Where no symbolic link can be made, the tree's store has a hard link to each object, or else a copy.

// largeFileStore returns what lfs.storage is in the checkout.
func (c *checkout) largeFileStore() (string, error) {
	shared, own := c.largeFileStores()
	if !disk.Exists(filepath.Join(shared, "objects")) { // there is nothing to delete
		return shared, nil
	}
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
			c.copiesLargeFiles = true
			return own, nil
		} else if err != nil {
			return "", err
		}
	}
	return own, nil
}

func (c *checkout) largeFileStores() (shared, own string) {
	// A relative path starts at the git directory.
	return disk.From(c.shared.CommonDir, cmp.Or(c.settings.Get("lfs.storage"), "lfs")),
		c.tree.slot.file("lfs-" + record.Name(c.path))
}

// borrowLargeFiles gives a store without symbolic links the objects of the shared one, and no others.
func (c *checkout) borrowLargeFiles() error {
	if !c.copiesLargeFiles {
		return nil
	}
	shared, own := c.largeFileStores()
	for _, object := range objectsOnlyIn(own, shared) {
		if err := disk.Remove(filepath.Join(own, object)); err != nil {
			return err
		}
	}
	return addObjects(shared, own)
}

// returnLargeFiles gives the shared store what hooks have added to one without symbolic links.
func (c *checkout) returnLargeFiles() error {
	if !c.copiesLargeFiles {
		return nil
	}
	shared, own := c.largeFileStores()
	return addObjects(own, shared)
}

func objectsOnlyIn(store, other string) []string {
	objects, _ := fs.Glob(os.DirFS(store), "objects/??/??/*") // the pattern is valid
	return slices.DeleteFunc(objects, func(object string) bool { return disk.Exists(filepath.Join(other, object)) })
}

// addObjects gives one store the objects that only another has. git-lfs never changes an object.
func addObjects(from, to string) error {
	for _, object := range objectsOnlyIn(from, to) {
		source, target := filepath.Join(from, object), filepath.Join(to, object)
		makeLikeParent(filepath.Dir(filepath.Dir(target)))
		makeLikeParent(filepath.Dir(target))
		if os.Link(source, target) == nil || !disk.Exists(source) {
			continue
		}
		partial := filepath.Join(to, "partial-"+rand.Text()) // a short file must never have an object's name
		err := disk.Copy(source, partial)
		if err == nil {
			err = disk.Sync(partial)
		}
		if err == nil {
			err = disk.Rename(partial, target)
		}
		if err != nil {
			return errors.Join(err, disk.Remove(partial))
		}
	}
	return nil
}

// makeLikeParent makes a directory with its parent's mode, as a group may share the store.
// If it cannot, git-lfs could add no object there either, and says so when it tries.
func makeLikeParent(dir string) {
	if parent, err := os.Stat(filepath.Dir(dir)); err == nil && os.Mkdir(dir, parent.Mode()) == nil {
		_ = os.Chmod(dir, parent.Mode()) // the umask may have taken some away
	}
}
