package vanished

import (
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A departure is a content that a file had and no longer has. It is a loss only once its lines prove to be nowhere.

// lastSeen returns the last content recorded of a file that is now committed or missing, if the file no longer has it.
func lastSeen(w *workspace.Workspace, path string) (last journal.Departure, differs bool) {
	for _, event := range w.Journal.Latest(path) {
		if event.HasContent() {
			last = departureOf(event)
		}
	}
	for _, saved := range w.Journal.Copies(path) {
		if saved.Position() <= last.Seq || saved.Reason == journal.Rejected {
			continue
		}
		last = journal.Departure{Version: saved.Version, Seq: saved.Position(), Seen: saved.Time}
		if saved.Discarded { // somebody asked for it to go
			last.Version = snapshot.Version{}
		}
	}
	if !last.Version.Exists() {
		return last, false
	}
	now, err := snapshot.Read(w.Repo.Abs(path))
	return last, err == nil && now.ID != last.Version.ID
}

// departureOf is the content that an event left.
func departureOf(event journal.Event) journal.Departure {
	return journal.Departure{Version: event.After, Seq: event.Position(), Seen: event.Time}
}

// beforeReset returns what a file held before it went back, unseen, to what is committed, and was then changed again.
func beforeReset(file *attribution.File) (last journal.Departure, found bool) {
	var previous journal.Event
	for _, event := range file.Events {
		if !event.HasContent() {
			continue
		}
		if event.Before.ID == file.Head.ID && previous.After.Exists() && previous.After.ID != event.Before.ID {
			last, found = departureOf(previous), true
		}
		previous = event
	}
	return last, found
}

// beforeStaleSave returns what a file held before an unrecorded change took back all of one writer's work in it,
// as when an editor saves a buffer that it loaded earlier. Lines that were rewritten by hand have not vanished.
func beforeStaleSave(w *workspace.Workspace, file *attribution.File) (journal.Departure, bool) {
	var previous, beforeGap journal.Event
	var edits, editsBeforeGap []journal.Event // that are not known to be committed
	reach := func(next snapshot.Version) {
		if previous.After.Exists() && previous.After.ID != next.ID {
			beforeGap, editsBeforeGap = previous, edits
		}
	}
	for _, event := range file.Events {
		if event.Kind == journal.Append { // it leaves a content that is not recorded
			previous = journal.Event{}
		}
		if !event.HasContent() {
			continue
		}
		reach(event.Before)
		previous = event
		ownChoice := event.Kind.DirectEdit() || event.Kind == journal.Set
		switch {
		case event.After.ID == file.Head.ID:
			edits = nil
		case ownChoice && event.Writer != "" && !event.Unsure:
			edits = append(edits, event)
		}
	}
	reach(file.Current().Version)
	passed := file.Credit().Writers // those who still have lines there, and then those already looked at
	for _, edit := range slices.Backward(editsBeforeGap) {
		if owner := w.Heir(edit.Writer); !slices.Contains(passed, owner) {
			if isTakenBack(w, edit, file.Current()) {
				return departureOf(beforeGap), true
			}
			passed = append(passed, owner)
		}
	}
	return journal.Departure{}, false
}

// isTakenBack reports whether every place that an edit changed is again as it was before the edit.
func isTakenBack(w *workspace.Workspace, edit journal.Event, now snapshot.File) bool {
	before, beforeErr := w.Store.Get(edit.Before)
	after, afterErr := w.Store.Get(edit.After)
	if beforeErr != nil || afterErr != nil || !now.Exists() || now.Oversized() {
		return false
	}
	old := lines.Split(before.Content)
	since := lines.Diff(old, lines.Split(now.Content))
	return !slices.ContainsFunc(lines.Diff(old, lines.Split(after.Content)), func(edited lines.Hunk) bool {
		return slices.ContainsFunc(since, func(other lines.Hunk) bool {
			overlaps := edited.OldStart < other.OldEnd && other.OldStart < edited.OldEnd
			return overlaps || edited.OldStart == other.OldStart
		})
	})
}

// dealtWith reports whether somebody has since restored a file, or given its changes up on purpose.
func dealtWith(w *workspace.Workspace, path string, departure journal.Departure) bool {
	onPurpose := []journal.Kind{journal.Restore, journal.Discard, journal.Rewind, journal.Resolve}
	later := journal.Following(w.Journal.Latest(path), departure.Seq)
	return slices.ContainsFunc(later, func(event journal.Event) bool {
		return event.Restored || slices.Contains(onPurpose, event.Kind)
	})
}

// wasRenamed reports whether a missing file's content is that of a new file.
func wasRenamed(w *workspace.Workspace, path string, version snapshot.Version, uncommitted []*attribution.File) bool {
	if disk.Exists(w.Repo.Abs(path)) {
		return false
	}
	old, err := w.Store.Get(version)
	if err != nil {
		return false
	}
	const mostCompared = 500
	return slices.ContainsFunc(uncommitted[:min(len(uncommitted), mostCompared)], func(file *attribution.File) bool {
		isNew := !file.Head.Exists() || file.RenamedFrom != ""
		if !isNew || w.Stamp(file.Path).Size != int64(len(old.Content)) {
			return false
		}
		now, _ := snapshot.Read(w.Repo.Abs(file.Path)) // what cannot be read holds nothing
		return now.ID == version.ID
	})
}
