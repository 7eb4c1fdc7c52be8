package journal

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/snapshot"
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
	Adopt   Kind = "adopt"   // Among lists whose changes became Writer's; "" is the unknown writer
	Resolve Kind = "resolve" // Settlement says whose some overlapping lines became
	Anchor  Kind = "anchor"  // Before is HEAD's new content, After the disk's, Hunks what stays uncommitted
)

// Sighting says that the file held After at that position. It is never stored: see WithSightings.
const Sighting Kind = "sighting"

// The kinds that appear only in the timeline.
const (
	Read       Kind = "read"
	Stage      Kind = "stage"
	Checkpoint Kind = "checkpoint"
)

// Noun names the kind for a sentence, as in "an edit".
func (k Kind) Noun() string {
	switch k {
	case Shell:
		return "a shell command"
	case Edit, Update:
		return "an " + string(k)
	}
	return "a " + string(k)
}

// Cooperative reports whether changes of this kind are made to be interleaved with others'.
func (k Kind) Cooperative() bool { return k == Append || k == Set || k == Update }

// DirectEdit reports whether changes of this kind are a writer's own edits of whatever lines it chose.
func (k Kind) DirectEdit() bool { return k == Edit || k == Shell || k == Write || k == Run }

// WriteAhead reports whether cotenant makes changes of this kind itself, storing the event before it touches the file.
// A history from format 1 can list such a change although a kill kept it from being made.
func (k Kind) WriteAhead() bool {
	return slices.Contains([]Kind{Write, Set, Update, Rewind, Discard, Restore, Pull}, k)
}

// An Event is one thing that happened to one path.
type Event struct {
	Time     time.Time `json:"time"`
	Seq      Position  `json:"seq,omitempty"` // read it through Position
	Kind     Kind      `json:"kind"`
	Path     string    `json:"path,omitempty"`
	Writer   string    `json:"writer,omitempty"`
	Subagent string    `json:"subagent,omitempty"` // the subagent from which Writer has inherited the change
	Among    []string  `json:"among,omitempty"`    // the candidates, when Writer is not known
	Likely   bool      `json:"likely,omitempty"`   // found by comparing, not named
	Unsure   bool      `json:"unsure,omitempty"`   // likely, in a background call or one that may not have run
	Stray    bool      `json:"stray,omitempty"`    // likely, and outside the paths that its run was meant to write
	Reset    bool      `json:"reset,omitempty"`    // a command took the file back to what HEAD then held
	ByHook   bool      `json:"by_hook,omitempty"`  // a git hook made it, or ran in the shared tree meanwhile
	Turn     int       `json:"turn,omitempty"`
	// MayBeSave is set on a likely change that may as well be the person's save: it is more than formatting, and its
	// call did not name the file, did not write it at that time, or said that it would write something else.
	MayBeSave bool `json:"may_be_save,omitempty"`
	// Began is the earliest that the change can have started, if the file may have been written several times.
	Began time.Time `json:"began,omitzero"`
	// BeforeRead is a time by which a call had read Before, if it read that when it began.
	BeforeRead time.Time `json:"before_read,omitzero"`
	// LastTurn is set on a merger of several turns, which can be undone only whole.
	LastTurn int    `json:"last_turn,omitempty"`
	Note     string `json:"note,omitempty"`
	Checksum uint16 `json:"checksum,omitempty"` // of a change that may be a save, its call's
	// Unjudged says that a tool made it which nothing is known of, so that no check kept it from overwriting work.
	Unjudged bool `json:"unjudged,omitempty"`
	// Compacted says that compaction dropped events just before this one, or merged several into it.
	Compacted bool `json:"compacted,omitempty"`
	// ErasesLines says that some of a neighbour's uncommitted lines went back to what the commit Head has.
	ErasesLines bool `json:"erases_lines,omitempty"`
	// Erases says that, with them, the whole file went back to its content in that commit.
	Erases bool `json:"erases,omitempty"`
	// Head is the commit that was checked out when the change began, if that is known.
	Head string `json:"head,omitempty"`

	Before snapshot.Version `json:"before,omitzero"`
	After  snapshot.Version `json:"after,omitzero"`
	From   string           `json:"from,omitempty"`  // the old path of a rename
	To     string           `json:"to,omitempty"`    // its new path, on the removal of the old one
	Hunks  []lines.Hunk     `json:"hunks,omitempty"` // set where a diff could line up other lines
	// Spans are the only lines that an edit tool said it would change. Unlike Hunks, they may hold unchanged ones.
	Spans []lines.Hunk `json:"spans,omitempty"`
	// Flipped names the earlier moves that are made or taken back before Hunks apply, each by the content that it led
	// to.
	Flipped []string `json:"flipped,omitempty"`
	Entry   Entry    `json:"entry,omitzero"` // of an Append, in place of Before and After

	// OldHead and NewHead, of a Pull that carried uncommitted changes along, are the file in HEAD before and after it.
	// Where branches come or move, they are the file with those.
	OldHead snapshot.Version `json:"old_head,omitzero"`
	NewHead snapshot.Version `json:"new_head,omitzero"`

	// Received lists git's blobs from which lines may have come with this change, as by a pull in the same command.
	Received []string `json:"received,omitempty"`

	// Parts, of a Restore or of a rename onto another file, bring in one writer's lines each. The history gets them in
	// its place, and marks those of a Restore as Restored.
	Parts    []Event `json:"parts,omitempty"`
	Restored bool    `json:"restored,omitempty"`
	// CarriedFrom, of a part, is the path from which a call's rename brought those lines.
	CarriedFrom string `json:"carried_from,omitempty"`

	Settlement *Settlement `json:"settlement,omitempty"` // of a Resolve, or an Adopt of only some changes

	// Of an Anchor: all earlier events are committed. Read them through CommittedBefore.
	SinceSeq Position `json:"since_seq,omitempty"`
	// Open, of an Anchor, names the changes that the commit left out, each by the content that it led to.
	Open []string `json:"open,omitempty"`
	// OpenSeqs, of an Anchor, are the positions of those of them that had events. A name in Open shifts when a return
	// to its content is journalled late, and a position does not.
	OpenSeqs []Position `json:"open_seqs,omitempty"`
	// OpenGaps, of an Anchor, are those of them that later events may still cut up.
	OpenGaps []OpenGap `json:"open_gaps,omitempty"`
	// ReadAt, of an Anchor, is when the file held After. Read it through ReadPosition.
	ReadAt Position `json:"read_at,omitempty"`
	// ReadAfter, of an Anchor, is the position of the append that left the content After.
	// An append names no content itself.
	ReadAfter Position  `json:"read_after,omitempty"`
	Since     time.Time `json:"since,omitzero"`
}

