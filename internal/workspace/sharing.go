package workspace

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// isSharedBySetting reads core.sharedRepository. A look at the file first spares most commands a git process.
func isSharedBySetting(repo *git.Repo) bool {
	config, _ := os.ReadFile(filepath.Join(repo.CommonDir, "config"))
	if !bytes.Contains(bytes.ToLower(config), []byte("sharedrepository")) {
		return false
	}
	settings, _ := repo.Settings(context.Background()) // in doubt, nothing is opened
	return settings.SharesWithGroup()
}

// shareState opens the state directory to the group where core.sharedRepository says that several users work.
// What is made in it later follows its parent; see disk.Inherit.
func shareState(repo *git.Repo, state string) {
	gitDir, err := os.Stat(repo.Dir)
	if err != nil || repo.Outside || gitDir.Mode()&0o020 == 0 {
		return
	}
	if info, err := os.Stat(state); err == nil && disk.IsGroups(info) {
		return
	}
	if !disk.IsGroups(gitDir) && !isSharedBySetting(repo) {
		return
	}
	if disk.MakeStateDir(state) != nil {
		return
	}
	// What is another user's stays as it is.
	_ = filepath.WalkDir(state, func(path string, entry fs.DirEntry, err error) error {
		// An earlier copy may be of a file that the group cannot read.
		inner, _ := disk.Within(state, path)
		if err != nil {
			return nil
		}
		if entry.IsDir() || !contentDirs.Covers(inner) {
			_ = os.Lchown(path, -1, disk.AccessOf(gitDir).GID)
			disk.OpenToGroup(path)
		}
		return nil
	})
}

var contentDirs = git.PathSet{"objects": true, "generations": true, "net": true}
