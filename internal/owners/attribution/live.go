package attribution

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Liveness tells who is writing a file right now, from one look at the system.
type Liveness struct {
	workspace *workspace.Workspace
	locks     proc.Locks
	open      func() map[string]int
}

// NewLiveness prepares to ask about many files. Finding open descriptors is slow, so it is optional.
func NewLiveness(w *workspace.Workspace, descriptors bool) *Liveness {
	live := &Liveness{workspace: w, locks: proc.ReadLocks(), open: func() map[string]int { return nil }}
	if descriptors {
		live.open = sync.OnceValue(proc.OpenForWriting)
	}
	return live
}

// Why returns the source and the reason that a file is live, or two empty strings.
func (l *Liveness) Why(path string, events []journal.Event) (source, reason string) {
	file := l.workspace.Repo.Abs(path)
	if pid, held := l.locks.Holder(file); held && !cooperates(proc.Args(pid)) {
		// The table may be older than a short lock, whose holder can then no longer be told.
		if again, held := proc.ReadLocks().Holder(file); held && again == pid {
			return "lock", "locked by " + proc.Describe(pid)
		}
	}
	if reason := l.openIn(path); reason != "" {
		return "process", reason
	}
	// A command that waits asks again and again, so the time at which it began will not do.
	if agent := busyAgent(l.workspace.Later(), events); agent != "" {
		return "journal", fmt.Sprintf("%s has changed it twice in the last minute and is still in its turn", agent)
	}
	return "", ""
}

// RefuseOpen spares a file that a process has open for writing: after a replace, its next writes would go nowhere.
func RefuseOpen(w *workspace.Workspace, paths ...string) error {
	live := NewLiveness(w, true)
	for _, path := range paths {
		if reason := live.openIn(path); reason != "" {
			return failure.New(failure.Conflict, "%s is %s, whose next writes would be lost; nothing was changed",
				w.Paths.Shown(path), reason).
				About(path).
				Fix("stop that process, or run the command again once it is done: cotenant wait %s",
					w.Paths.Arguments(path))
		}
	}
	return nil
}

// openIn says which other program has a file open for writing, or is "".
func (l *Liveness) openIn(path string) string {
	file := l.workspace.Repo.Abs(path)
	pid, open := l.open()[file]
	if !open {
		return ""
	}
	args := proc.Args(pid)
	if hasEnded := len(args) == 0; hasEnded || cooperates(args) || isOwnOutput(file) {
		return ""
	}
	return "open for writing in " + proc.Describe(pid)
}

// cooperates reports whether a process with these arguments is one of our own short, locked writes.
func cooperates(args []string) bool {
	isCotenant := len(args) > 0 && filepath.Base(args[0]) == "cotenant"
	return isCotenant && !slices.Contains(args, "lock") && !slices.Contains(args, "run")
}

// isOwnOutput spots "cotenant who FILE > FILE" and the like, where the open writer is our own shell.
func isOwnOutput(path string) bool {
	info, err := os.Stat(path)
	out, outErr := os.Stdout.Stat()
	return err == nil && outErr == nil && os.SameFile(info, out)
}

// busyAgent returns another agent that changed a file twice in the last minute and is still in its turn.
func busyAgent(w *workspace.Workspace, events []journal.Event) string {
	changes := map[string]int{}
	var lastCall time.Time
	for _, event := range slices.Backward(events) {
		if w.Now.Sub(event.Time).Abs() > time.Minute {
			break
		}
		if !event.Kind.DirectEdit() || event.Restored || event.Writer == "" || event.Writer == w.Writer {
			continue
		}
		isOfSameCall := !event.Began.IsZero() && event.Began.Equal(lastCall)
		if lastCall = event.Began; isOfSameCall {
			continue
		}
		if changes[event.Writer]++; changes[event.Writer] == 2 {
			state := w.Journal.Writer(event.Writer)
			if state.InTurn && state.Agent != "" && state.Active(w.ActiveSince()) {
				return event.Writer
			}
		}
	}
	return ""
}

// GitIsRunning reports whether a git process is at work in the tree.
func GitIsRunning(w *workspace.Workspace) bool {
	return slices.ContainsFunc(proc.All(), func(process proc.Process) bool {
		if process.Name != "git" {
			return false
		}
		dir := proc.Directory(process.PID)
		_, inside := disk.Within(w.Repo.Root, dir)
		cannotTell := dir == "" && runtime.GOOS != "linux"
		return inside || cannotTell
	})
}
