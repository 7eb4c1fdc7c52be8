package journal

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/proc"
)

// A Writer is the record that is kept about a writer between commands.
type Writer struct {
	Name    string `json:"name"`
	Agent   string `json:"agent,omitempty"`
	Process string `json:"process,omitempty"` // the agent's, where it can be recognised
	// Space is set once Process is known to last as long as the session.
	// Space names where the PID is valid; see proc.Space.
	Space   string `json:"space,omitempty"`
	Session string `json:"session,omitempty"` // the agent's whole id for the session
	Parent  string `json:"parent,omitempty"`  // of a subagent
	// Announced is set if the agent sent a start event for this subagent. Such agents also send a stop event;
	// for the others the end must be inferred.
	Announced bool `json:"announced,omitempty"`
	// Hooked names the kind of agent whose hooks have reported on this writer, or is "".
	Hooked  string    `json:"hooked,omitempty"`
	Started time.Time `json:"started"`
	Ended   bool      `json:"ended,omitempty"`
	Turn    int       `json:"turn,omitempty"`
	InTurn  bool      `json:"in_turn,omitempty"`
	Branch  string    `json:"branch,omitempty"` // at its last command
	Seen    time.Time `json:"-"`                // the file's mtime
	// OldPrompt is where format 2 kept a subagent's task. Read it through Journal.Task.
	OldPrompt sealed `json:"task,omitzero"`
}

// Active reports whether the writer has not ended, and has left evidence since a time.
func (w Writer) Active(since time.Time) bool { return w.Name != "" && !w.Ended && w.Seen.After(since) }

func (j *Journal) writerDir(name string) string {
	return filepath.Join(j.dir, "by-writer", record.Name(name))
}

func (j *Journal) writerFile(name string) string {
	return filepath.Join(j.dir, "writers", record.Name(name)+".json")
}

// load reads a record that the journal can do without.
func load[T any](j *Journal, path string) (T, bool) {
	value, found, err := record.Load[T](path)
	if err != nil {
		j.damaged(err)
	}
	return value, found
}

func (j *Journal) loadWriter(file string) Writer {
	writer, found := load[Writer](j, file)
	if info, err := os.Stat(file); found && err == nil {
		writer.Seen = info.ModTime()
	}
	writer.Ended = writer.Ended || proc.Ended(writer.Process, writer.Space)
	return writer
}

// Writer returns what is known of a writer, which may be nothing.
func (j *Journal) Writer(name string) Writer { return j.loadWriter(j.writerFile(name)) }

// WritersSince lists the writers that have left evidence since a time, by name.
func (j *Journal) WritersSince(since time.Time) []Writer {
	var writers []Writer
	for _, file := range j.writerFilesSince(since) {
		if info, err := os.Stat(file); err == nil && info.ModTime().After(since) {
			if writer := j.loadWriter(file); writer.Name != "" {
				writers = append(writers, writer)
			}
		}
	}
	slices.SortFunc(writers, func(a, b Writer) int { return strings.Compare(a.Name, b.Name) })
	return writers
}

// Touch records that a writer is at work, applies edit, and returns the result.
func (j *Journal) Touch(name string, edit func(*Writer)) (Writer, error) {
	now, file := time.Now(), j.writerFile(name)
	change := func(writer *Writer) {
		if writer.Name == "" {
			*writer = Writer{Name: name, Started: now, Turn: j.lastTurn(name)}
		}
		if writer.Ended = false; proc.Ended(writer.Process, writer.Space) { // the name is in use without that process
			writer.Space = ""
		}
		if edit != nil {
			edit(writer)
		}
	}
	// Nearly always only the time changes, which needs no lock.
	known, _, _ := record.Load[Writer](file)
	result := known
	change(&result)
	if result != known {
		err := record.Change(file, j.damaged, func(writer *Writer) error {
			change(writer)
			result = *writer
			return nil
		})
		if err != nil {
			return result, err
		}
	}
	result.Seen = now
	return result, errors.Join(disk.Touch(file, now), j.noteRecent(file))
}

// ForgetDetails removes a writer's turns and reads. Its turn counter stays, so no number is used twice.
func (j *Journal) ForgetDetails(name string) error { return os.RemoveAll(j.writerDir(name)) }

type alias struct {
	Writer string `json:"writer"`
}

func (j *Journal) aliasFile(name string) string {
	return filepath.Join(j.dir, "aliases", record.Name(name)+".json")
}

// Alias makes a session's name stand for an earlier writer.
func (j *Journal) Alias(name, writer string) error {
	return record.Save(j.aliasFile(name), alias{writer})
}

// Unalias returns the writer that a session's name stands for.
func (j *Journal) Unalias(name string) string {
	if found, ok := load[alias](j, j.aliasFile(name)); ok {
		return found.Writer
	}
	return name
}

// ParentOf returns the writer whose subagent a writer is, or "".
func (j *Journal) ParentOf(name string) string {
	if !strings.Contains(name, "/") {
		return ""
	}
	return j.Writer(name).Parent
}

// sessionOf returns a subagent's parent, or else the writer itself. Turns and a branch belong to a whole session.
func (j *Journal) sessionOf(name string) string { return cmp.Or(j.ParentOf(name), name) }

// BusySubagents lists a writer's subagents that have a call open.
func (j *Journal) BusySubagents(parent string) []Writer {
	var subagents []Writer
	for _, call := range j.Calls() {
		madeCall := func(s Writer) bool { return s.Name == call.Writer }
		if strings.HasPrefix(call.Writer, parent+"/") && !slices.ContainsFunc(subagents, madeCall) {
			if known := j.Writer(call.Writer); known.Parent == parent && !known.Ended {
				subagents = append(subagents, known)
			}
		}
	}
	return subagents
}
