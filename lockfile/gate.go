package lockfile

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/proc"
)

// A Gate lets one process at a time do a job, and only when it is due.
// It is one file: the first line is the holder's PID while held, and the mtime
// is when the last successful run started.
type Gate struct {
	Path  string
	Every time.Duration // zero means always due
}

// A NotDueError reports that the last successful run is too recent.
type NotDueError struct {
	LastRun time.Time
	Due     time.Time
}

func (e *NotDueError) Error() string {
	return "not due until " + e.Due.Format(time.RFC3339)
}

// GateState is what a Gate's file says at one moment.
type GateState struct {
	Held    bool
	PID     int       // of the holder, if known
	LastRun time.Time // zero if no run has succeeded
}

// A Pass is the right to do a Gate's job. End it with Done, Fail or Abandon.
// If the process is killed instead, the run counts as failed.
type Pass struct {
	file             *os.File
	lastRun, started time.Time
}

// State reports the holder and the last run without changing anything.
func (g Gate) State() (GateState, error) {
	record, err := readGate(g.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return GateState{}, nil
	} else if err != nil {
		return GateState{}, err
	}
	state := GateState{LastRun: record.lastRun}
	if _, locked := proc.ReadLocks().Holder(g.Path); locked || record.heldByBarePID() {
		state.Held, state.PID = true, record.pid
	}
	return state, nil
}

// Enter waits for the gate. It fails with a *HeldError or a *NotDueError.
func (g Gate) Enter(ctx context.Context) (*Pass, error) {
	if err := createGate(g.Path); err != nil {
		return nil, err
	}
	for {
		file, err := openLocked(ctx, g.Path, os.O_RDWR)
		if err != nil {
			return nil, err
		}
		record, err := readGate(g.Path)
		if err == nil && !record.heldByBarePID() {
			return g.admit(file, record)
		}
		release(file)
		if err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, &HeldError{Path: g.Path, PID: record.pid, wait: ctx.Err()}
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (g Gate) admit(file *os.File, record gateRecord) (*Pass, error) {
	pass := &Pass{file: file, lastRun: record.lastRun, started: time.Now()}
	// A last run far in the future comes from a wrong clock and must not shut the gate for good.
	if age := pass.started.Sub(record.lastRun); g.Every > 0 && age.Abs() < g.Every {
		var err error
		if record.ours && record.pid != 0 {
			err = pass.write(gateText(0, record.lastRun), record.lastRun)
		}
		release(file)
		return nil, errors.Join(&NotDueError{LastRun: record.lastRun, Due: record.lastRun.Add(g.Every)}, err)
	}
	if err := pass.write(gateText(os.Getpid(), record.lastRun), record.lastRun); err != nil {
		release(file)
		return nil, err
	}
	return pass, nil
}

// Share makes cmd hold the gate too, so that it stays shut while cmd runs even if this process is killed.
func (p *Pass) Share(cmd *exec.Cmd) {
	cmd.ExtraFiles = append(cmd.ExtraFiles, inheritable(p.file)...)
}

// Done records a successful run and opens the gate, even if cmd left a daemon behind.
func (p *Pass) Done() error {
	defer release(p.file)
	return p.write("", p.started)
}

// Fail keeps the previous run's time and opens the gate.
func (p *Pass) Fail() error {
	defer release(p.file)
	return p.write(gateText(0, p.lastRun), p.lastRun)
}

// Abandon is Fail for a command that may not have stopped yet:
// the gate opens only once every process that shares it has ended.
func (p *Pass) Abandon() error {
	return errors.Join(p.write(gateText(0, p.lastRun), p.lastRun), p.file.Close())
}

// write overwrites before it truncates, so that no kill finds the file empty and freshly dated.
func (p *Pass) write(content string, mtime time.Time) error {
	if _, err := p.file.WriteAt([]byte(content), 0); err != nil {
		return err
	}
	if err := p.file.Truncate(int64(len(content))); err != nil {
		return err
	}
	if mtime.IsZero() {
		mtime = never
	}
	if err := step("gate.date", func() error { return os.Chtimes(p.file.Name(), mtime, mtime) }); err != nil {
		return err
	}
	return p.file.Sync()
}

// createGate makes the file appear already dated "never": a fresh mtime would read as a run.
func createGate(path string) error {
	if info, err := statRegular(path); info != nil || err != nil {
		return err
	}
	path, err := disk.Resolve(path)
	if err != nil {
		return err
	}
	if err := disk.MakeDirs(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(path), ".cotenant-"+rand.Text()+".tmp")
	defer os.Remove(temp)
	if err := os.WriteFile(temp, nil, 0o666); err != nil {
		return err
	}
	if err := os.Chtimes(temp, never, never); err != nil {
		return err
	}
	if err := os.Link(temp, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
