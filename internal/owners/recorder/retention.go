package recorder

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/lockfile"
)

// RetentionGate lets one prune run at a time, and remembers the last.
func RetentionGate(w *workspace.Workspace) lockfile.Gate {
	return lockfile.Gate{Path: filepath.Join(w.StateDir, "retention.gate")}
}

// PruneLater starts a prune in the background once the store has grown by an
// eighth of its limit, or by 4 MiB and was last pruned over a day ago.
// The check costs a stat or two.
func PruneLater(w *workspace.Workspace) {
	growth := w.Store.Growth()
	if growth == 0 {
		return
	}
	if growth < int64(w.Config.Backup.MaxMiB)<<20/8 {
		if growth < 4<<20 {
			return
		}
		state, err := RetentionGate(w).State()
		if err != nil || time.Since(cmp.Or(state.LastRun, w.Journal.Writer(w.Writer).Started)) < 24*time.Hour {
			return
		}
	}
	self, err := os.Executable()
	// A program that uses cotenant as a library must not be started with cotenant's arguments.
	if err != nil || !strings.HasPrefix(filepath.Base(self), "cotenant") || w.Store.ResetGrowth() != nil {
		return
	}
	cmd := exec.Command(self, "backup", "prune", "--routine", "--timeout", "0s")
	cmd.Dir, cmd.Env, cmd.SysProcAttr = w.Repo.Root, git.Environment(git.RepositoryVariables...), proc.Detach()
	if cmd.Start() == nil {
		_ = cmd.Process.Release()
	}
}
