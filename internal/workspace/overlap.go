package workspace

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// rivals returns the calls of other writers that may be running beside call. For a killed one, its own writer's count too.
func (w *Workspace) rivals(call journal.Call, open []journal.Call) []journal.Call {
	return filter(open, func(other journal.Call) bool {
		return (other.Writer != call.Writer || call.Killed && !other.Killed) && w.mayBeRunning(other)
	})
}

func (w *Workspace) mayBeRunning(call journal.Call) bool {
	return time.Since(call.Started) < w.Config.Live.Idle.Duration || w.IsActive(call.Writer)
}

// explain credits a call with the parts of a change that the journal does not already account for.
func (w *Workspace) explain(call journal.Call, others []journal.Call, seen observed, ran bool) []journal.Event {
	path, before, now, meanwhile := seen.path, seen.before, seen.now, seen.eventsDuring(call)
	if slices.ContainsFunc(meanwhile, func(e journal.Event) bool { return e.Kind == journal.Append }) {
		return nil // appends keep no contents to compare with
	}
	var events []journal.Event
	explained := seen.explainedWithout(call)
	credit := func(from, to snapshot.Version, late time.Time, ran bool) {
		if from == to || from.Oversized() && !to.Oversized() || explained[to] {
			return
		}
		if explained != nil {
			explained[to] = true
		}
		if event, ok := w.credit(call, others, path, to, ran); ok {
			event.Before, event.Time = from, late
			events = append(events, event)
		}
	}
	if ran && len(meanwhile) == 0 {
		if expected, only := w.foreseenPart(call, path, now); only {
			credit(before, expected, time.Time{}, true)
			if call.Kind == journal.Edit { // an edit tool does nothing else, but a command may
				return events
			}
			before, ran = expected, false
		}
	}
	for _, event := range meanwhile {
		start := event.Before
		if event.Kind == journal.Anchor {
			if slices.ContainsFunc(seen.history, func(e journal.Event) bool {
				return e.HasContent() && (e.After == event.After || e.Before == event.After)
			}) {
				continue // it says nothing new, and may be out of order
			}
			start = event.After
		}
		// Once the call has been credited, a further gap is less surely its own.
		credit(before, start, event.Time.Add(-time.Nanosecond), ran && len(events) == 0)
		before = event.After
	}
	// The journal may have moved on since the file was read.
	if ran && slices.Contains(call.Named, path) || !slices.ContainsFunc(meanwhile, func(e journal.Event) bool { return e.HasContent() && e.Before == now }) {
		credit(before, now, time.Time{}, ran && len(events) == 0)
	}
	return events
}

// credit decides whose a change to path is, given the calls that could have made it.
func (w *Workspace) credit(call journal.Call, others []journal.Call, path string, after snapshot.Version, ran bool) (journal.Event, bool) {
	event := journal.Event{Kind: call.Kind, Path: path, Writer: call.Writer, Turn: call.Turn, Note: call.Note, After: after}
	expects := func(c journal.Call) bool { return after.Exists() && c.Expected[path] == after.ID }
	if expects(call) {
		return event, true
	}
	// An edit of which no line shows has not happened yet, or was declined.
	absent := func(c journal.Call) bool {
		shown, missing := w.compareWithEdit(c, path, after)
		return shown == 0 && missing > 0
	}
	names := func(c journal.Call) bool { return git.NewPathSet(c.Named).Covers(path) }
	// Whoever closes a killed run may look only after the next one has written.
	if call.Killed && slices.ContainsFunc(others, func(c journal.Call) bool { return !c.Killed && c.Started.After(call.Started) && names(c) }) {
		return event, false
	}
	others = w.startedBeforeChange(call, others, path)
	_, unfulfilled := w.compareWithEdit(call, path, after)
	if slices.ContainsFunc(others, expects) || !ran && unfulfilled > 0 || !names(call) && !call.Anywhere {
		return event, false
	}
	candidates := filter(others, func(c journal.Call) bool { return names(c) && !absent(c) })
	unbounded := filter(others, func(c journal.Call) bool { return c.Anywhere })
	switch {
	case names(call):
		_, movedHere := call.Moves[path]
		event.Likely = !ran || len(candidates) > 0 || len(unbounded) > 0 && after.Exists() && !movedHere && call.Kind != journal.Run // run is told what it writes
		candidates = append(candidates, call)
	case len(candidates) == 0:
		event.Likely, candidates = true, append(unbounded, call)
		event.Stray = !slices.ContainsFunc(candidates, func(c journal.Call) bool { return c.Kind != journal.Run || len(c.Named) == 0 })
	case !after.Exists() || slices.ContainsFunc(candidates, func(c journal.Call) bool { return c.Moves[path] != "" || c.Kind == journal.Run }):
		return event, false
	default: // said now, or the call that names the file would later take it for certain
		event.Likely, event.Kind, event.Note = true, candidates[0].Kind, candidates[0].Note
	}
	for _, candidate := range candidates {
		event.Among = append(event.Among, candidate.Writer)
	}
	slices.Sort(event.Among)
	event.Writer, event.Turn, event.Among = "", 0, slices.Compact(event.Among)
	if len(event.Among) == 1 {
		event.Writer, event.Turn, event.Among = candidates[0].Writer, candidates[0].Turn, nil
	}
	return event, true
}

