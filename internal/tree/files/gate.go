package files

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/spelling"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/lockfile"
)

// A Gate is a named lock with an optional interval.
type Gate struct {
	lockfile.Gate
	Name    string
	console *console.Console
	dir     string
}

// GateStatus is what lock prints.
type GateStatus struct {
	Name    string     `json:"name"`
	File    string     `json:"file"`
	Held    bool       `json:"held"`
	PID     int        `json:"pid,omitempty"`
	LastRun *time.Time `json:"last_run"`
	Due     bool       `json:"due"`
}

// OpenGate finds a gate's file: the one given, else one in the repository's state, else one in the user's cache.
func OpenGate(ctx context.Context, caller console.Request, name, file string, every time.Duration) (*Gate, error) {
	dir, err := caller.Directory()
	if err != nil {
		return nil, err
	}
	if name == "" || len(url.PathEscape(name)) > 200 {
		return nil, failure.New(failure.Usage, "a lock's name must be from 1 to 200 characters long")
	}
	gate := &Gate{
		Gate: lockfile.Gate{Path: spelling.Of(file).From(dir), Every: every}, Name: name, console: console.New(caller),
		dir: dir,
	}
	if file != "" {
		return gate, nil
	}
	var home string
	if repo, err := git.Open(ctx, dir); err == nil {
		home, gate.StandIn = repo.Dir, repo.Dir
	} else if home, err = disk.CacheDir(); err != nil {
		return nil, failure.New(failure.General, "outside a repository a lock needs a home directory: %w", err).
			Fix("name its file with --file PATH")
	}
	gate.Path = filepath.Join(home, "cotenant", "locks", strings.ReplaceAll(url.PathEscape(name), ":", "%3A")+".lock")
	err = disk.MakeStateDir(filepath.Dir(gate.Path))
	if standInServes := gate.StandIn != "" && disk.Unwritable(err); err != nil && !standInServes {
		return nil, failure.New(failure.General, "cannot keep the lock: %w", err).
			Fix("name a file that every contender can write, with --file PATH")
	}
	return gate, nil
}

func gateError(err error) error {
	if errors.Is(err, lockfile.ErrNotGate) {
		return failure.New(failure.Corrupt, "%w; it was left as it is", err).Fix("name another file with --file PATH")
	}
	return err
}

// Status reports the holder and the last run.
func (g *Gate) Status() (GateStatus, error) {
	state, err := g.State()
	status := GateStatus{Name: g.Name, File: g.Path, Held: state.Held, PID: state.PID, Due: state.Due}
	if !state.LastRun.IsZero() {
		status.LastRun = &state.LastRun
	}
	return status, gateError(err)
}

// Run runs cmd alone. It reports false, without an error, when the gate is not due.
func (g *Gate) Run(ctx context.Context, cmd *exec.Cmd) (bool, error) {
	holder := func() string {
		state, _ := g.State()
		return fmt.Sprintf("%s, which holds the lock %q", proc.Describe(state.PID), g.Name)
	}
	var pass *lockfile.Pass
	err := g.console.Wait(ctx, holder, func(ctx context.Context) (err error) {
		pass, err = g.Enter(ctx)
		return err
	})
	var notDue *lockfile.NotDueError
	if errors.As(err, &notDue) {
		return false, nil
	} else if err != nil {
		return false, gateError(err)
	}
	g.console.WarnIfUnjournalled(pass.Unrecorded())
	cmd.Dir = g.dir
	pass.Share(cmd)
	switch err := proc.Wrap(ctx, cmd); {
	case err == nil:
		return true, pass.Done()
	case errors.Is(err, proc.ErrInterrupted):
		return true, errors.Join(err, pass.Abandon())
	default:
		return true, errors.Join(err, pass.Fail())
	}
}
