package attribution

import (
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// A Gap is a change to a file that no event in its history accounts for.
type Gap struct {
	Before, After snapshot.Version
	Follows       journal.Position // an event for it belongs just after this position
}

// Gaps finds what changed a file, besides the events in its history, after a call took its position and then
// read the file as before. It relies on the invariant in package journal: an event at or before that position
// was on disk at the read, and the observation's history holds every later one.
func Gaps(before snapshot.Version, call journal.Call, now journal.Observation) []Gap {
	since := call.Position()
	later := journal.Following(now.History, since)
	if slices.ContainsFunc(later, func(e journal.Event) bool { return e.Kind == journal.Append }) {
		return nil // appends keep no contents to compare with
	}
	var gaps []Gap
	content, follows := before, since
	for _, event := range later[:seenAlready(before, call.Opened, now.History, later)] {
		follows = event.Position()
		if event.HasContent() {
			content = event.After
		}
	}
	reach := func(next snapshot.Version) {
		if next != content {
			gaps = append(gaps, Gap{content, next, follows})
		}
	}
	unseen := journal.Following(journal.WithSightings(now.History), follows)
	for i, event := range unseen {
		switch {
		case event.HasContent():
			reach(event.Before)
			content = event.After
		case event.Kind == journal.Sighting:
			// A content that only a commit saw cuts a gap in two. It never makes one.
			if content != journal.NextContent(unseen[i:], now.File.Version) && !everHeld(now.History, event.After) {
				reach(event.After)
				content = event.After
			}
			continue
		}
		follows = event.Position()
	}
	reach(now.File.Version)
	return gaps
}

// seenAlready counts the later events that had reached the disk when the file was read as before.
func seenAlready(before snapshot.Version, opened time.Time, history, later []journal.Event) int {
	for i, event := range later {
		switch {
		case event.HasContent() && event.Before == before:
			return i
		case event.HasContent() && event.After == before:
			return i + 1
		}
	}
	// No event has that content, so a save may have come between a write and the read. An event that starts from
	// what was read before the call was let through starts from a content that the call cannot have made.
	for i, event := range slices.Backward(later) {
		read := event.BeforeRead
		if event.Kind.WriteAhead() {
			read = event.Time
		}
		if !read.IsZero() && read.Before(opened) {
			return i + 1
		}
	}
	// Unless the history is broken ahead of the first one, the read fell inside
	// that event, which then stands for several changes.
	first := slices.IndexFunc(later, journal.Event.HasContent)
	if first < 0 {
		return 0
	}
	if later[first].Compacted || endsAt(history[:len(history)-len(later)], later[first].Before) {
		return first + 1
	}
	return 0
}

func endsAt(history []journal.Event, version snapshot.Version) bool {
	for _, event := range slices.Backward(history) {
		if event.Kind != journal.Anchor {
			return event.HasContent() && event.After == version
		}
	}
	return false
}

func everHeld(history []journal.Event, version snapshot.Version) bool {
	return slices.ContainsFunc(history, func(e journal.Event) bool {
		mentions := e.After == version || e.Before == version
		return e.HasContent() && mentions
	})
}
