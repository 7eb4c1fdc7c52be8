package relock

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// followed narrows changed manifests to those that a lock file is made from.
func (l *Lock) followed(ctx context.Context, lock string, dirty []git.Entry) ([]git.Entry, error) {
	if !slices.ContainsFunc(dirty, func(entry git.Entry) bool { return path.Dir(entry.Path) != path.Dir(lock) }) {
		return dirty, nil
	}
	tracked, err := l.w.Repo.IndexBlobs(ctx)
	if err != nil {
		return nil, err
	}
	dirs := l.projectDirs(lock, slices.AppendSeq(git.Paths(dirty), maps.Keys(tracked)))
	return lists.Filter(dirty, func(entry git.Entry) bool { return dirs[path.Dir(entry.Path)] }), nil
}

// projectDirs returns the directories whose manifests a lock file follows: its own, those of its workspace's members,
// and those of the local packages that any of these depend on. files must include all manifests and lock files.
func (l *Lock) projectDirs(lock string, files []string) git.PathSet {
	root := path.Dir(lock)
	manifestsIn, ownLock := map[string][]string{}, git.PathSet{}
	for _, file := range files {
		if dir := path.Dir(file); l.packager.IsManifest(file) {
			manifestsIn[dir] = append(manifestsIn[dir], file)
		} else if path.Base(file) == path.Base(lock) && dir != root {
			ownLock[dir] = true
		}
	}
	isMember := func(dir string) bool {
		for ; dir != root; dir = path.Dir(dir) {
			if dir == "." || ownLock[dir] {
				return false
			}
		}
		return true
	}
	found := git.PathSet{}
	for waiting := []string{root}; len(waiting) > 0; waiting = waiting[1:] {
		dir := waiting[0]
		if found[dir] {
			continue
		}
		found[dir] = true
		for _, file := range manifestsIn[dir] {
			content, _ := os.ReadFile(l.w.Repo.Abs(file)) // a deleted manifest names nothing
			for _, mentioned := range packagers.PathsIn(content) {
				waiting = append(waiting, path.Join(dir, mentioned))
			}
			if dir == root && packagers.OpensWorkspace(file, content) {
				waiting = append(waiting, lists.Filter(slices.Collect(maps.Keys(manifestsIn)), isMember)...)
			}
		}
	}
	return found
}
