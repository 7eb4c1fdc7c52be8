package journal

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// A Call is a tool call or command that has begun and may be writing.
type Call struct {
	ID      string    `json:"id"`
	Writer  string    `json:"writer"`
	Kind    Kind      `json:"kind"`
	Note    string    `json:"note,omitempty"`
	Turn    int       `json:"turn,omitempty"`
	Started time.Time `json:"started"`
	Seq     Position  `json:"seq,omitempty"`   // taken before any file was read; read it through Position
	Read    time.Time `json:"read,omitzero"`   // when the files had been read
	Opened  time.Time `json:"opened,omitzero"` // when they had been made safe too, and the call was let through

	Command []uint16 `json:"command,omitempty"` // a writer.Sketch of a shell command
	// Checksum is a writer.Checksum of the programs that may write anywhere, with their arguments.
	Checksum uint16 `json:"checksum,omitempty"`
	// Supplied is the writer.Vocabulary of an unknown tool's arguments.
	Supplied []uint16 `json:"supplied,omitempty"`

	Named    []string          `json:"named,omitempty"`    // files and directories that the call says it writes
	Helped   []string          `json:"helped,omitempty"`   // files written with cotenant append, set or update
	Rewrites []string          `json:"rewrites,omitempty"` // names written in any directory, as by a package manager
	Expected map[string]string `json:"expected,omitempty"` // the content id that an edit should leave
	Moves    map[string]string `json:"moves,omitempty"`    // new path to old
	Creates  []string          `json:"creates,omitempty"`  // empty places where it makes repositories
	Replaces bool              `json:"replaces,omitempty"` // it supplies the named files' whole content
	// Requests holds the packages that the call asks a package manager for.
	Requests []packagers.Request `json:"requests,omitempty"`
	// Formatted holds the files of which only the words are expected, as a formatter is given them.
	Formatted []string `json:"formatted,omitempty"`
	// Listed holds the files that the call names through a list, as with xargs. They are not copied for that.
	Listed []string `json:"listed,omitempty"`
	// Timing is set for a command that names files and also runs a program of unknown length.
	Timing *Timing `json:"timing,omitempty"`
	// Spans holds, by path, where an edit says that it will change lines.
	Spans map[string][]lines.Hunk `json:"spans,omitempty"`
	// Shows holds the files that the call prints first, as they were when the call began.
	Shows map[string]snapshot.Version `json:"shows,omitempty"`
	// Anywhere is set if the call may write files that it does not name.
	Anywhere   bool `json:"anywhere,omitempty"`
	Background bool `json:"background,omitempty"`
	// Unjudged is set if nothing is known of what the call does to the files that it names.
	Unjudged bool `json:"unjudged,omitempty"`
	// RunsVCS is set if the call runs git or cotenant, which may record the call's changes so far as certain.
	RunsVCS bool `json:"nested,omitempty"`

	// Before holds the named and dirty files at Started. All others were as in Head.
	Before map[string]snapshot.Version `json:"before,omitempty"`
	Head   string                      `json:"head,omitempty"`
	// Scanned says that Before comes from git status, over Named or the whole tree.
	Scanned bool `json:"scanned,omitempty"`

	// TakesFrom names the commits whose files the call may have git put on disk.
	TakesFrom []string `json:"takes_from,omitempty"`

	// Nets lists the roots of the safety nets that were cast for it.
	Nets []string `json:"nets,omitempty"`

	// ByHook is set for the hooks of a commit that run in the shared tree.
	ByHook bool `json:"-"`
	// Killed is set, by Calls, for a run whose process is gone.
	Killed bool `json:"-"`
	// Calling is set if this process is part of the call, which proves that the call is running.
	Calling bool `json:"-"`

	named git.PathSet // Named and Listed, once the call has been loaded
}

// Position returns the call's place in the journal. Events after it may have happened while it ran.
func (c Call) Position() Position { return PositionOr(c.Seq, c.Started) }

