package attribution

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// IsLitterByName reports whether an entry is an untracked file that a file manager has left behind, or one that
// git can never add, such as the nul of Git Bash's "2>nul".
func IsLitterByName(entry git.Entry) bool {
	name := path.Base(entry.Path)
	names := []string{
		".DS_Store", ".localized", "Icon\r", ".directory", "Thumbs.db", "ehthumbs.db", "desktop.ini", "Desktop.ini",
	}
	isFileManagers := slices.Contains(names, name) || strings.HasPrefix(name, "._")
	return entry.Untracked && !entry.Submodule && (isFileManagers || disk.IsMisread(entry.Path))
}

// isLitter reports whether an untracked entry is nobody's work: by its name, or as something that an agent program
// keeps in the tree, which is a worktree of this repository or an empty, read-only file that its sandbox mounts on.
func isLitter(ctx context.Context, w *workspace.Workspace, entry git.Entry) bool {
	if !entry.Untracked || IsLitterByName(entry) {
		return entry.Untracked
	}
	name := w.Repo.Abs(entry.Path)
	if entry.Submodule {
		repo, err := git.Find(ctx, name)
		return err == nil && repo.Root == name && repo.CommonDir == w.Repo.CommonDir
	}
	info, err := os.Lstat(name)
	if err != nil {
		return false
	}
	emptyAndReadOnly := info.Size() == 0 && info.Mode().Perm()&0o222 == 0
	return emptyAndReadOnly || info.Mode()&fs.ModeDevice != 0
}

// WithoutLitter leaves out the entries that are nobody's work.
func WithoutLitter(ctx context.Context, w *workspace.Workspace, entries []git.Entry) []git.Entry {
	return lists.Filter(entries, func(entry git.Entry) bool { return !isLitter(ctx, w, entry) })
}