// FromBranchNote begins the Note of the Write that puts a branch's lines on disk. They are Writer's to look after,
// whoever wrote them.
const FromBranchNote = "from the branch "

// An Entry locates appended bytes, so that recording them costs the same in any size of file.
type Entry struct {
	Offset int64  `json:"offset"`
	Length int64  `json:"length"`
	Summed int64  `json:"summed"` // how many of the last bytes the checksum covers
	CRC    uint32 `json:"crc"`
	// Copy holds the last append's bytes, unless the event's note has them all.
	Copy snapshot.Version `json:"copy,omitzero"`
}

// Located returns only what tells the entry from others.
func (e Entry) Located() Entry {
	e.Copy = snapshot.Version{}
	return e
}

// IsIn reports whether a content has the entry just where it was appended.
func (e Entry) IsIn(content []byte) bool {
	end := e.Offset + e.Length
	return end <= int64(len(content)) && e.Summed <= e.Length && crc32.ChecksumIEEE(content[end-e.Summed:end]) == e.CRC
}

// Position returns the event's place in the journal.
func (e Event) Position() Position { return PositionOr(e.Seq, e.Time) }

// CommittedBefore returns, for an Anchor, the position before which all events are committed.
func (e Event) CommittedBefore() Position { return PositionOr(e.SinceSeq, e.Since) }

// ReadPosition returns, for an Anchor, the position at which its commit read the file.
func (e Event) ReadPosition() Position { return cmp.Or(e.ReadAt, e.Position()) }

// SameChange reports whether two events describe one change.
func (e Event) SameChange(other Event) bool {
	return e.Kind == other.Kind && e.Before == other.Before && e.After == other.After
}

// SameCommand reports whether two changes that may be saves were found during runs of one command.
func (e Event) SameCommand(other Event) bool {
	return e.Checksum == other.Checksum && (e.Checksum != 0 || e.Note == other.Note)
}

// Writers lists who made, or may have made, the change.
func (e Event) Writers() []string {
	if e.Writer == "" {
		return e.Among
	}
	return []string{e.Writer}
}

// QuotesFile reports whether the event's Note repeats some of its file's content: an entry, or a key.
func (e Event) QuotesFile() bool { return e.Kind.Cooperative() && e.Note != "" }

// IsFromBranch reports whether the event only put a branch's lines on disk.
func (e Event) IsFromBranch() bool {
	return e.Kind == Write && strings.HasPrefix(e.Note, FromBranchNote)
}

// InDoubt reports whether the change may be the person's, although it is listed under a writer.
func (e Event) InDoubt() bool { return e.MayBeSave || e.Unsure }

// HasContent reports whether the event's Before and After are the file's.
func (e Event) HasContent() bool { return e.Kind != Append && e.Kind != Anchor && e.Kind != Sighting }
