package journal

import (
	"slices"

	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// WithSightings returns a history with a Sighting for each Anchor, at the place where its commit read the file.
// The anchor's own place says nothing of the file, as others write on while a commit's hooks run.
func WithSightings(history []Event) []Event {
	all := make([]Event, 0, len(history))
	for _, event := range history {
		if event.Kind == Anchor {
			sighting := Event{Kind: Sighting, Seq: event.ReadPosition(), After: event.After, ReadAfter: event.ReadAfter}
			if later := Following(all, sighting.Seq-1); !mayHaveBegunEarlier(later) {
				all = slices.Insert(all, len(all)-len(later), sighting)
			}
		}
		all = append(all, event)
	}
	return all
}

// mayHaveBegunEarlier reports whether the first change among some events may have been under way before them.
// A change that was found by comparing, or merged from several, has its position at its end.
func mayHaveBegunEarlier(events []Event) bool {
	first := slices.IndexFunc(events, Event.HasContent)
	return first >= 0 && (!events[first].Kind.WriteAhead() || events[first].Compacted)
}

// NextContent returns what a file held before the first change among some events, or current if there is none.
func NextContent(events []Event, current snapshot.Version) snapshot.Version {
	if at := slices.IndexFunc(events, Event.HasContent); at >= 0 {
		return events[at].Before
	}
	return current
}

// RecordsLate reports whether the first change among some events may be the late record of how a content came about.
// A killed call's change is one: it is journalled when it is found, which may be after a commit has read its result.
func RecordsLate(events []Event, content snapshot.Version) bool {
	return mayHaveBegunEarlier(events) && events[slices.IndexFunc(events, Event.HasContent)].After == content
}
