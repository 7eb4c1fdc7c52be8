package workspace

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/disk"
)

const markFile = "tree-mark"

// Mark tells a repository from an earlier one at the same path. It is "" if none can be stored.
func (w *Workspace) Mark() string { return ensureMark(w.StateDir) }

// MarkRepository gives the main checkout of the workspace's repository a Mark, if it has none.
func (w *Workspace) MarkRepository() { ensureMark(StateDirOf(w.Repo.CommonDir)) }

func ensureMark(stateDir string) string {
	if name := filepath.Join(stateDir, markFile); !disk.Exists(name) {
		// A link cannot replace a mark that another process has just made, and never shows half of one.
		if temp, err := disk.CreateTemp(stateDir, false); err == nil {
			_, err = temp.WriteString(rand.Text())
			if errors.Join(err, temp.Close()) == nil {
				_ = os.Link(temp.Name(), name)
			}
			_ = os.Remove(temp.Name())
		}
	}
	return MarkOf(stateDir)
}

// MarkOf returns the Mark that a state directory holds, or "".
func MarkOf(stateDir string) string {
	mark, _ := os.ReadFile(filepath.Join(stateDir, markFile))
	return string(mark)
}
