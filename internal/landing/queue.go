// Package landing changes the branch, the shared index and files in the tree as
// one step, which the next command finishes or undoes if this one is killed.
package landing

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/proc"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/lockfile"
)

// A Queue is the right to change the branch, the index or several files at once.
// Only its holder may use the pending directory, so whatever it finds there is a dead process's.
type Queue struct {
	*workspace.Workspace
	lock        *lockfile.Lock
	indexLocked bool
	unfinished  bool
}

func queueFile(w *workspace.Workspace) string  { return filepath.Join(w.StateDir, "queue.lock") }
func pendingDir(w *workspace.Workspace) string { return filepath.Join(w.StateDir, "pending") }

// Inside reports whether this process runs under a hook of the operation that holds the queue.
func Inside(w *workspace.Workspace) bool { return os.Getenv(git.InsideVariable) == w.Repo.Dir }

// Join waits for the queue, and then recovers whatever a killed holder left.
func Join(ctx context.Context, w *workspace.Workspace) (*Queue, error) {
	if Inside(w) {
		return nil, failure.New(failure.Refused, "this command cannot run from a hook of another cotenant command").
			Fix("in a hook, stage files with git add or cotenant add")
	}
	if err := os.MkdirAll(w.StateDir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot write to the git directory: %w", err)
	}
	queue := &Queue{Workspace: w}
	err := w.Wait(ctx, workspace.Holder(queueFile(w), "the commit queue"), func(ctx context.Context) (err error) {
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
	return os.MkdirAll(pendingDir(q.Workspace), 0o700)
}

// Recover finishes or undoes an operation that was killed. It costs one stat when there is none.
func Recover(ctx context.Context, w *workspace.Workspace) error {
	if !disk.Exists(pendingDir(w)) {
		return nil
	}
	once, cancel := context.WithCancel(ctx)
	cancel()
	lock, err := lockfile.Acquire(once, queueFile(w))
	if err != nil {
		return nil //nolint:nilerr // its owner is alive, or we may not write here
	}
	queue := &Queue{Workspace: w, lock: lock}
	if err := queue.open(ctx); err != nil {
		return err
	}
	queue.Leave()
	return nil
}

// Leave gives the queue up. Calling it again does nothing.
func (q *Queue) Leave() {
	if q.lock == nil {
		return
	}
	q.UnlockIndex()
	if !q.unfinished {
		_ = os.RemoveAll(pendingDir(q.Workspace)) // else the next holder does
	}
	q.lock.Release()
	q.lock = nil
}

// Scratch names a file that is deleted when the queue is left.
func (q *Queue) Scratch(name string) string { return filepath.Join(pendingDir(q.Workspace), name) }

// Token is the variable under which our own hooks stand aside and take no locks.
func (q *Queue) Token() string { return git.InsideVariable + "=" + q.Repo.Dir }

// lockMark is the whole content of an index.lock of ours. git's holds an index.
var lockMark = []byte("held by cotenant; the next cotenant command removes it if it is stale\n")

func (q *Queue) indexLock() string { return q.Repo.SharedIndex() + ".lock" }

// LockIndex waits for git's index.lock.
func (q *Queue) LockIndex(ctx context.Context) error {
	if q.indexLocked {
		return nil
	}
	// Linking makes the lock appear with its mark, so that a kill never strands one we cannot recognise.
	marked := q.Scratch("lock-mark")
	if err := os.WriteFile(marked, lockMark, 0o644); err != nil {
		return err
	}
	whom := func() string {
		if info, err := os.Stat(q.indexLock()); err == nil {
			return fmt.Sprintf("%s, which another git command made %s", q.indexLock(), text.Ago(info.ModTime()))
		}
		return "index.lock"
	}
	err := q.Wait(ctx, whom, func(ctx context.Context) error {
		for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
			if err := linkOrCreate(marked, q.indexLock()); !errors.Is(err, fs.ErrExist) {
				return err
			}
			if err := workspace.Pause(ctx, pause/2+rand.N(pause)); err != nil {
				return err
			}
		}
	})
	if failure.Is(err, failure.Busy) {
		return failure.From(err).Fix("if no git command is running, the lock is stale: rm %s", text.Quote(q.indexLock()))
	}
	q.indexLocked = err == nil
	return err
}

func linkOrCreate(from, to string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(lockMark)
	return errors.Join(err, file.Close())
}

// UnlockIndex removes our index.lock, if we hold it.
func (q *Queue) UnlockIndex() {
	if q.indexLocked {
		q.removeOwnIndexLock()
		q.indexLocked = false
	}
}

func (q *Queue) removeOwnIndexLock() {
	if info, err := os.Stat(q.indexLock()); err != nil || info.Size() != int64(len(lockMark)) {
		return
	}
	if content, err := os.ReadFile(q.indexLock()); err == nil && bytes.Equal(content, lockMark) {
		_ = os.Remove(q.indexLock())
	}
}

// DraftIndex locks the shared index and returns the repository working on a copy, to be landed in its place.
func (q *Queue) DraftIndex(ctx context.Context) (*git.Repo, error) {
	if err := q.LockIndex(ctx); err != nil {
		return nil, err
	}
	return q.Repo.WithIndex(q.Repo.SharedIndex()).CopyIndex(q.Scratch("index.next"))
}

// PutIndex makes a draft the shared index. The lock must be held.
func (q *Queue) PutIndex(draft *git.Repo) error {
	if err := os.Rename(draft.Index, q.Repo.SharedIndex()); !disk.Absent(err) {
		return err
	}
	return nil // there was no index, and nothing was added
}

// Busy reports whether a live process holds the queue.
func Busy(w *workspace.Workspace) bool {
	_, held := proc.ReadLocks().Holder(queueFile(w))
	return held
}
