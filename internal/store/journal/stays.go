package journal

import (
	"cmp"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// LastCopyLifetime is how long the last copy of work that was never committed is kept, whatever the size limit.
const LastCopyLifetime = 7 * 24 * time.Hour

// WipedBeforeCompaction is the Reason of a copy that stands for a Wiped stay whose events were dropped.
const WipedBeforeCompaction = "before it was wiped"

// A Stay is a stretch of time in which a file had one content.
type Stay struct {
	Copy // the content, when it was last seen, and who made it if that is certain

	Next snapshot.Version // what the file was seen to hold afterwards
	Left time.Time        // when Next was seen; zero if nothing later is recorded
	// Revised is set if the content was replaced on purpose: by its own writer's edit, or by a set or an update.
	// Otherwise the change to Next may have wiped work that no other content holds.
	Revised bool
	// Wiped is set if the change to Next was unseen, or a reset.
	Wiped bool
	// Anonymous is set if no event made this content or the next, as with two saves of an editor.
	Anonymous bool
}

// Stays lists the contents that one path has had, oldest first, from its history and from copies of it.
func Stays(events []Event, copies []Copy) []Stay {
	type sighting struct {
		Copy
		madeBy *Event
	}
	var sightings []sighting
	for _, saved := range copies {
		if saved.Reason != Rejected {
			saved.Writer = "" // the writer who took a copy need not have made the content
			sightings = append(sightings, sighting{Copy: saved})
		}
	}
	for _, event := range events {
		if event.HasContent() && !event.OnlyReassigns() {
			before := Copy{Time: event.Time, Seq: event.Position(), Path: event.Path, Version: event.Before}
			after := before
			after.Version, after.Writer = event.After, event.certainWriter()
			sightings = append(sightings, sighting{Copy: before}, sighting{after, &event})
		}
	}
	slices.SortStableFunc(sightings, func(a, b sighting) int { return cmp.Compare(a.Position(), b.Position()) })

	var stays []Stay
	for _, seen := range sightings {
		if len(stays) > 0 {
			last := &stays[len(stays)-1]
			if last.Version.ID == seen.Version.ID {
				last.Time, last.Seq = seen.Time, seen.Position()
				continue
			}
			last.Next, last.Left = seen.Version, seen.Time
			last.Revised = seen.madeBy != nil && seen.madeBy.revises(last.Writer)
			last.Wiped = seen.madeBy == nil || seen.madeBy.Reset
			last.Anonymous = last.Anonymous && seen.madeBy == nil
		}
		stays = append(stays, Stay{Copy: seen.Copy, Anonymous: seen.madeBy == nil})
	}
	return slices.DeleteFunc(stays, func(stay Stay) bool { return !stay.Version.Exists() })
}

func (e Event) certainWriter() string {
	if e.Likely {
		return ""
	}
	return e.Writer
}

// revises reports whether the event deliberately built on a content that writer made.
func (e Event) revises(writer string) bool {
	if e.Kind.Cooperative() {
		return true
	}
	sameWriter := writer != "" && e.certainWriter() == writer
	return sameWriter && e.Kind.DirectEdit() && !e.Reset && e.After.Exists()
}
