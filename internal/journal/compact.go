package journal

import "slices"

// keptEvents is how many events a compacted history holds at most.
const keptEvents = 150

// Compact shortens a history. head is the id of the path's content in HEAD.
// Each step gives up more, and runs only if those before it were not enough.
// None credits a change to a writer who did not make it.
func Compact(events []Event, head string) []Event {
	// Whatever led up to HEAD's content is committed.
	for i := len(events) - 1; i > 0 && head != ""; i-- {
		if e := events[i]; e.HasContent() && e.Before.ID == head {
			events = events[i:]
			break
		} else if e.Kind == Anchor && e.Before.ID == head {
			events = slices.DeleteFunc(events, func(old Event) bool { return old.Time.Before(e.Since) })
			break
		}
	}
	sameTurn := func(a, b Event) bool { return sameAuthor(a, b) && max(a.Turn, a.LastTurn) == b.Turn }
	for _, mergeable := range []func(a, b Event) bool{sameTurn, sameAuthor} {
		events = mergeOldest(events, mergeable)
	}
	// Interleaved appends are forgotten, as their lines then count as unknown.
	excess := len(events) - keptEvents
	lastAnchor := Event{}
	for _, e := range events {
		if e.Kind == Anchor {
			lastAnchor = e
		}
	}
	events = slices.DeleteFunc(events, func(e Event) bool {
		expendable := excess > 0 && (e.Kind == Append || e.Kind == Anchor && !e.Time.Equal(lastAnchor.Time))
		if expendable {
			excess--
		}
		return expendable
	})
	events = mergeOldest(events, func(_, _ Event) bool { return true })
	return events[max(0, len(events)-keptEvents):]
}

func sameAuthor(a, b Event) bool {
	return a.Likely == b.Likely && a.Kind.Cooperative() == b.Kind.Cooperative() && slices.Equal(a.Writers(), b.Writers())
}

func mergeOldest(events []Event, mergeable func(a, b Event) bool) []Event {
	excess := len(events) - keptEvents
	var merged []Event
	for _, e := range events {
		if last := len(merged) - 1; excess > 0 && last >= 0 && adjoins(merged[last], e) && mergeable(merged[last], e) {
			merged[last] = merge(merged[last], e)
			excess--
		} else {
			merged = append(merged, e)
		}
	}
	return merged
}

func adjoins(a, b Event) bool {
	if a.Kind == Append && b.Kind == Append {
		return a.Writer == b.Writer && a.Entry.Offset+a.Entry.Length == b.Entry.Offset
	}
	plain := func(e Event) bool { return e.HasContent() && e.Kind != Adopt && e.Kind != Pull && e.From == "" }
	return plain(a) && plain(b) && a.After == b.Before
}

func merge(a, b Event) Event {
	merged := b
	merged.Before, merged.Hunks, merged.Likely = a.Before, nil, a.Likely || b.Likely
	merged.Turn, merged.LastTurn = a.Turn, max(b.Turn, b.LastTurn)
	if b.Kind == Append {
		merged.Entry.Offset, merged.Entry.Length = a.Entry.Offset, a.Entry.Length+b.Entry.Length
	} else if !a.Kind.Cooperative() || !b.Kind.Cooperative() {
		merged.Kind = Edit
	}
	if writers := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Writers(), b.Writers())))); len(writers) > 1 {
		merged.Writer, merged.Among, merged.Turn, merged.LastTurn = "", writers, 0, 0
	}
	return merged
}
