package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/record"
)

// A Writer is what is remembered of one between commands.
type Writer struct {
	Name    string    `json:"name"`
	Agent   string    `json:"agent,omitempty"`
	Process string    `json:"process,omitempty"` // the agent's, where it can be recognised
	Started time.Time `json:"started"`
	Ended   bool      `json:"ended,omitempty"`
	Turn    int       `json:"turn,omitempty"`
	InTurn  bool      `json:"in_turn,omitempty"`
	Branch  string    `json:"branch,omitempty"` // at its last command
	Seen    time.Time `json:"-"`                // the file's mtime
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
	return writer
}

// Writer returns what is known of a writer, which may be nothing.
func (j *Journal) Writer(name string) Writer { return j.loadWriter(j.writerFile(name)) }

// WritersSince lists the writers that have left evidence since a time, by name.
func (j *Journal) WritersSince(since time.Time) []Writer {
	var writers []Writer
	for _, file := range record.Files(filepath.Join(j.dir, "writers"), ".json") {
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
		writer.Ended = false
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
	return result, os.Chtimes(file, now, now)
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
