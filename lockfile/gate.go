package lockfile

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/proc"
)

// A Gate lets one process at a time do a job, and only when it is due.
// It is one file: the first line is the holder's PID while held, and the mtime
// is when the last successful run started.
type Gate struct {
	Path  string
	Every time.Duration // zero means always due
	// StandIn, if set, is a directory that is locked in place of a file that this
	// process may not create. Every contender must name the same one.
	StandIn string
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
	Due     bool
}

// State reports the holder and the last run without changing anything.
func (g Gate) State() (GateState, error) {
	record, err := readGate(g.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return GateState{Due: true}, nil
	} else if err != nil {
		return GateState{}, err
	}
	state := GateState{LastRun: record.lastRun, Due: g.due(record)}
	// The kernel's table leaves out a holder that is dead or in another PID namespace.
	_, listed := proc.ReadLocks().Holder(g.Path)
	heldOutOfSight := func() bool { return record.pid != 0 && proc.Flocked(g.Path) }
	if listed || record.heldByBarePID() || heldOutOfSight() {
		state.Held, state.PID = true, record.pid
	}
	return state, nil
}

// Enter waits for the gate. It fails with a *HeldError or a *NotDueError.
func (g Gate) Enter(ctx context.Context) (*Pass, error) {
	// Callers that are not due take no lock, so they never find each other in the way.
	if record, err := readGate(g.Path); err == nil && record.pid == 0 && !record.misdated && !g.due(record) {
		return nil, g.notDue(record)
	}
	if pass, err := g.createOrStandIn(ctx); pass != nil || err != nil {
		return pass, err
	}
	for {
		pass, err := g.lock(ctx)
		if err != nil {
			return nil, err
		}
		record, err := readGate(g.Path)
		if err == nil && !record.heldByBarePID() {
			return g.admit(pass, record)
		}
		release(pass.file)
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

// lock needs only to read the file.
func (g Gate) lock(ctx context.Context) (*Pass, error) {
	var pass Pass
	var err error
	if pass.file, err = openLocked(ctx, g.Path, os.O_RDWR); disk.Unwritable(err) {
		pass.unrecorded = err
		pass.file, err = openLocked(ctx, g.Path, os.O_RDONLY)
	}
	return &pass, err
}

// due does not let a last run far in the future, which comes from a wrong clock, shut the gate for good.
func (g Gate) due(record gateRecord) bool { return time.Since(record.lastRun).Abs() >= g.Every }

func (g Gate) notDue(record gateRecord) error {
	return &NotDueError{LastRun: record.lastRun, Due: record.lastRun.Add(g.Every)}
}

func (g Gate) admit(pass *Pass, record gateRecord) (*Pass, error) {
	pass.lastRun, pass.started = record.lastRun, time.Now()
	if !g.due(record) {
		leftByKilledHolder := record.pid != 0 || record.misdated
		if record.ours && leftByKilledHolder {
			return nil, errors.Join(g.notDue(record), pass.Fail())
		}
		release(pass.file)
		return nil, g.notDue(record)
	}
	if err := pass.write(gateText(os.Getpid(), record.lastRun), record.lastRun); err != nil {
		release(pass.file)
		return nil, err
	}
	return pass, nil
}

// createOrStandIn makes sure that the file exists, or else returns a pass that holds StandIn.
// The file is only ever created under that same lock, so the two kinds of holder cannot overlap.
func (g Gate) createOrStandIn(ctx context.Context) (*Pass, error) {
	if info, err := statRegular(g.Path); info != nil || err != nil {
		return nil, err
	}
	if g.StandIn == "" || runtime.GOOS == "windows" { // where a directory cannot be locked
		return nil, createGate(g.Path)
	}
	// Creating another gate's file takes a moment, which even a caller that will not wait must allow.
	moment, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	standIn, err := openLocked(moment, g.StandIn, os.O_RDONLY)
	if errors.Is(err, context.DeadlineExceeded) {
		standIn, err = openLocked(ctx, g.StandIn, os.O_RDONLY)
	}
	if err != nil {
		return nil, err
	}
	if err = createGate(g.Path); disk.Unwritable(err) {
		return &Pass{file: standIn, unrecorded: err}, nil
	}
	release(standIn)
	return nil, err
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
	disk.Inherit(temp, false)
	if err := os.Chtimes(temp, never, never); err != nil {
		return err
	}
	if err := os.Link(temp, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
