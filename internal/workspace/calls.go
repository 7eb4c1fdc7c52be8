package workspace

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// Begin notes how the files that a call may write stand before it runs.
// Only a call that may write anywhere, or names a directory, costs a git call.
func (w *Workspace) Begin(ctx context.Context, call journal.Call) (journal.Call, error) {
	if earlier, open := w.Journal.Call(w.Writer, call.ID); open {
		if _, err := w.Finish(ctx, earlier, false); err != nil {
			return call, err
		}
	}
	call.Writer, call.Turn, call.Started = w.Writer, w.Touch(nil).Turn, time.Now()
	call.Scanned = call.Anywhere || slices.ContainsFunc(call.Named, func(path string) bool { return disk.IsDir(w.Repo.Abs(path)) })
	reason := ""
	if call.Anywhere {
		reason = "before " + call.Note
	}
	var err error
	if call.Before, call.Head, err = w.survey(ctx, call, call.Named, reason); err != nil {
		return call, err
	}
	return call, w.Journal.SaveCall(call)
}

// survey stores the present versions of files, and of the dirty files in a scanned call's reach.
func (w *Workspace) survey(ctx context.Context, call journal.Call, files []string, reason string) (map[string]snapshot.Version, string, error) {
	versions, head := map[string]snapshot.Version{}, ""
	if call.Scanned {
		reach := call.Named
		if call.Anywhere {
			reach = nil
		}
		dirty, err := w.Scan(ctx, reach, reason)
		if err != nil {
			return nil, "", err
		}
		versions, head = dirty.Versions, dirty.Status.Head
	}
	for _, path := range files {
		if _, seen := versions[path]; seen {
			continue
		}
		if file, err := snapshot.Read(w.Repo.Abs(path)); err == nil {
			w.Unrecorded(w.Store.Put(file))
			versions[path] = file.Version
		}
	}
	return versions, head, nil
}

// Finish records what a call changed and closes it. Unless it is known to have run, the changes are at most likely.
func (w *Workspace) Finish(ctx context.Context, call journal.Call, ran bool) ([]journal.Event, error) {
	events, err := w.Settle(ctx, call, ran)
	if err != nil {
		return nil, err
	}
	return events, w.Journal.CloseCall(call)
}

// SettleOwn records what the caller's open calls have changed so far, for a command run from inside one.
func (w *Workspace) SettleOwn(ctx context.Context) error {
	own := filter(w.Journal.Calls(), func(call journal.Call) bool { return call.Writer == w.Writer })
	for i, call := range slices.Backward(own) {
		if _, err := w.Settle(ctx, call, call.Nested && i == len(own)-1); err != nil {
			return err
		}
	}
	return nil
}

// Settle records what a call has changed so far.
func (w *Workspace) Settle(ctx context.Context, call journal.Call, ran bool) ([]journal.Event, error) {
	// A named path that has become a directory needs git to list what is in it.
	if !call.Scanned && slices.ContainsFunc(call.Named, func(path string) bool { return disk.IsDir(w.Repo.Abs(path)) }) {
		call.Scanned = true
	}
	now, _, err := w.survey(ctx, call, slices.Collect(maps.Keys(call.Before)), "")
	if err != nil {
		return nil, err
	}
	wasClean := filter(slices.Collect(maps.Keys(now)), func(path string) bool { _, listed := call.Before[path]; return !listed })
	blobs, err := w.Repo.BlobsAt(ctx, call.Head, wasClean)
	if err != nil {
		return nil, err
	}
	others := w.rivals(call, w.Journal.Calls())
	var events []journal.Event
	for _, path := range slices.Sorted(maps.Keys(now)) {
		before, listed := call.Before[path]
		if !listed {
			file, err := w.CheckedOut(ctx, path, blobs[path])
			if err != nil {
				return nil, err
			}
			w.Unrecorded(w.Store.Put(file))
			before = file.Version
		}
		if before != now[path] {
			events = append(events, w.explain(call, others, path, before, now[path], ran)...)
		}
	}
	findRenames(call, events)
	w.recordAs(ctx, events)
	if ran && call.Replaces {
		for _, path := range call.Named {
			if !slices.ContainsFunc(events, func(e journal.Event) bool { return e.Path == path && e.Likely }) {
				w.Unrecorded(w.Journal.SetReading(call.Writer, journal.Reading{Path: path, Version: now[path], Time: time.Now()}))
			}
		}
	}
	return events, nil
}

