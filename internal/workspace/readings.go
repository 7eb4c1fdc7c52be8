package workspace

import (
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/writer"
)

// NoteReading remembers that the caller has seen this version of path.
func (w *Workspace) NoteReading(path string, file snapshot.File) {
	w.Touch(nil)
	w.Unrecorded(w.Store.Put(file))
	w.Unrecorded(w.Journal.SetReading(w.Writer, journal.Reading{Path: path, Version: file.Version, Time: time.Now()}))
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
