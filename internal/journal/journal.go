// Package journal stores what cotenant saw: who read, changed and staged what.
// It is sharded by path and by writer, so that a query reads only what it asks about.
package journal

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// A Kind says what an Event is.
type Kind string

// The kinds of event in a path's history.
const (
	Edit    Kind = "edit"
	Shell   Kind = "shell"
	Run     Kind = "run"
	Write   Kind = "write"
	Set     Kind = "set"
	Update  Kind = "update"
	Append  Kind = "append"
	Rewind  Kind = "rewind"
	Discard Kind = "discard"
	Restore Kind = "restore"
	Pull    Kind = "pull"
	Adopt   Kind = "adopt"  // Among lists whose changes became Writer's; "" is the unknown writer
	Anchor  Kind = "anchor" // Before is HEAD's new content, After the disk's, Hunks what stays uncommitted
)

// The kinds that appear only in the timeline.
const (
	Read       Kind = "read"
	Stage      Kind = "stage"
	Checkpoint Kind = "checkpoint"
)

// Cooperative reports whether changes of this kind are made to be interleaved with others'.
func (k Kind) Cooperative() bool { return k == Append || k == Set || k == Update }

// Freehand reports whether changes of this kind are a writer's own edits of whatever lines it chose.
func (k Kind) Freehand() bool { return k == Edit || k == Shell || k == Write || k == Run }

// Foretold reports whether changes of this kind are journalled just before they are made, and so may never have been.
func (k Kind) Foretold() bool {
	return slices.Contains([]Kind{Write, Set, Update, Rewind, Discard, Restore, Pull}, k)
}

// An Event is one thing that happened to one path.
type Event struct {
	Time   time.Time `json:"time"`
	Kind   Kind      `json:"kind"`
	Path   string    `json:"path,omitempty"`
	Writer string    `json:"writer,omitempty"`
	Among  []string  `json:"among,omitempty"`  // the candidates, when Writer is not known
	Likely bool      `json:"likely,omitempty"` // found by comparing, not named
	Stray  bool      `json:"stray,omitempty"`  // likely, and outside the paths that its run was meant to write
	Turn   int       `json:"turn,omitempty"`
	// LastTurn is set on a merger of several turns, which can be undone only whole.
	LastTurn int    `json:"last_turn,omitempty"`
	Note     string `json:"note,omitempty"`

	Before snapshot.Version `json:"before,omitzero"`
	After  snapshot.Version `json:"after,omitzero"`
	From   string           `json:"from,omitempty"`  // the old path of a rename
	Hunks  []lines.Hunk     `json:"hunks,omitempty"` // set where a diff could line up other lines
	Since  time.Time        `json:"since,omitzero"`  // of an Anchor: all earlier events are committed
	Entry  Entry            `json:"entry,omitzero"`  // of an Append, in place of Before and After
}

// An Entry locates appended bytes, so that recording them costs the same in any size of file.
type Entry struct {
	Offset int64  `json:"offset"`
	Length int64  `json:"length"`
	Summed int64  `json:"summed"` // how many of the last bytes the checksum covers
	CRC    uint32 `json:"crc"`
}

// Writers lists who made, or may have made, the change.
func (e Event) Writers() []string {
	if e.Writer == "" {
		return e.Among
	}
	return []string{e.Writer}
}

// HasContent reports whether the event's Before and After are the file's.
func (e Event) HasContent() bool { return e.Kind != Append && e.Kind != Anchor }

// A Journal is one worktree's.
type Journal struct {
	dir     string
	damaged func(error)
}

// At returns the journal in a state directory. Damage met while reading goes to damaged.
func At(stateDir string, damaged func(error)) *Journal {
	return &Journal{filepath.Join(stateDir, "journal"), damaged}
}

const (
	// HistoryLimit is the size at which a path's history should be compacted.
	HistoryLimit  = 96 << 10
	timelineLimit = 1 << 20
)

func (j *Journal) events(path string) record.Log[Event] {
	return record.Log[Event]{Path: path, Damaged: j.damaged}
}

func (j *Journal) history(path string) record.Log[Event] {
	return j.events(filepath.Join(j.dir, "paths", record.Name(path)+".jsonl"))
}

// Add appends events to one path's history and returns its size.
func (j *Journal) Add(path string, events ...Event) (int64, error) {
	return j.history(path).Append(events...)
}

// History returns a path's events, oldest first.
func (j *Journal) History(path string) []Event { return j.history(path).Read(8 * HistoryLimit) }

// Latest returns the last few of a path's events, at a cost that does not grow.
func (j *Journal) Latest(path string) []Event { return j.history(path).Read(8 << 10) }

// Reaching returns a path's last events, going back beyond a time if there are that many.
func (j *Journal) Reaching(path string, back time.Time) []Event {
	if latest := j.Latest(path); len(latest) == 0 || !latest[0].Time.After(back) {
		return latest
	}
	return j.History(path)
}

// Since returns a path's last few events, if they are plain changes of which one started from the given content.
func (j *Journal) Since(path, id string) ([]Event, bool) {
	events := j.history(path).Read(2 << 10)
	plain := !slices.ContainsFunc(events, func(e Event) bool { return !e.HasContent() || e.Kind == Restore || e.From != "" })
	return events, plain && slices.ContainsFunc(events, func(e Event) bool { return e.Before.ID == id && e.Kind != Adopt })
}

// RewriteHistory replaces a path's events.
func (j *Journal) RewriteHistory(path string, edit func([]Event) []Event) error {
	return j.history(path).Rewrite(edit)
}

// Histories yields every path's events.
func (j *Journal) Histories(yield func([]Event) bool) {
	for _, file := range record.Files(filepath.Join(j.dir, "paths"), ".jsonl") {
		if events := j.events(file).Read(8 * HistoryLimit); len(events) > 0 && !yield(events) {
			return
		}
	}
}

func (j *Journal) timelines() (current, previous record.Log[Event]) {
	return j.events(filepath.Join(j.dir, "timeline.jsonl")), j.events(filepath.Join(j.dir, "timeline.1.jsonl"))
}

// Announce adds events to the timeline, without their contents.
func (j *Journal) Announce(events ...Event) error {
	brief := make([]Event, len(events))
	for i, e := range events {
		brief[i] = Event{Time: e.Time, Kind: e.Kind, Path: e.Path, Writer: e.Writer, Among: e.Among, Likely: e.Likely, Note: e.Note}
	}
	current, previous := j.timelines()
	size, err := current.Append(brief...)
	if err != nil || size <= timelineLimit {
		return err
	}
	return current.Rotate(previous.Path, timelineLimit)
}

// Timeline returns up to limit of the newest events that wanted accepts, oldest first.
func (j *Journal) Timeline(since time.Time, limit int, wanted func(Event) bool) []Event {
	current, previous := j.timelines()
	unwanted := func(e Event) bool { return e.Time.Before(since) || !wanted(e) }
	events := slices.DeleteFunc(current.Read(int64(limit)*256), unwanted)
	if len(events) < limit { // the end of the log was not enough
		events = slices.DeleteFunc(slices.Concat(previous.Read(2*timelineLimit), current.Read(2*timelineLimit)), unwanted)
	}
	return events[max(0, len(events)-limit):]
}