// startedBeforeChange leaves out the calls that began after a file was last written.
func (w *Workspace) startedBeforeChange(call journal.Call, others []journal.Call, path string) []journal.Call {
	changed := time.Now()
	if info, err := os.Lstat(w.Repo.Abs(path)); err == nil && info.ModTime().After(call.Started) {
		changed = info.ModTime().Add(20 * time.Millisecond) // the kernel dates files by a coarse clock
	}
	return filter(others, func(c journal.Call) bool { return c.Started.Before(changed) })
}

// compareWithEdit counts the lines that an edit tool was to add or remove, by whether a version shows that.
// Both counts are zero if it cannot be told.
func (w *Workspace) compareWithEdit(call journal.Call, path string, version snapshot.Version) (shown, missing int) {
	if call.Kind != journal.Edit {
		return 0, 0
	}
	return w.compareWithExpected(call, path, version)
}

func (w *Workspace) compareWithExpected(call journal.Call, path string, version snapshot.Version) (shown, missing int) {
	if call.Expected[path] == "" {
		return 0, 0
	}
	counts := map[string][3]int{}
	for i, one := range []snapshot.Version{call.Before[path], {ID: call.Expected[path], Mode: version.Mode}, version} {
		file, err := w.Store.Get(one)
		if err != nil {
			return 0, 0
		}
		for line := range strings.Lines(string(file.Content)) {
			count := counts[line]
			count[i]++
			counts[line] = count
		}
	}
	for _, count := range counts {
		switch meant, made := count[1]-count[0], count[2]-count[0]; {
		case meant*made > 0:
			shown++
		case meant != 0:
			missing++
		}
	}
	return shown, missing
}

// foreseenPart returns what a call was to leave, if the file holds all of that and somebody else's change too.
// A difference only in spacing or order is the tool's own doing, or a formatter's.
func (w *Workspace) foreseenPart(call journal.Call, path string, now snapshot.Version) (snapshot.Version, bool) {
	if call.Expected[path] == now.ID {
		return now, false
	}
	if shown, missing := w.compareWithExpected(call, path, now); shown == 0 || missing > 0 {
		return now, false
	}
	words := func(version snapshot.Version) []string {
		file, _ := w.Store.Get(version) // both have just been read
		return slices.Sorted(strings.FieldsSeq(string(file.Content)))
	}
	expected := snapshot.Version{ID: call.Expected[path], Mode: now.Mode}
	return expected, !slices.Equal(words(expected), words(now))
}

// unsettled returns what calls still open seem to have done to a file, without recording it.
func (w *Workspace) unsettled(open []journal.Call, file *File, now snapshot.Version) []journal.Event {
	for _, call := range slices.Backward(open) {
		before, listed := call.Before[file.Path]
		if !listed {
			before = snapshot.OfBlob(file.Head)
		}
		if before == now || !listed && !call.Scanned || !w.mayBeRunning(call) {
			continue
		}
		events := w.explain(call, w.rivals(call, open), observed{file.Path, before, now, file.Events}, false)
		if last := len(events) - 1; last >= 0 && events[last].Time.IsZero() {
			events[last].Time = time.Now()
			return events[last:]
		}
	}
	return nil
}
