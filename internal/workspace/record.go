package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/writer"
)

// Record journals events whose contents are already stored. Those without a
// writer are the caller's, in its current turn. A failure is only a warning.
func (w *Workspace) Record(ctx context.Context, events ...journal.Event) {
	if len(events) == 0 {
		return
	}
	turn := w.Touch(nil).Turn
	for i := range events {
		event := &events[i]
		if len(event.Writers()) == 0 {
			event.Writer, event.Turn = w.Writer, turn
		}
	}
	w.recordAs(ctx, events)
}

func (w *Workspace) recordAs(ctx context.Context, events []journal.Event) {
	// A renamed file's history is copied before the old path's deletion joins it.
	inherited := map[string][]journal.Event{}
	for _, event := range events {
		if event.From != "" {
			inherited[event.Path] = w.Journal.History(event.From)
		}
	}
	events = slices.Clone(events)
	for i, event := range events {
		late := !event.Time.IsZero()
		if !late {
			events[i].Time = time.Now()
		}
		w.Unrecorded(w.addToHistory(ctx, events[i], inherited[event.Path], late))
	}
	w.publish(events)
}

// RecordAhead journals a change by the caller just before it is made, so that no kill
// can leave it on disk without a writer. Call the result once the change is made.
func (w *Workspace) RecordAhead(ctx context.Context, event journal.Event) (made func()) {
	event.Writer, event.Turn, event.Time = w.Writer, w.Touch(nil).Turn, time.Now()
	w.Unrecorded(w.addToHistory(ctx, event, nil, false))
	w.Unrecorded(w.Journal.AddTurnPaths(w.Writer, event.Turn, []string{event.Path}))
	event.Turn = 0
	return func() { w.publish([]journal.Event{event}) }
}

// publish brings the writers' readings and turns, and the timeline, up to date with events.
func (w *Workspace) publish(events []journal.Event) {
	var public []journal.Event
	var turnPaths []string
	for _, event := range events {
		if event.Kind == journal.Anchor {
			continue
		}
		public = append(public, event)
		if event.Turn > 0 && event.Kind != journal.Adopt && event.Kind != journal.Pull {
			turnPaths = append(turnPaths, event.Path)
		}
		// A writer knows what its own change made of a version that it had seen.
		if reading, ok := w.Journal.Reading(event.Writer, event.Path); event.HasContent() && event.Kind != journal.Pull &&
			!event.Likely && (ok && reading.Version.ID == event.Before.ID || !event.Before.Exists()) {
			w.Unrecorded(w.Journal.SetReading(event.Writer, journal.Reading{Path: event.Path, Version: event.After, Time: event.Time}))
		}
	}
	if i := slices.IndexFunc(public, func(e journal.Event) bool { return e.Turn > 0 }); i >= 0 && len(turnPaths) > 0 {
		w.Unrecorded(w.Journal.AddTurnPaths(public[i].Writer, public[i].Turn, turnPaths))
	}
	if len(public) > 0 {
		w.Unrecorded(w.Journal.Announce(public...))
	}
}

func (w *Workspace) addToHistory(ctx context.Context, event journal.Event, inherited []journal.Event, late bool) error {
	if event.From != "" {
		for i := range inherited {
			inherited[i].Path = event.Path
		}
		return w.Journal.RewriteHistory(event.Path, func([]journal.Event) []journal.Event { return append(inherited, event) })
	}
	if late {
		return w.Journal.RewriteHistory(event.Path, func(all []journal.Event) []journal.Event {
			at := slices.IndexFunc(all, func(e journal.Event) bool { return e.Time.After(event.Time) })
			if at < 0 {
				at = len(all)
			}
			return slices.Insert(all, at, event)
		})
	}
	size, err := w.Journal.Add(event.Path, event)
	if err != nil || size < journal.HistoryLimit {
		return err
	}
	return w.compact(ctx, event)
}

// RecordChange stores both contents of one change by the caller, and journals it.
func (w *Workspace) RecordChange(ctx context.Context, event journal.Event, before, after snapshot.File) {
	w.Unrecorded(errors.Join(w.Store.Put(before), w.Store.Put(after)))
	event.Before, event.After = before.Version, after.Version
	w.Record(ctx, event)
}

// NoteReading remembers that the caller has seen this version of path.
func (w *Workspace) NoteReading(path string, file snapshot.File) {
	w.Touch(nil)
	w.Unrecorded(w.Store.Put(file))
	w.Unrecorded(w.Journal.SetReading(w.Writer, journal.Reading{Path: path, Version: file.Version, Time: time.Now()}))
}

