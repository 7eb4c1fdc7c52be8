// Package provenance tells whose a change is, from git, mtimes, ledgers, live
// processes and cotenant's journal. It needs no set-up and never writes the index.
//
// The result types are those that the commands print with --json. An error that
// has an ExitCode() int method carries the command's exit status.
package provenance

import (
	"time"

	"github.com/cotenant/cotenant/internal/workspace/console"
)

// A Caller says who is asking, and from where. The zero value is this process in its own directory.
// Its fields are:
//
//	Dir      string        // paths are relative to it
//	Writer   string        // "" takes the writer from the environment
//	For      string        // another writer, on whose work to act without making it active; any unique part of its name
//	Timeout  time.Duration // for locks and live writers; 0 is two minutes, and a negative one does not wait
//	Messages io.Writer     // notes, warnings and the output of hooks; nil discards them
type Caller = console.Request

// A State is how a path differs from HEAD.
type State string

// The states.
const (
	Clean      State = "clean"
	Modified   State = "modified"
	Added      State = "added"
	Deleted    State = "deleted"
	Renamed    State = "renamed"
	Untracked  State = "untracked"
	Ignored    State = "ignored"
	Conflicted State = "conflicted"
)

// An Owner is whose an uncommitted change is, as the caller sees it.
type Owner string

// The owners.
const (
	You     Owner = "you"
	Other   Owner = "other"
	Shared  Owner = "shared"
	Unknown Owner = "unknown"
	NoOwner Owner = "none"
)

// A Confidence is how well an Owner is known.
type Confidence string

// The confidences.
const (
	Certain      Confidence = "certain"
	Likely       Confidence = "likely"
	NoConfidence Confidence = "none"
)

// An Activity is how lately a path was written.
type Activity string

// The activities.
const (
	Live   Activity = "live"
	Recent Activity = "recent"
	Quiet  Activity = "quiet"
)

// Advice is what the caller should do about a path.
type Advice string

// The pieces of advice.
const (
	Proceed Advice = "proceed"
	Hold    Advice = "wait"
	Reread  Advice = "reread"
	Leave   Advice = "leave"
	Ask     Advice = "ask"
)

// A Source is where a piece of evidence, or an event, comes from.
type Source string

// The sources.
const (
	FromJournal Source = "journal"
	FromStatus  Source = "status"
	FromIndex   Source = "index"
	FromMtime   Source = "mtime"
	FromCommit  Source = "commit"
	FromLedger  Source = "ledger"
	FromMarker  Source = "marker"
	FromLock    Source = "lock"
	FromProcess Source = "process"
	FromProbe   Source = "probe"
	FromConfig  Source = "config"
)

// A Verdict is all that is known of one path.
type Verdict struct {
	Path       string     `json:"path"` // relative to the root
	From       string     `json:"from,omitempty"`
	State      State      `json:"state"`
	Staged     bool       `json:"staged"`
	Owner      Owner      `json:"owner"`
	Writers    []string   `json:"writers"`
	Confidence Confidence `json:"confidence"`
	Activity   Activity   `json:"activity"`
	Advice     Advice     `json:"advice"`
	Next       string     `json:"next,omitempty"` // the advice as a sentence
	Evidence   []Evidence `json:"evidence"`
	Commit     *Commit    `json:"commit,omitempty"`
	Lines      []Line     `json:"lines,omitempty"`
	// Maybe lists the writers during whose commands a change was made that may as well be the person's save.
	// Such a change counts as unknown.
	Maybe []string `json:"maybe,omitempty"`
	// Branch is a writer's branch that holds some of the change, and by preference the caller's branch.
	// Safe is set if writers' branches hold the whole change.
	Branch string `json:"branch,omitempty"`
	Safe   bool   `json:"safe,omitempty"`
	// MovedFrom is the committed path that the file was seen to be renamed from. Unlike From, git may not know of it.
	MovedFrom string `json:"moved_from,omitempty"`

	uncommittedBy []string // those of Writers who have changes here that are on no branch
	settled       bool     // the lines that several writers changed are all on branches
}

// Evidence is one fact behind a Verdict.
type Evidence struct {
	Source Source    `json:"source"`
	Time   time.Time `json:"time"`
	Detail string    `json:"detail"`
}

// A Commit is the last commit that changed a path.
type Commit struct {
	ID        string    `json:"id"`
	Author    string    `json:"author"`
	Time      time.Time `json:"time"`
	Subject   string    `json:"subject"`
	Writer    string    `json:"writer,omitempty"`
	CoAuthors []string  `json:"co_authors,omitempty"`
}

// A Line is one uncommitted line. Number 0 stands for the whole file, as for its mode or binary content.
type Line struct {
	Number     int        `json:"line"` // on disk if added, in HEAD if deleted
	Change     State      `json:"change"`
	Text       string     `json:"text"`
	Owner      Owner      `json:"owner"`
	Writers    []string   `json:"writers"`
	Confidence Confidence `json:"confidence"`
	Branch     string     `json:"branch,omitempty"` // the writer's branch that it is committed to
	Maybe      []string   `json:"maybe,omitempty"`  // as in Verdict
}