// Names reports whether the call said that it would write a path.
func (c Call) Names(path string) bool {
	if c.named == nil {
		c.named = c.nameSet()
	}
	return c.named.Covers(path) || c.RewritesAs(path)
}

// Naming returns the call as if it had named some more paths.
func (c Call) Naming(paths []string) Call {
	c.Named = slices.Concat(c.Named, paths)
	c.named = c.nameSet()
	return c
}

func (c Call) nameSet() git.PathSet { return git.NewPathSet(slices.Concat(c.Named, c.Listed)) }

// RewritesAs reports whether a file has one of the names that the call rewrites.
func (c Call) RewritesAs(file string) bool { return slices.Contains(c.Rewrites, path.Base(file)) }

func (j *Journal) callFile(writer, id string) string {
	return filepath.Join(j.dir, "calls", record.Name(writer+"\x00"+id)+".json")
}

// SaveCall opens a call, or updates it.
func (j *Journal) SaveCall(call Call) error {
	return record.Save(j.callFile(call.Writer, call.ID), call)
}

// Call finds an open call.
func (j *Journal) Call(writer, id string) (Call, bool) {
	call, open := load[Call](j, j.callFile(writer, id))
	call.named = call.nameSet()
	return call, open
}

// CloseCall forgets a call.
func (j *Journal) CloseCall(call Call) error {
	file := j.callFile(call.Writer, call.ID)
	err := disk.Remove(file)
	_ = disk.Remove(file + runLockSuffix) // only a run has one, and Windows keeps it while it is held
	return err
}

// runLockSuffix ends the name of the file that a run keeps locked.
const runLockSuffix = ".lock"

// HoldRunLock shows, until release is called or this process dies, that a call of kind Run is still running.
// Call HoldRunLock before SaveCall, or the run would look killed for a moment.
func (j *Journal) HoldRunLock(call Call) (release func()) {
	return record.HoldLock(j.callFile(call.Writer, call.ID) + runLockSuffix)
}

// callLife is how long a call may stay open.
const callLife = 24 * time.Hour

// ForgetRunLocks removes the lock files of runs that were killed before they were saved, or never closed.
func (j *Journal) ForgetRunLocks() {
	for _, file := range record.Files(filepath.Join(j.dir, "calls"), runLockSuffix) {
		if info, err := os.Stat(file); err == nil && time.Since(info.ModTime()) > callLife {
			_ = disk.Remove(file)
		}
	}
}

// Calls lists the open calls, oldest first, and forgets those over a day old.
func (j *Journal) Calls() []Call {
	var calls []Call
	for _, file := range record.Files(filepath.Join(j.dir, "calls"), ".json") {
		call, found, err := record.Load[Call](file)
		switch {
		case errors.Is(err, record.ErrNewer):
			j.damaged(err)
			continue
		case !found && err == nil: // the call has just been closed, and its name may already be in use again
			continue
		case !found || time.Since(call.Started) >= callLife:
			_ = disk.Remove(file)
			continue
		}
		call.Killed = call.Kind == Run && record.Abandoned(file+runLockSuffix)
		if call.Killed && !disk.Exists(file) { // the run ended normally after its record was loaded
			continue
		}
		call.Anywhere = call.Anywhere && !call.Killed // or a killed run would be blamed for all later changes
		call.named = call.nameSet()
		calls = append(calls, call)
	}
	slices.SortFunc(calls, func(a, b Call) int { return cmp.Compare(a.Position(), b.Position()) })
	return calls
}

// MayBeIdle reports whether the call may have been doing nothing when a file changed: a declined call stays open,
// and a call in the background may run for hours. ran is set if the call is known to have run.
func (c Call) MayBeIdle(ran bool) bool {
	isLiveRun := c.Kind == Run && !c.Killed
	surelyRan := ran || c.Calling || isLiveRun
	return c.Background || !surelyRan
}

// MayWrite reports whether the call can change any file.
func (c Call) MayWrite() bool { return c.Anywhere || len(c.Named)+len(c.Creates) > 0 }
