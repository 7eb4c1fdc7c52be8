package attribution

import (
	"slices"

	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/writer"
)

// LastReading returns the version of a file that the caller last saw. A subagent that has not read it
// goes by what its writer saw, as it may have been told.
func LastReading(w *workspace.Workspace, path string) (journal.Reading, bool) {
	if w.Subagent != "" {
		if own, found := w.Journal.SubagentReading(w.Writer, w.Subagent, path); found {
			return own, true
		}
	}
	return w.Journal.Reading(w.Writer, path)
}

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

// ChangedBySibling reports whether the caller is a subagent, and another part of its writer edited the file between two versions.
func ChangedBySibling(w *workspace.Workspace, path string, from, to snapshot.Version) bool {
	return w.Subagent != "" && slices.ContainsFunc(eventsBetween(w, path, from, to), func(e journal.Event) bool {
		// Only a hook knows which subagent is calling, so a cotenant command may have been the caller's own.
		seenByHook := e.Kind == journal.Edit || e.Kind == journal.Shell
		return e.Writer == w.Writer && e.Subagent != w.Subagent && seenByHook
	})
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
