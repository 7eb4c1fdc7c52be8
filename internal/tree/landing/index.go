package landing

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// lockMark is the whole content of an index.lock of ours. git's holds an index.
var lockMark = []byte("held by cotenant; the next cotenant command removes it if it is stale\n")

func (q *Queue) indexLock() string { return q.w.Repo.SharedIndex() + ".lock" }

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
	err := q.w.Console.Wait(ctx, whom, func(ctx context.Context) error {
		for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
			if err := linkOrCreate(marked, q.indexLock()); !errors.Is(err, fs.ErrExist) {
				return err
			}
			if err := console.Pause(ctx, pause/2+rand.N(pause)); err != nil {
				return err
			}
		}
	})
	if failure.Is(err, failure.Busy) {
		return failure.From(err).
			Fix("if no git command is running, the lock is stale: rm %s", text.Quote(q.indexLock()))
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
	return q.w.Repo.WithIndex(q.w.Repo.SharedIndex()).CopyIndex(q.Scratch("index.next"))
}

// PutIndex makes a draft the shared index. The lock must be held.
func (q *Queue) PutIndex(draft *git.Repo) error {
	if err := disk.Rename(draft.Index, q.w.Repo.SharedIndex()); !disk.Absent(err) {
		return err
	}
	return nil // there was no index, and nothing was added
}
