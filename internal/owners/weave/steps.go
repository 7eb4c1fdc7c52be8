// Package weave works out who wrote each uncommitted line of a file, by
// replaying the journal's before and after contents. It is the one source for
// who --lines, commit --mine, discard and rewind.
package weave

import (
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Step is one change in an unbroken chain of contents. Where the journal has
// a gap, a Step with no writer bridges it.
type Step struct {
	journal.Event
	appends []*Step // the appends that a gap may hold
	index   int     // its place in the weave
	// original is the position that it had before it was adopted, if it was. Its event then has the adoption's.
	original *journal.Position
}

// madeAt returns the position at which the change was made, or 0 for a gap. It says what a commit can have seen.
func (s *Step) madeAt() journal.Position {
	if s.original != nil {
		return *s.original
	}
	return s.Position()
}

// adopted is the note on a step that has changed hands.
const adopted = "adopted"

// Unknown reports whether nobody was seen making the change.
func (s *Step) Unknown() bool { return len(s.Writers()) == 0 }

// Witnessed reports whether the change was journalled as it was made, so that its times are known.
func (s *Step) Witnessed() bool { return !s.Unknown() && s.Note != adopted }

// By reports whether the change counts as a writer's own, for it to commit or take back.
func (s *Step) By(writer string) bool { return s.Writer == writer && !s.Unsure }

// IsDisputedBy reports whether the change may be a writer's, although it does not count as that writer's own.
func (s *Step) IsDisputedBy(writer string) bool {
	return !s.By(writer) && slices.Contains(s.Writers(), writer)
}

// owner is the writer whose own the change counts as, or "".
func (s *Step) owner() string {
	if s.Unsure {
		return ""
	}
	return s.Writer
}

// mayBePersons reports whether the person made the change, or may have.
func (s *Step) mayBePersons() bool { return s.owner() == "" || s.Likely || s.Writer == writer.Person }

func (s *Step) undoes() bool {
	return s.Kind == journal.Rewind || s.Kind == journal.Discard || s.Kind == journal.Resolve
}

// A Chain is a file's history as it bears on the present content.
type Chain struct {
	steps   []*Step // the first brings in the oldest known content
	anchors []journal.Event
	head    snapshot.Version
	from    string // the path whose content in HEAD that is, if the file has been renamed since
	// lastAppend is the position of the latest change, if that is an append.
	lastAppend journal.Position
	// sinceHead counts the last steps that are known to be later than HEAD's content, if no step had that.
	sinceHead int
}

// NewChain links events into steps that end at current. head is the file's content in HEAD.
func NewChain(events []journal.Event, head, current snapshot.Version) *Chain {
	chain := &Chain{head: head}
	reached := map[snapshot.Version][]*Step{}
	var appends []*Step
	push := func(step *Step) {
		chain.steps = append(slices.Clip(chain.steps), step) // clipped, as reached shares the earlier steps
		reached[step.After] = chain.steps
	}
	bridgeTo := func(version snapshot.Version) {
		if len(chain.steps) == 0 {
			first := version
			onlyAppendedTo := len(appends) > 0 && version == current
			if len(events) == 0 || onlyAppendedTo {
				first = head
			} else if len(appends) > 0 { // HEAD may be later than this version
				first = snapshot.Version{}
			}
			push(&Step{Event: journal.Event{After: first}})
		}
		last := chain.steps[len(chain.steps)-1].After
		if last != version && !chain.dropUndone(version) && !chain.undoTo(version) {
			push(&Step{Event: journal.Event{Before: last, After: version}, appends: appends})
		}
		appends = nil
	}
	madeHead := lastAnchor(events, head)
	events = journal.WithSightings(events)
	for i, event := range events {
		if event.HasContent() {
			chain.lastAppend = 0
		}
		switch event.Kind {
		case journal.Append:
			appends, chain.lastAppend = append(appends, &Step{Event: event}), event.Position()
			if event.Position() == madeHead.ReadAfter && madeHead.ReadAfter != 0 {
				bridgeTo(madeHead.After)
			}
		case journal.Sighting:
			// Compaction may since have dropped the content that a commit was made from.
			next := journal.NextContent(events[i:], current)
			isNews := !chain.held(event.After) && !chain.held(next) && !journal.RecordsLate(events[i:], event.After)
			if event.ReadAfter == 0 && isNews {
				bridgeTo(event.After)
			}
		case journal.Anchor:
			chain.anchors = append(chain.anchors, event)
		case journal.Adopt:
			if bridgeTo(event.After); event.Settlement != nil {
				chain.adoptSome(event)
			} else {
				chain.adopt(event)
			}
		case journal.Resolve:
			bridgeTo(event.Before)
			chain.settle(event)
			reached[event.After] = chain.steps
		default:
			bridgeTo(event.Before)
			if earlier, ok := reached[event.After]; ok && event.Kind == journal.Restore {
				chain.steps = earlier // restored work is still its author's
			} else if chain.putsBack(event) {
				chain.steps = chain.steps[:len(chain.steps)-1]
			} else {
				push(&Step{Event: event})
			}
		}
	}
	bridgeTo(current)
	return chain
}

// lastAnchor returns the event of the partial commit that made a content, if there is one.
func lastAnchor(events []journal.Event, committed snapshot.Version) journal.Event {
	for _, event := range slices.Backward(events) {
		if event.Kind == journal.Anchor && event.Before.ID == committed.ID {
			return event
		}
	}
	return journal.Event{}
}

func (c *Chain) held(version snapshot.Version) bool {
	return slices.ContainsFunc(c.steps, func(s *Step) bool { return s.After == version })
}

// putsBack reports whether a command returns the uncommitted work that its writer's last one set aside, as git stash
// pop does.
func (c *Chain) putsBack(event journal.Event) bool {
	aside := c.steps[len(c.steps)-1]
	isCommand := event.Kind == journal.Shell || event.Kind == journal.Run
	return aside.Reset && aside.Before == event.After && isCommand &&
		event.Writer != "" && aside.Writer == event.Writer && aside.Turn == event.Turn && event.From == ""
}

// dropUndone forgets a last write by cotenant if the file is next seen as it was before it.
// Somebody took the write back, or it is from format 1 and was killed before its rename.
func (c *Chain) dropUndone(version snapshot.Version) bool {
	last := len(c.steps) - 1
	if last == 0 || !c.steps[last].Kind.WriteAhead() ||
		c.steps[last-1].After != version || c.steps[last].After.ID == c.head.ID {
		return false
	}
	c.steps = c.steps[:last]
	return true
}

// undoTo handles an unseen return to an earlier uncommitted content, as by an editor's undo.
func (c *Chain) undoTo(version snapshot.Version) bool {
	isHead := func(s *Step) bool { return s.After.ID == c.head.ID && !s.Erases }
	if version.ID == c.head.ID || !slices.ContainsFunc(c.steps, isHead) {
		return false
	}
	for i := len(c.steps) - 1; !isHead(c.steps[i]); i-- {
		if c.steps[i].After == version {
			c.steps = c.steps[:i+1]
			return true
		}
	}
	return false
}

// Inherited gives each writer's steps to its heir, as a finished subagent's go to its parent.
func (c *Chain) Inherited(heirOf func(writer string) string) *Chain {
	heirs := map[string]string{}
	heir := func(writer string) string {
		if _, known := heirs[writer]; !known {
			heirs[writer] = heirOf(writer)
		}
		return heirs[writer]
	}
	for _, step := range c.steps {
		step.inherit(heir)
		for _, appended := range step.appends {
			appended.inherit(heir)
		}
	}
	return c
}

func (s *Step) inherit(heir func(string) string) {
	if name := heir(s.Writer); name != s.Writer {
		s.Writer, s.Subagent = name, s.Writer
	}
	if !slices.ContainsFunc(s.Among, func(name string) bool { return heir(name) != name }) {
		return
	}
	var among []string
	for _, name := range s.Among {
		among = append(among, heir(name))
	}
	if s.Among = lists.Distinct(among); len(s.Among) == 1 && s.Writer == "" {
		s.Writer, s.Among = s.Among[0], nil
	}
}

// EarlierPaths lists the paths that the present file has had, the latest first.
func (c *Chain) EarlierPaths() []string {
	var paths []string
	for _, step := range slices.Backward(c.steps) {
		if !step.After.Exists() {
			break
		}
		if step.From != "" {
			paths = append(paths, step.From)
		}
	}
	return paths
}

// RenamedFrom says that the chain's HEAD content is that of one of the earlier paths.
func (c *Chain) RenamedFrom(path string) *Chain {
	c.from = path
	return c
}

// renames returns the uncommitted steps that moved the file, in order.
func (c *Chain) renames() []*Step {
	var renames []*Step
	for _, step := range c.steps {
		if c.from != "" && step.From == c.from {
			renames = []*Step{step}
		} else if step.From != "" && renames != nil {
			renames = append(renames, step)
		}
	}
	return renames
}
