package workspace

import (
	"cmp"
	"context"
	"errors"
	"maps"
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
	w.Unrecorded(w.finishKilled(ctx))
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
	if call.Nested && !call.Scanned { // it may commit
		call.Head, _ = w.Repo.Head(ctx)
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

// finishKilled closes the runs that were killed, which would otherwise stay suspects for the files that they named.
func (w *Workspace) finishKilled(ctx context.Context) error {
	for _, call := range w.Journal.Calls() {
		if call.Killed {
			if _, err := w.Finish(ctx, call, false); err != nil {
				return errors.Join(err, w.Journal.CloseCall(call))
			}
		}
	}
	return nil
}

// SettleOwn records what the caller's open calls have changed so far, for a command run from inside one.
func (w *Workspace) SettleOwn(ctx context.Context) error {
	w.Unrecorded(w.finishKilled(ctx))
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
	w.recordRepositories(call)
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
			seen := observed{path: path, before: before, now: now[path], history: w.Journal.Reaching(path, call.Started)}
			events = append(events, w.explain(call, others, seen, ran)...)
		}
	}
	findRenames(call, events)
	w.markResets(ctx, call, events)
	// Events are filed under a turn by the batch, and an overlap may yield some that are another writer's.
	for _, name := range creditedWriters(events) {
		w.recordAs(ctx, filter(events, func(e journal.Event) bool { return e.Writer == name }))
	}
	if ran && call.Replaces {
		for _, path := range call.Named {
			if !slices.ContainsFunc(events, func(e journal.Event) bool { return e.Path == path && (e.Likely || e.After != now[path]) }) {
				w.Unrecorded(w.Journal.SetReading(call.Writer, journal.Reading{Path: path, Version: now[path], Time: time.Now()}))
			}
		}
	}
	return events, nil
}

// markResets marks the changes by which a command took a file back to what was committed when it began.
func (w *Workspace) markResets(ctx context.Context, call journal.Call, events []journal.Event) {
	var returning []string
	for _, event := range events {
		if _, mayHaveBeenDirty := call.Before[event.Path]; mayHaveBeenDirty && call.Kind != journal.Edit {
			returning = append(returning, event.Path)
		}
	}
	blobs, err := w.Repo.BlobsAt(ctx, cmp.Or(call.Head, "HEAD"), returning)
	asked := git.NewPathSet(returning)
	for i, event := range events {
		events[i].Reset = err == nil && asked[event.Path] && blobs[event.Path].ID == event.After.ID
	}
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

func creditedWriters(events []journal.Event) []string {
	names := map[string]bool{}
	for _, event := range events {
		names[event.Writer] = true
	}
	return slices.Sorted(maps.Keys(names))
}
