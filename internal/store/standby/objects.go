package standby

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// holdsGitObjects reports whether a folder is in the object store of the repository, or in that of a submodule.
func holdsGitObjects(dir string) bool {
	names := strings.Split(dir, "/")
	return names[0] == "objects" || names[0] == "modules" && slices.Contains(names, "objects") && !slices.Contains(names, "cotenant")
}

// HoldsDroppedObjects reports whether the standby has an object or a pack that a git directory no longer has.
func (s Standby) HoldsDroppedObjects(gitDir string) (found bool) {
	_ = fs.WalkDir(os.DirFS(s.Dir()), ".", func(name string, _ fs.DirEntry, _ error) error { // the visit never fails
		if found = holdsGitObjects(name) && !disk.Exists(filepath.Join(gitDir, name)); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// isNamedByContent reports whether a file is a loose object or a pack.
func isNamedByContent(name string) bool {
	const fanOutDigits = 2
	return holdsGitObjects(name) && (len(path.Base(path.Dir(name))) == fanOutDigits || strings.HasPrefix(path.Base(name), "pack-"))
}
