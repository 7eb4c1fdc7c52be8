// Package lineup orders the commits whose hooks are running, so that each one's hooks can run on top of the commits
// ahead of it, side by side with theirs.
//
// The lineup only forecasts what the branch will hold. A wrong forecast costs another run of the hooks and never a
// wrong commit, because candidate lands no tree but the one that was judged.
package lineup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/lockfile"
)

// A Content is a commit and its tree. Both are "" for an unborn branch.
type Content struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// An entry is one commit in the lineup. It counts while its process holds the lock file that ID names.
type entry struct {
	ID     string `json:"id"`
	PID    int    `json:"pid"`
	Writer string `json:"writer"`
	Branch string `json:"branch"`

	Announced bool    `json:"announced"` // On and Result are set
	On        string  `json:"on"`        // the tree that it goes on top of
	Result    Content `json:"result"`    // what it expects to leave on the branch
	Tried     bool    `json:"tried"`     // its hooks have run once, so Result allows for what they change
	// Allowed is how long it may go without touching its lock file before those behind it go first.
	Allowed time.Duration `json:"allowed"`
}

// A roll is the stored lineup.
type roll struct {
	Entries []entry       `json:"entries"` // of every branch, first come first
	Took    time.Duration `json:"took"`    // the last run of hooks that passed
	Landed  Content       `json:"landed"`  // the last commit, whose tree those behind then need not ask git for
}

// A commit is allowed twice the time that hooks have taken, and at least leastAllowed.
// Another commit's time counts only up to longestUsual, as that one may have been suspended.
const (
	leastAllowed = 30 * time.Second
	longestUsual = 10 * time.Minute
)

// A Place is one commit's part in the lineup. Until Enter, nobody is ahead of it or sees it.
type Place struct {
	w       *workspace.Workspace
	readTip func(context.Context) (string, error)
	tip     Content // as last read
	landed  Content
	own     entry
	lock    *lockfile.Lock
	first   bool          // it waits for nobody
	took    time.Duration // how long hooks are expected to take
}

// New returns a place for a commit to a branch, whose commit readTip returns.
func New(w *workspace.Workspace, branch string, readTip func(context.Context) (string, error)) *Place {
	own := entry{ID: rand.Text(), PID: os.Getpid(), Writer: w.Writer, Branch: branch}
	return &Place{w: w, readTip: readTip, own: own}
}

func (p *Place) rollFile() string          { return filepath.Join(p.w.StateDir, "lineup.json") }
func (p *Place) lockFile(id string) string { return filepath.Join(p.w.LineupDir(), id) }

// Enter takes the last place in the lineup. Calling it again does nothing.
func (p *Place) Enter() error {
	if p.lock != nil {
		return nil
	}
	return p.changeRoll(func(r *roll) (err error) {
		if err := disk.EnsureState(p.lockFile(p.own.ID)); err != nil {
			return err
		}
		if p.lock, err = lockfile.Acquire(context.Background(), p.lockFile(p.own.ID)); err != nil {
			return err
		}
		p.took = max(p.took, min(r.Took, longestUsual))
		p.first = p.first || isInHookOf(r.Entries)
		p.writeInto(r)
		return nil
	})
}

// isInHookOf reports whether a hook of one of some commits has started this process, and so is waiting for it.
func isInHookOf(entries []entry) bool {
	return len(entries) > 0 && slices.ContainsFunc(proc.Ancestors(), func(ancestor proc.Process) bool {
		return slices.ContainsFunc(entries, func(e entry) bool { return e.PID == ancestor.PID })
	})
}

// GoFirst makes the commit pass over those ahead of it.
func (p *Place) GoFirst() { p.first = true }

// Expect tells those behind what the commit is expected to make of base.
func (p *Place) Expect(base Base, result Content) error { return p.announce(base, result, 0) }

// Passed is Expect after a run of the hooks that passed, and took some time.
func (p *Place) Passed(base Base, result Content, took time.Duration) error {
	p.own.Tried, p.took = true, max(p.took, took)
	return p.announce(base, result, took)
}

// Failed tells those behind to expect nothing of the commit for now. It keeps its place.
func (p *Place) Failed(base Base) error {
	p.own.Tried = true
	return p.announce(base, base.Content, 0)
}

func (p *Place) announce(base Base, result Content, took time.Duration) error {
	if p.own.Announced, p.own.On, p.own.Result = true, base.Tree, result; p.lock == nil {
		return nil
	}
	p.touch()
	return p.changeRoll(func(r *roll) error {
		r.Took = cmp.Or(took, r.Took)
		p.writeInto(r)
		return nil
	})
}

func (p *Place) writeInto(r *roll) {
	p.own.Allowed = max(leastAllowed, 2*p.took)
	if at := slices.IndexFunc(r.Entries, p.isOwn); at >= 0 {
		r.Entries[at] = p.own
	} else {
		r.Entries = append(r.Entries, p.own)
	}
}

// changeRoll also clears away what ended processes left. A damaged roll starts afresh.
// Lock files are made only inside it, so one that nobody holds is never about to be taken.
func (p *Place) changeRoll(edit func(*roll) error) error {
	return record.Change(p.rollFile(), func(error) {}, func(r *roll) error {
		r.Entries = slices.DeleteFunc(r.Entries, p.hasEnded)
		for _, file := range record.Files(p.lockFile(""), "") {
			if record.Abandoned(file) {
				_ = os.Remove(file) // else the next change does
			}
		}
		return edit(r)
	})
}

func (p *Place) isOwn(e entry) bool    { return e.ID == p.own.ID }
func (p *Place) hasEnded(e entry) bool { return record.Abandoned(p.lockFile(e.ID)) }

// touch shows that the commit is getting on, or is only waiting for others.
func (p *Place) touch() {
	now := time.Now()
	_ = os.Chtimes(p.lockFile(p.own.ID), now, now) // else others may go first
}

// isOverdue reports whether a commit's hook seems to hang, or its process to be suspended.
func (p *Place) isOverdue(e entry) bool {
	info, err := os.Stat(p.lockFile(e.ID))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist) // without its lock file it has just ended
	}
	return time.Since(info.ModTime()).Abs() > e.Allowed
}

// Landed records what the commit has put on the branch. p may be nil.
func (p *Place) Landed(commit, tree string) {
	if p != nil {
		p.landed = Content{commit, tree}
	}
}

// Leave gives the place up. p may be nil.
func (p *Place) Leave() {
	if p != nil && p.lock != nil {
		_ = p.changeRoll(func(r *roll) error { // without its lock the entry no longer counts in any case
			r.Entries, r.Landed = slices.DeleteFunc(r.Entries, p.isOwn), p.landed
			return nil
		})
		p.lock.Release()
		p.lock = nil
		_ = os.Remove(p.lockFile(p.own.ID)) // else the next change of the roll does
	}
}
