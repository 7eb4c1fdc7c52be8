package safety

import (
	"io/fs"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// The net leaves build output out, but a directory named build may also hold a signing key.
// Where a call is seen to destroy only a little of it, a copy costs next to nothing.
const (
	littleEntries = 200
	littleBytes   = 1 << 20 // of one file
)

// LittleOutput lists the small files that the net leaves out as rebuildable, and that go with some paths.
// It passes over a directory with many entries. status is the tree's, with ignored files, or nil.
func LittleOutput(w *workspace.Workspace, status *git.Status, destroyed []string) (files []string) {
	if !w.Repo.Outside {
		destroyed = ignoredParts(status, destroyed)
	}
	if len(destroyed) > littleEntries {
		return nil
	}
	for _, path := range destroyed {
		if Rebuildable(w.Repo.Root, path) {
			files = append(files, smallFiles(w, path)...)
		}
	}
	return files
}

// ignoredParts returns the paths that git ignores, and what it ignores below the others.
func ignoredParts(status *git.Status, paths []string) []string {
	if status == nil || len(paths) == 0 {
		return nil
	}
	ignored := git.Paths(lists.Filter(status.Entries, func(entry git.Entry) bool { return entry.Ignored }))
	parts := lists.Filter(ignored, git.NewPathSet(paths).Covers)
	return lists.Distinct(append(parts, lists.Filter(paths, git.NewPathSet(ignored).Covers)...))
}

func smallFiles(w *workspace.Workspace, root string) (files []string) {
	entries := 0
	// What cannot be read cannot be copied, so errors are passed over.
	_ = filepath.WalkDir(w.Repo.Abs(root), func(name string, entry fs.DirEntry, err error) error {
		if entries++; entries > littleEntries {
			files = nil
			return fs.SkipAll
		}
		path, inside := w.Paths.InTree(name)
		if err != nil || !inside || entry.IsDir() || w.Config.Backup.Skip.MatchEntry(path, false) {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Size() <= littleBytes {
			files = append(files, path)
		}
		return nil
	})
	return files
}
