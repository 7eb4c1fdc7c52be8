package landing

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// ErrMoved reports that the branch was not where the plan expected. Nothing was changed.
var ErrMoved = errors.New("the branch moved")

// A Move takes a branch from one commit to another. The zero Move does nothing.
type Move struct {
	Branch string `json:"branch"`
	Old    string `json:"old"` // "" if the branch does not exist yet
	New    string `json:"new"`
	Reflog string `json:"reflog"`
}

// A refUpdate is a git update-ref that holds the branch's lock. If we die, it sees end of input and lets go.
type refUpdate struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	replies *bufio.Reader
	stderr  bytes.Buffer
}

// command is what git update-ref takes to make a move.
func (m Move) command(ref string) string {
	if m.New == "" {
		return ""
	}
	return fmt.Sprintf("update %s %s %s\n", ref, m.New, cmp.Or(m.Old, strings.Repeat("0", len(m.New))))
}

// prepareRefs gets ready to move the checked-out branch, another, or both at once.
func (q *Queue) prepareRefs(ctx context.Context, move, aside Move) (*refUpdate, error) {
	// Moving HEAD, not the branch, also locks HEAD against a switch and writes both reflogs.
	call := q.w.Repo.Git("-c", "core.filesRefLockTimeout=5000", "-c", "reftable.lockTimeout=5000",
		"update-ref", "-m", cmp.Or(move.Reflog, aside.Reflog), "--stdin")
	cmd, err := call.AsTyped().Env(q.Token()).Command(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	update := &refUpdate{cmd: cmd}
	cmd.Stderr, cmd.SysProcAttr = &update.stderr, proc.Detach()
	if update.input, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	update.replies = bufio.NewReader(replies)
	commands := "start\n" + move.command("HEAD") + aside.command("refs/heads/"+aside.Branch)
	if err := update.send(commands, "prepare"); err != nil {
		if now, resolveErr := q.w.Repo.Resolve(ctx, "HEAD"); resolveErr == nil && move.New != "" && now != move.Old {
			return nil, ErrMoved
		}
		return nil, err
	}
	branch, err := q.w.Repo.Branch(ctx)
	if switched := move.New != "" && branch != move.Branch; err != nil || switched {
		update.end()
		return nil, cmp.Or(err, ErrMoved)
	}
	return update, nil
}

func (u *refUpdate) send(commands, last string) error {
	_, err := io.WriteString(u.input, commands+last+"\n")
	for reply := ""; err == nil && reply != last+": ok\n"; {
		reply, err = u.replies.ReadString('\n')
	}
	if err != nil {
		u.end()
		return fmt.Errorf("git could not move the branch: %s", strings.TrimSpace(u.stderr.String()))
	}
	return nil
}

// end aborts the update unless it was committed.
func (u *refUpdate) end() {
	if u != nil && u.cmd.ProcessState == nil {
		_ = u.input.Close()
		_ = u.cmd.Wait() // the replies have told how it went
	}
}

// removeOwnRefLocks cleans up after an update-ref that was killed along with us.
// A branch's lock is ours if it names our new commit, and HEAD's was taken with that of the checked-out one.
func (q *Queue) removeOwnRefLocks(ctx context.Context, plan Plan) {
	if lock := q.strandedLock(ctx, plan.Aside); lock != "" {
		_ = disk.Remove(lock)
	}
	if lock := q.strandedLock(ctx, plan.Move); lock != "" {
		head := filepath.Join(q.w.Repo.Dir, "HEAD.lock")
		if info, err := os.Stat(head); err == nil && info.Size() == 0 {
			_ = disk.Remove(head)
		}
		_ = disk.Remove(lock)
	}
}

// strandedLock returns the file by which a move still locks its branch, or "".
func (q *Queue) strandedLock(ctx context.Context, move Move) string {
	lock := filepath.Join(q.w.Repo.CommonDir, "refs", "heads", filepath.FromSlash(move.Branch)) + ".lock"
	ours := func() bool {
		content, err := os.ReadFile(lock)
		return err == nil && move.New != "" && strings.TrimSpace(string(content)) == move.New
	}
	// An update-ref that outlived its cotenant command lets go by itself within moments.
	for range 50 {
		if !ours() || pause(ctx) != nil {
			return ""
		}
	}
	return lock
}

func pause(ctx context.Context) error { return console.Pause(ctx, 10*time.Millisecond) }

// deleteMerged deletes branches whose work is in their base. One that has moved on, or is checked out, stays.
func (q *Queue) deleteMerged(ctx context.Context, merged []Move) {
	for _, branch := range merged {
		tip, _, _ := q.w.Repo.FindBranch(ctx, branch.Branch)
		if tip == branch.Old && q.w.Repo.WithEnv(q.Token()).DeleteBranch(ctx, branch.Branch) == nil {
			q.w.Console.Note("deleted the merged branch %s, which was at %s", branch.Branch, text.Short(tip))
		}
	}
}
