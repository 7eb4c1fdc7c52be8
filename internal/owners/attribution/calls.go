package attribution

import (
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Finding is an event that a file's history lacks.
type Finding struct {
	journal.Event
	Follows journal.Position // it belongs just after this position
	// Known is the position of the last change before it that its finder knew of, or else of the finder's start.
	// Only events that change no content, such as commits' anchors, lay between there and Follows.
	Known journal.Position
}

// An Explainer finds the events that one call has left to be recorded.
type Explainer struct {
	w      *workspace.Workspace
	call   journal.Call
	ran    bool
	rivals []journal.Call
	// compared counts the changes that were read to tell whether they only format.
	compared *int
}

// NewExplainer prepares to explain one call's changes. ran is set if the call is known to have run.
// open must be listed after the files were observed, or a call that began and wrote in between would be missed.
func NewExplainer(w *workspace.Workspace, call journal.Call, ran bool, open []journal.Call) Explainer {
	return Explainer{w, call, ran, rivals(w, call, open), new(int)}
}

// Explain returns events for the changes to a file that its history does not account for.
// before is the file as the call first saw it.
func (e Explainer) Explain(path string, before snapshot.Version, now journal.Observation) []Finding {
	w, call, ran := e.w, e.call, e.ran
	gaps := Gaps(before, call, now)
	alone := len(journal.Following(now.History, call.Position())) == 0
	isOneChange := alone && len(gaps) == 1
	if ran && isOneChange {
		gaps = splitAtExpected(w, call, path, gaps[0])
	}
	var findings []Finding
	for _, gap := range gaps {
		if gap.Before.Oversized() && gap.Before.Describes(w.Repo.Abs(path)) {
			continue // the file was too large to read when the call began, and has not changed
		}
		change := Change{Path: path, Before: gap.Before, After: gap.After, Noticed: w.Now}
		change.Harmless = func() bool {
			return !call.ByHook && w.Config.Files.Generated.Match(path) || e.onlyFormats(path, gap, now.File)
		}
		if len(e.rivals) > 0 || call.Timing != nil {
			change.Written = w.Stamp(path).Changed
		}
		var others []Candidate
		for _, rival := range e.rivals {
			others = append(others, candidate(w, rival, change))
		}
		// Once the call has been credited, a further gap is less surely its own.
		isRunning := ran && (isOneChange || len(findings) == 0)
		if event, ours := Decide(change, candidate(w, call, change), isRunning, others); ours {
			event.Before = gap.Before
			if gap.Before == before && gap.Follows == call.Position() {
				event.BeforeRead = call.Read
			}
			findings = append(findings, Finding{event, gap.Follows, lastChange(now.History, call.Position(), gap.Follows)})
		}
	}
	return findings
}

// lastChange returns the position of the last change between two positions, or the first of the two if there is none.
func lastChange(history []journal.Event, since, until journal.Position) journal.Position {
	for _, event := range slices.Backward(journal.Following(history, since)) {
		if event.HasContent() && event.Position() <= until {
			return event.Position()
		}
	}
	return since
}

// onlyFormats reports whether a gap changes nothing but what formatters do. onDisk need not be stored.
func (e Explainer) onlyFormats(path string, gap Gap, onDisk snapshot.File) bool {
	const mostCompared = 1000 // a hook must finish in time
	if !gap.Before.Exists() || !gap.After.Exists() || *e.compared == mostCompared {
		return false
	}
	*e.compared++
	before, err := e.w.Store.Get(gap.Before)
	after := onDisk
	if isAtHand := after.Version == gap.After && after.Content != nil; err == nil && !isAtHand {
		after, err = e.w.Store.Get(gap.After)
	}
	return err == nil && weave.OnlyFormats(path, before, after)
}

// rivals returns the calls of other writers that may be running beside call.
// If call was killed, its own writer's other calls count too.
func rivals(w *workspace.Workspace, call journal.Call, open []journal.Call) []journal.Call {
	return lists.Filter(open, func(other journal.Call) bool {
		outlivedIt := call.Killed && !other.Killed
		competes := other.Writer != call.Writer || outlivedIt
		return competes && MayBeRunning(w, other)
	})
}

// MayBeRunning reports whether an open call may still write, or was left open by a writer that has gone.
func MayBeRunning(w *workspace.Workspace, call journal.Call) bool {
	if call.Anywhere && call.Kind != journal.Run && !w.IsActive(call.Writer) { // it ended with its agent
		return false
	}
	return call.Started.After(w.ActiveSince()) || w.IsActive(call.Writer)
}

// unsettled returns what a call that is still open seems to have done to a file, without recording it.
func unsettled(w *workspace.Workspace, open []journal.Call, entry git.Entry, now journal.Observation) []journal.Event {
	for _, call := range slices.Backward(open) {
		before, listed := call.Before[entry.Path]
		if !listed {
			before = snapshot.OfBlob(entry.Head)
		}
		inReach := listed || call.Scanned
		if before == now.File.Version || !inReach || !MayBeRunning(w, call) {
			continue
		}
		findings := NewExplainer(w, call, false, open).Explain(entry.Path, before, now)
		if last := len(findings) - 1; last >= 0 && findings[last].Follows >= journal.LastPosition(now.History) {
			event := findings[last].Event
			event.Time, event.Seq = time.Now(), journal.PositionAfter(now.History)
			return []journal.Event{event}
		}
	}
	return nil
}
