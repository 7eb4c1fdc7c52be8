// Package landing changes the branch, the shared index and files in the tree as
// one step, which the next command finishes or undoes if this one is killed.
package landing

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/lockfile"
)

// A Queue is the right to change the branch, the index or several files at once.
// Only its holder may use the pending directory, so whatever the holder finds there was left by a killed process.
type Queue struct {
	swapper
	lock        *lockfile.Lock
	indexLocked bool
	unfinished  bool
}

func newQueue(w *workspace.Workspace) *Queue { return &Queue{swapper: swapper{w, pendingDir(w)}} }

func queueFile(w *workspace.Workspace) string  { return filepath.Join(w.StateDir, "queue.lock") }
func pendingDir(w *workspace.Workspace) string { return filepath.Join(w.StateDir, "pending") }

// Join waits for the queue, and then recovers whatever a killed holder left.
func Join(ctx context.Context, w *workspace.Workspace) (*Queue, error) {
	if w.InsideHook() {
		return nil, failure.New(failure.Refused, "this command cannot run from a hook of another cotenant command").
			Fix("in a hook, stage files with git add or cotenant add")
	}
	if shared := w.SharedRoot(); shared != "" {
		return nil, failure.New(failure.Refused,
			"this is a private tree, and what is done here is thrown away; nothing was changed").
			Fix("run the command in the shared tree, with -C %s", text.Quote(shared))
	}
	if err := disk.EnsureState(queueFile(w)); err != nil {
		return nil, fmt.Errorf("cannot write to the git directory: %w", err)
	}
	queue := newQueue(w)
	holder := console.Holder(queueFile(w), "the commit queue")
	err := w.Console.Wait(ctx, holder, func(ctx context.Context) (err error) {
		queue.lock, err = lockfile.Acquire(ctx, queueFile(w))
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := queue.open(ctx); err != nil {
		return nil, err
	}
	return queue, nil
}

func (q *Queue) open(ctx context.Context) error {
	if err := q.recover(ctx); err != nil {
		q.unfinished = true
		q.Leave()
		return err
	}
	return disk.MakeStateDir(pendingDir(q.w))
}

// Leave gives the queue up. Calling it again does nothing.
func (q *Queue) Leave() {
	if q.lock == nil {
		return
	}
	q.UnlockIndex()
	if !q.unfinished {
		_ = os.RemoveAll(pendingDir(q.w)) // else the next holder does
	}
	disk.HandBack(q.w.Repo.CommonDir, q.w.Now)
	q.lock.Release()
	q.lock = nil
}

// Token is the variable under which our own hooks stand aside and take no locks.
func (q *Queue) Token() string { return git.InsideVariable + "=" + q.w.Repo.Dir }

// Busy reports whether a live process holds the queue.
func Busy(w *workspace.Workspace) bool {
	_, held := proc.ReadLocks().Holder(queueFile(w))
	return held
}
