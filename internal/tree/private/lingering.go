package private

import (
	"errors"
	"os/exec"

	"github.com/cotenant/cotenant/lockfile"
)

// A command may leave a server or a watcher running. That would write into the next writer's tree, and answer on
// its port. So what a command starts inherits a second lock, and a slot in which that is held is taken last.
// The slot's own lock is not left to it, as forgotten servers would then use up the trees and stop every commit.

func (s slot) lingeringFile() string { return s.file("lingering") }

// markLingering makes cmd and its children hold the slot's second lock. Call leave when cmd has ended.
func (s slot) markLingering(cmd *exec.Cmd) (leave func()) {
	lock, err := lockfile.TryAcquire(s.lingeringFile())
	if err != nil { // an earlier process holds it, and no other tree was free
		return func() {}
	}
	lock.Share(cmd)
	return lock.Leave
}

// isLingering reports whether an earlier command's process still runs. The caller must hold the slot.
func (s slot) isLingering() bool {
	lock, err := lockfile.TryAcquire(s.lingeringFile())
	if err == nil {
		lock.Release()
	}
	var held *lockfile.HeldError
	return errors.As(err, &held)
}
