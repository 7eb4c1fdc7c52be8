package attribution

import (
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// ChangedBy says, for a sentence, who took a file from one version to another.
func ChangedBy(w *workspace.Workspace, path string, from, to snapshot.Version) string {
	var names []string
	for _, event := range eventsBetween(w, path, from, to) {
		names = append(names, event.Writers()...)
	}
	if len(names) == 0 {
		return writer.Label("")
	}
	return writer.Labels(lists.Distinct(names))
}

// eventsBetween follows a file's latest events back from one version towards another.
func eventsBetween(w *workspace.Workspace, path string, from, to snapshot.Version) []journal.Event {
	var events []journal.Event
	at := to.ID
	for _, event := range slices.Backward(w.Journal.Latest(path)) {
		switch {
		case at == from.ID:
			return events
		case event.Kind == journal.Append: // it has no contents to follow
			return []journal.Event{event}
		case !event.HasContent() || event.Kind == journal.Adopt:
		case event.After.ID != at:
			return events
		default:
			events, at = append(events, event), event.Before.ID
		}
	}
	return events
}
