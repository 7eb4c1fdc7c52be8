package attribution

import (
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Change is a new content of a file, found by comparing.
// Agents' tools take no lock, so any open call may have made it.
type Change struct {
	Path          string
	Before, After snapshot.Version
	Written       time.Time // the file's mtime, or zero if it is gone
	Noticed       time.Time
	// Harmless reports whether nothing is lost if the change is wrongly credited, as with formatting. It may be nil.
	Harmless func() bool
}

// mayBeSave reports whether a change that a call cannot vouch for needs protecting from that call's writer.
func (c Change) mayBeSave(call Candidate) bool {
	return call.Writer != writer.Person && (c.Harmless == nil || !c.Harmless())
}

// mayBeSaveIn is mayBeSave for a call that names the file. It vouches for what it said it would write, at that time.
func (c Change) mayBeSaveIn(call Candidate) bool {
	isTimely := !c.Written.After(call.Started) || call.Fits(c.Path, c.Written, c.Noticed)
	return (call.Exceeded || !isTimely) && c.mayBeSave(call)
}

// A Candidate is an open call that may have made a Change.
type Candidate struct {
	journal.Call
	// Of the lines that an edit tool was to add or remove, Shown counts those for which the change does that,
	// and Missing the others. Both are zero for any other call.
	Shown, Missing int
	// Exceeded is set if the call said what it would write, and the change holds something else.
	Exceeded bool
}

func (c Candidate) expects(change Change) bool {
	return change.After.Exists() && c.Expected[change.Path] == change.After.ID
}

// notYetMade reports whether no line of the call's edit shows: it is still to run, or it was declined.
func (c Candidate) notYetMade() bool { return c.Shown == 0 && c.Missing > 0 }

// Decide says whose a change is, as seen from one call. ran says that the call is known to have run, and others
// are the calls that may be running beside it. It reports false for a change that this call must leave alone.
func Decide(change Change, own Candidate, ran bool, others []Candidate) (journal.Event, bool) {
	event := journal.Event{Kind: own.Kind, Path: change.Path, Note: own.Note, After: change.After}
	if own.Kind == journal.Shell || own.Kind == journal.Run {
		event.Began, event.Unjudged = own.Started, own.Unjudged
	}
	if own.expects(change) {
		event.Spans = own.Spans[change.Path]
		return creditTo(event, own), true
	}
	// A killed run is closed by whoever comes next, perhaps after a later run has written the same file.
	if own.Killed && slices.ContainsFunc(others, func(c Candidate) bool {
		return !c.Killed && c.Position() > own.Position() && c.Names(change.Path)
	}) {
		return event, false
	}
	others = startedBefore(change, own, others)
	anotherExpects := slices.ContainsFunc(others, func(c Candidate) bool { return c.expects(change) })
	mayNotHaveRun := !ran && own.Missing > 0
	outOfReach := !own.Names(change.Path) && !own.Anywhere
	if anotherExpects || mayNotHaveRun || outOfReach {
		return event, false
	}
	naming := lists.Filter(others, func(c Candidate) bool { return c.Names(change.Path) && !c.notYetMade() })
	unbounded := lists.Filter(others, func(c Candidate) bool { return c.Anywhere })
	switch {
	case own.Names(change.Path):
		mayBeAScripts := len(unbounded) > 0 && !outranksUnbounded(own, change)
		event.MayBeSave = change.mayBeSaveIn(own)
		event.Likely = !ran || len(naming) > 0 || mayBeAScripts || event.MayBeSave
		event.Unsure = event.Likely && own.MayBeIdle(ran)
		if slices.Contains(own.Helped, change.Path) { // a sandbox kept the helper from saying so itself
			event.Kind = journal.Update
		}
		return creditTo(event, append(naming, own)...), true
	case len(naming) == 0:
		suspects := append(unbounded, own)
		event.Likely, event.Unsure, event.MayBeSave = true, own.MayBeIdle(ran), change.mayBeSave(own)
		meantToWriteAnywhere := func(c Candidate) bool { return c.Kind != journal.Run || len(c.Named) == 0 }
		event.Checksum = own.Checksum
		event.Stray = !slices.ContainsFunc(suspects, meantToWriteAnywhere)
		if own.ByHook {
			// A change that is more than formatting may be a save or an accident, so it is not the committer's.
			// Nor is formatting the person's: their saves are unknown lines, and --mine would take the formatting alone.
			event.ByHook, event.Unsure = true, !change.Harmless() || own.Writer == writer.Person
		}
		return creditTo(event, suspects...), true
	case slices.ContainsFunc(naming, func(c Candidate) bool { return outranksUnbounded(c, change) }):
		return event, false // that call will record it
	}
	// Another open call names this file. Record the change as only likely now, or that call
	// would claim it as certain when it ends.
	event.Likely, event.Kind, event.Note = true, naming[0].Kind, naming[0].Note
	event.MayBeSave = change.mayBeSaveIn(naming[0])
	const longForACall = time.Minute // a call that is open for longer may have been declined
	event.Unsure = naming[0].MayBeIdle(change.Written.Sub(naming[0].Started) < longForACall)
	return creditTo(event, naming...), true
}

// outranksUnbounded reports whether a call that names the file made the change for certain,
// even beside calls that may write anywhere. That holds for a deletion, a move,
// a package manager's own files, and a cotenant run, which is told what it writes.
func outranksUnbounded(call Candidate, change Change) bool {
	deletesOrMoves := !change.After.Exists() || call.Moves[change.Path] != ""
	return deletesOrMoves || call.RewritesAs(change.Path) || call.Kind == journal.Run
}

// startedBefore leaves out the calls that began after the file was last written.
func startedBefore(change Change, own Candidate, others []Candidate) []Candidate {
	if !change.Written.After(own.Started) { // the mtime was kept or set, so it tells nothing
		return others
	}
	const clockTick = 20 * time.Millisecond // the kernel dates files by a coarse clock
	return lists.Filter(others, func(c Candidate) bool { return c.Started.Before(change.Written.Add(clockTick)) })
}

// creditTo gives an event to the calls' writer, or lists their writers if there are several.
func creditTo(event journal.Event, calls ...Candidate) journal.Event {
	var writers []string
	for _, call := range calls {
		writers = append(writers, call.Writer)
	}
	if writers = lists.Distinct(writers); len(writers) > 1 {
		event.Among = writers
	} else {
		event.Writer, event.Turn = calls[0].Writer, calls[0].Turn
	}
	return event
}
