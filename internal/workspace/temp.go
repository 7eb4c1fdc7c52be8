package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// TempDir makes a directory in the state directory, for the caller to remove.
// A directory that a killed command left behind is removed after a day.
func (w *Workspace) TempDir() (string, error) {
	parent := w.TempDirs()
	if err := disk.MakeStateDir(parent); err != nil {
		return "", fmt.Errorf("cannot write to the git directory: %w", err)
	}
	for _, dir := range record.Files(parent, "") {
		if info, err := os.Stat(dir); err == nil && w.Now.Sub(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(dir) // else the next caller tries
		}
	}
	return os.MkdirTemp(parent, "")
}

// TempDirs is the directory in which TempDir makes its own.
func (w *Workspace) TempDirs() string { return filepath.Join(w.StateDir, "tmp") }

// LineupDir holds a locked file for each commit whose hooks are running outside the queue.
func (w *Workspace) LineupDir() string { return filepath.Join(w.StateDir, "lineup") }

// SharedRootFile, in the state directory of a private tree, holds the root of the shared tree that it stands for.
const SharedRootFile = "shared-root"

// SharedRoot returns the root of the shared tree if this working tree is a private one, and else "".
func (w *Workspace) SharedRoot() string {
	root, _ := os.ReadFile(filepath.Join(w.StateDir, SharedRootFile))
	return string(root)
}
