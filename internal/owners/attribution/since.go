package attribution

import (
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// An Interval is what has happened to a file since somebody saw it.
type Interval struct {
	Writers []string // who changed the file; "" is the unknown writer
	Pulled  bool     // a pull brought in changes, which are not the work of whoever ran it
	// Complete is set if the history leads back to the version that was seen.
	// If not, anybody may have changed the file.
	Complete bool
}

// Since follows a file's history back from its present content to a version that somebody saw.
func Since(w *workspace.Workspace, path string, seen snapshot.Version, now snapshot.File) Interval {
	var interval Interval
	at := now
	for _, event := range slices.Backward(w.Journal.History(path)) {
		if event.Kind == journal.Anchor || event.OnlyReassigns() { // neither changes the file
			continue
		}
		if at.ID == seen.ID {
			break
		}
		earlier, linked := contentBefore(w, event, at)
		if !linked {
			break
		}
		interval.add(event)
		at = earlier
	}
	interval.Writers, interval.Complete = lists.Distinct(interval.Writers), at.ID == seen.ID
	return interval
}

func (i *Interval) add(event journal.Event) {
	if event.Kind == journal.Pull {
		i.Pulled = true
		return
	}
	i.Writers = append(i.Writers, event.Writers()...)
	if len(event.Writers()) == 0 || event.InDoubt() {
		i.Writers = append(i.Writers, "")
	}
}

// contentBefore returns what a file held before an event.
// It reports false if the event did not leave the content after.
func contentBefore(w *workspace.Workspace, event journal.Event, after snapshot.File) (snapshot.File, bool) {
	if event.Kind != journal.Append {
		return snapshot.File{Version: event.Before}, event.After.ID == after.ID
	}
	// An append stores no contents, only where its entry lies.
	if after.Content == nil {
		after, _ = w.Store.Get(after.Version) // a content that is missing has the wrong length
	}
	if int64(len(after.Content)) != event.Entry.Offset+event.Entry.Length {
		return snapshot.File{}, false
	}
	return snapshot.NewFile(after.Content[:event.Entry.Offset], after.Mode), true
}

// OnlyBy reports whether one writer is known to have made all of the changes.
func (i Interval) OnlyBy(name string) bool {
	byAnother := slices.ContainsFunc(i.Writers, func(other string) bool { return other != name })
	return i.Complete && !i.Pulled && !byAnother
}

// Describe says who changed the file, for a sentence to reader. It names reader only if nobody else did.
func (i Interval) Describe(reader string) string {
	if i.OnlyBy(reader) {
		return writer.Label(reader)
	}
	others := lists.Filter(i.Writers, func(name string) bool { return name != reader && name != "" })
	if i.Pulled {
		others = append(others, "a pull")
	}
	if !i.Complete || slices.Contains(i.Writers, "") {
		others = append(others, "")
	}
	return writer.Labels(others)
}