// Preserve durably keeps content that is about to be destroyed, and returns the version to restore.
func (w *Workspace) Preserve(path string, file snapshot.File, reason string) (snapshot.Version, error) {
	if !file.Exists() {
		return file.Version, nil
	}
	keep := func() (snapshot.Version, error) {
		if file.Oversized() {
			return w.Store.KeepLarge(w.Repo.Abs(path))
		}
		return file.Version, w.Store.Keep(file)
	}
	version, err := keep()
	if err == nil {
		err = w.Journal.AddCopy(journal.Copy{Time: time.Now(), Path: path, Version: version, Writer: w.Writer, Reason: reason, Discarded: true})
	}
	if err == nil && !w.Store.Renew(version) { // a prune took it before it was listed
		_, err = keep()
	}
	if err != nil {
		return version, fmt.Errorf("cannot save a copy of %q first: %w", w.Typed(path), err)
	}
	return version, nil
}

// PreserveOnDisk is Preserve for whatever is at each path now.
func (w *Workspace) PreserveOnDisk(paths []string, reason string) error {
	for _, path := range paths {
		file, err := snapshot.Read(w.Repo.Abs(path))
		if err == nil {
			_, err = w.Preserve(path, file, reason)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// FileAt returns a path's content in a commit, as it would be checked out.
func (w *Workspace) FileAt(ctx context.Context, commit, path string) (snapshot.File, error) {
	blobs, err := w.Repo.BlobsAt(ctx, commit, []string{path})
	if err != nil {
		return snapshot.File{}, err
	}
	return w.CheckedOut(ctx, path, blobs[path])
}

// CheckedOut returns a blob as it would be checked out at path.
func (w *Workspace) CheckedOut(ctx context.Context, path string, blob git.Blob) (snapshot.File, error) {
	if !blob.Exists() || blob.Mode == git.ModeSubmodule {
		return snapshot.File{}, nil
	}
	// A hit needs no git call, and means that these very bytes were once on disk.
	if file, err := w.Store.Get(snapshot.OfBlob(blob)); err == nil && !file.Oversized() {
		return file, nil
	}
	content, err := w.Repo.CheckedOut(ctx, path, blob)
	return snapshot.NewFile(content, blob.Mode), err
}

// ChangedBy says, for a sentence, who took a file from one version to another.
func (w *Workspace) ChangedBy(path string, from, to snapshot.Version) string {
	var names []string
	at := to.ID
	for _, event := range slices.Backward(w.Journal.Latest(path)) {
		if at == from.ID {
			break
		}
		if event.Kind == journal.Append {
			return writer.Label(event.Writer)
		}
		if event.HasContent() && event.Kind != journal.Adopt {
			if event.After.ID != at {
				break
			}
			names, at = append(names, event.Writers()...), event.Before.ID
		}
	}
	if len(names) == 0 {
		return writer.Label("")
	}
	slices.Sort(names)
	return writer.Labels(slices.Compact(names))
}

// RecordStaged notes that the caller put these blobs in the shared index.
func (w *Workspace) RecordStaged(changes []git.Change, how journal.How, command string) {
	if len(changes) == 0 {
		return
	}
	w.Unrecorded(w.Journal.ChangeStagings(func(stagings journal.Stagings) error {
		for _, change := range changes {
			stagings[change.Path] = journal.Staging{Blob: change.New, How: how, Writer: w.Writer, Command: command, Time: time.Now()}
		}
		return nil
	}))
	w.AnnounceStaged(git.ChangedPaths(changes), command)
}

// AnnounceStaged puts the first few of the paths that the caller staged on the timeline.
func (w *Workspace) AnnounceStaged(paths []string, command string) {
	var events []journal.Event
	for _, path := range paths[:min(len(paths), 50)] {
		events = append(events, journal.Event{Time: time.Now(), Kind: journal.Stage, Path: path, Writer: w.Writer, Note: command})
	}
	if len(events) > 0 {
		w.Touch(nil)
		w.Unrecorded(w.Journal.Announce(events...))
	}
}

// Merge combines two changes to a file, as a ledger if it is one.
func (w *Workspace) Merge(ctx context.Context, path string, base, theirs, ours []byte) ([]byte, bool, error) {
	if w.Config.Files.Ledgers.Match(path) {
		return lines.MergeLedger(ctx, base, theirs, ours)
	}
	return lines.Merge(ctx, base, theirs, ours)
}
