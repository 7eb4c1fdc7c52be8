package agents

import (
	"strings"

	"github.com/cotenant/cotenant/internal/system/spelling"
)

// A Moment is a point in an agent's life that cotenant cares about. Zero is any other.
type Moment int

// The moments.
const (
	Started Moment = iota + 1
	Prompted
	BeforeTool
	AfterTool
	ToolFailed
	Compacted
	TurnEnded
	Ended
	// Irrelevant is for a decoder to set, on an event whose name stands for another moment.
	Irrelevant
)

// An Event is one call of a hook, whichever agent made it.
type Event struct {
	Name     string // the agent's own
	Moment   Moment
	Session  string
	Subagent string        // with Started and TurnEnded, the subagent's own start and end
	Dir      spelling.Path // where the agent stands, if it tells
	// For a start event, Cleared is set if the conversation was emptied, and Shortened if it was emptied or compacted.
	Cleared, Shortened bool
	Prompt             string // what the person, or a subagent's parent, asked for
	Automatic          bool   // the prompt is the agent program's own, such as word that a background command has ended
	Tool               Tool
	Lineage            Lineage
}

// A Lineage ties a subagent to its parent, for an agent that gives each subagent a session of its own.
type Lineage struct {
	Spawns    string // the id of the call that starts a subagent
	SpawnedBy string // in a subagent's event, the id of the call that started it, if the agent tells
	Finished  string // at a subagent's end, its own session, if the agent tells
}

// A Tool is one call of a tool.
type Tool struct {
	Name   string
	Kind   ToolKind
	CallID string // the same before and after the call

	Command    string        // a shell command or a patch
	Dir        spelling.Path // where the command runs, relative to the agent's directory
	Background bool

	File         spelling.Path
	Content      *string // the file's whole next content
	Replacements []Replacement
	Cell         *CellEdit

	Arguments []Argument // only of a call whose Kind is Unknown

	Output string // of a command, once it has run
	Exit   Exit

	Failed     bool
	ReviewOnly bool // the call is to be judged, but will not run
	Remote     bool // the call works on another machine's files
}

// An Exit is what an agent tells of how a command ended.
type Exit int

// The ways for a command to end.
const (
	ExitUntold Exit = iota
	ExitZero
	ExitNonZero
)

// exitIn reads a command's status from the last place where its output has a label, as in "Exit Code: 2".
func exitIn(output, label string) Exit {
	if at := strings.LastIndex(output, label); at >= 0 && strings.IndexAny(output[at+len(label):], "123456789") == 0 {
		return ExitNonZero
	}
	return ExitZero
}

// A Replacement is one change that an edit tool makes. Old is nil if the input did not say.
type Replacement struct {
	Old *string
	New string
	All bool
}

// An Answer is what a hook has to say: a denial, or else a notice.
type Answer struct {
	Denied bool
	Text   string
}

// Foresee returns what an edit tool should make of content, where its input says.
func (t Tool) Foresee(content string) (string, bool) {
	if t.Content != nil {
		return *t.Content, true
	}
	if t.Cell != nil {
		return t.Cell.foresee(content)
	}
	for _, edit := range t.Replacements {
		if edit.Old == nil {
			return "", false
		}
		old, next, count := *edit.Old, edit.New, 1
		if !strings.Contains(content, old) { // tools match and keep CRLF without showing it
			old, next = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(next, "\n", "\r\n")
		}
		if edit.All {
			count = -1
		}
		createsExistingFile := old == "" && content != ""
		if !strings.Contains(content, old) || createsExistingFile {
			return "", false
		}
		content = strings.Replace(content, old, next, count)
	}
	return content, len(t.Replacements) > 0
}