// rivals returns the calls of other writers that may be running beside call.
func (w *Workspace) rivals(call journal.Call, open []journal.Call) []journal.Call {
	return filter(open, func(other journal.Call) bool {
		return other.Writer != call.Writer && (time.Since(other.Started) < w.Config.Live.Idle.Duration || w.IsActive(other.Writer))
	})
}

// explain credits a call with the parts of a change that the journal does not already account for.
func (w *Workspace) explain(call journal.Call, others []journal.Call, path string, before, now snapshot.Version, ran bool) []journal.Event {
	meanwhile := filter(w.Journal.Latest(path), func(e journal.Event) bool { return !e.Time.Before(call.Started) })
	if slices.ContainsFunc(meanwhile, func(e journal.Event) bool { return e.Kind == journal.Append }) {
		return nil // appends keep no contents to compare with
	}
	var events []journal.Event
	credit := func(from, to snapshot.Version, late time.Time, ran bool) {
		if event, ok := w.credit(call, others, path, to, ran); ok && from != to && !(from.Oversized() && !to.Oversized()) {
			event.Before, event.Time = from, late
			events = append(events, event)
		}
	}
	for _, event := range meanwhile {
		start := event.Before
		if event.Kind == journal.Anchor {
			start = event.After
		}
		// Once the call has been credited, a further gap is less surely its own.
		credit(before, start, event.Time.Add(-time.Nanosecond), ran && len(events) == 0)
		before = event.After
	}
	credit(before, now, time.Time{}, ran && len(events) == 0)
	return events
}

// credit decides whose a change to path is, given the calls that could have made it.
func (w *Workspace) credit(call journal.Call, others []journal.Call, path string, after snapshot.Version, ran bool) (journal.Event, bool) {
	event := journal.Event{Kind: call.Kind, Path: path, Writer: call.Writer, Turn: call.Turn, Note: call.Note, After: after}
	names := func(c journal.Call) bool { return git.NewPathSet(c.Named).Covers(path) }
	expects := func(c journal.Call) bool { return after.Exists() && c.Expected[path] == after.ID }
	if expects(call) {
		return event, true
	}
	changed := time.Now()
	if info, err := os.Lstat(w.Repo.Abs(path)); err == nil && time.Since(info.ModTime()) < time.Since(call.Started) {
		changed = info.ModTime().Add(20 * time.Millisecond) // the kernel dates files by a coarse clock
	}
	others = filter(others, func(c journal.Call) bool { return c.Started.Before(changed) })
	candidates := filter(others, names)
	switch {
	case slices.ContainsFunc(others, expects), !ran && call.Expected[path] != "":
		return event, false
	case !names(call) && (len(candidates) > 0 || !call.Anywhere):
		return event, false
	case !names(call):
		candidates = filter(others, func(c journal.Call) bool { return c.Anywhere })
	}
	event.Likely = !ran || !names(call) || len(candidates) > 0
	if len(candidates) > 0 {
		event.Writer, event.Among = "", []string{call.Writer}
		for _, other := range candidates {
			event.Among = append(event.Among, other.Writer)
		}
		slices.Sort(event.Among)
		event.Among, event.Turn = slices.Compact(event.Among), 0
	}
	return event, true
}

// findRenames pairs each new file with a deleted one that the call moved there, or that had its content.
func findRenames(call journal.Call, events []journal.Event) {
	const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
	byPath, byContent := map[string]journal.Event{}, map[string]journal.Event{}
	for _, event := range events {
		if event.Before.Exists() && !event.After.Exists() {
			byPath[event.Path], byContent[event.Before.ID] = event, event
		}
	}
	delete(byContent, emptyBlob)
	for i, event := range events {
		source, found := byPath[call.Moves[event.Path]]
		if !found {
			source, found = byContent[event.After.ID]
		}
		if found && !event.Before.Exists() && event.After.Exists() {
			events[i].From, events[i].Before = source.Path, source.Before
			delete(byContent, source.Before.ID)
		}
	}
}

// unsettled returns what calls still open seem to have done to a file, without recording it.
func (w *Workspace) unsettled(open []journal.Call, path string, head, now snapshot.Version) []journal.Event {
	for _, call := range slices.Backward(open) {
		before, listed := call.Before[path]
		if !listed {
			before = head
		}
		if before == now || !listed && !call.Scanned || len(w.rivals(journal.Call{}, []journal.Call{call})) == 0 {
			continue
		}
		events := w.explain(call, w.rivals(call, open), path, before, now, false)
		if last := len(events) - 1; last >= 0 && events[last].Time.IsZero() {
			events[last].Time = time.Now()
			return events[last:]
		}
	}
	return nil
}
