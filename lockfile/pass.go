package lockfile

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"time"
)

// A Pass is the right to do a Gate's job. End it with Done, Fail or Abandon.
// If the process is killed instead, the run counts as failed.
type Pass struct {
	file             *os.File
	lastRun, started time.Time
	unrecorded       error
}

// Unrecorded returns why the gate's file cannot be written, or nil.
// Such a pass keeps others out as usual, but its run is not remembered.
func (p *Pass) Unrecorded() error { return p.unrecorded }

// Share makes cmd hold the gate too, so that it stays shut while cmd runs even if this process is killed.
func (p *Pass) Share(cmd *exec.Cmd) {
	cmd.ExtraFiles = withInherited(cmd.ExtraFiles, p.file)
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
	if p.unrecorded != nil {
		return nil
	}
	if _, err := p.file.WriteAt([]byte(content), 0); err != nil {
		// Part of a record would read as another program's run. Emptying the file needs no space.
		return errors.Join(err, p.cutAndDate(0, p.lastRun))
	}
	return p.cutAndDate(len(content), mtime)
}

func (p *Pass) cutAndDate(size int, mtime time.Time) error {
	if err := p.file.Truncate(int64(size)); err != nil {
		return err
	}
	if mtime.IsZero() {
		mtime = never
	}
	// Only the file's owner can set its mtime. For another user, a run that succeeded counts from its end, and after
	// any other outcome the file's text names the last run.
	err := step("gate.date", func() error { return os.Chtimes(p.file.Name(), mtime, mtime) })
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return p.file.Sync()
}
