package workspace

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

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
	// Reading the file spares every command a git process. Without the group's right to write, checked above, the setting is off.
	config, _ := os.ReadFile(filepath.Join(repo.CommonDir, "config"))
	if !bytes.Contains(bytes.ToLower(config), []byte("sharedrepository")) && !disk.IsGroups(gitDir) || disk.MakeStateDir(state) != nil {
		return
	}
	_ = filepath.WalkDir(state, func(path string, entry fs.DirEntry, err error) error { // what is another user's stays as it is
		// An earlier copy may be of a file that the group cannot read.
		inner, _ := disk.Within(state, path)
		if err == nil && (entry.IsDir() || !contentDirs.Covers(inner)) {
			_ = os.Lchown(path, -1, disk.AccessOf(gitDir).GID)
			disk.OpenToGroup(path)
		}
		return nil
	})
}

var contentDirs = git.PathSet{"objects": true, "generations": true, "net": true}
