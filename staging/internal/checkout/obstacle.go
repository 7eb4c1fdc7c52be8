package checkout

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// obstacle says what, above or below an incoming file's path, would be lost by writing it.
func (m *mover) obstacle(change git.Change) string {
	if !onDisk(change.New) {
		return ""
	}
	if landing.CheckParents(m.w, change.Path, m.leaving) != nil {
		return "a file or symlink is in the way of its directory"
	}
	for _, staged := range m.staged {
		nested := strings.HasPrefix(change.Path, staged.Path+"/") || strings.HasPrefix(staged.Path, change.Path+"/")
		if nested && staged.New.Exists() && !m.leaving[staged.Path] {
			return "the staged file " + m.w.Paths.Shown(staged.Path) + " is in the way"
		}
	}
	root := m.w.Repo.Abs(change.Path)
	if info, err := os.Lstat(root); err != nil || !info.IsDir() || landing.CheckParents(m.w, change.Path, nil) != nil {
		return ""
	}
	// status folds ignored directories and omits empty ones, so look for ourselves.
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch path := change.Path + filepath.ToSlash(name[len(root):]); {
		case err != nil:
			return err
		case entry.IsDir():
			m.emptyDirs = append(m.emptyDirs, path)
		case !m.leaving[path]:
			return fs.ErrExist
		}
		return nil
	})
	if err != nil {
		return "a directory with uncommitted files is in the way"
	}
	return ""
}
