package journal

import (
	"cmp"
	"slices"

	"github.com/cotenant/cotenant/internal/store/snapshot"
)

const (
	// keptEvents is how many events a compacted history holds, if it can do so without losing a line's writer.
	keptEvents = 150
	// mostKept is how many it holds at most.
	mostKept = 1000
	// recentEvents is how many of the newest events keep their own turn and writer, so that a rewind finds them.
	recentEvents = 100
)

// Compact shortens a history. head is the id of the path's content in HEAD, and
// settled reports whether nothing that an event did is still uncommitted.
// Each step gives up more detail, and runs only if the earlier steps were not enough.
// No step credits a change to a writer who did not make it.
func Compact(events []Event, head string, settled func(Event) bool) []Event {
	events = sinceHead(events, head)
	sameTurn := func(a, b Event) bool { return sameAuthor(a, b) && max(a.Turn, a.LastTurn) == b.Turn }
	events = mergeOldest(events, keptEvents, sameTurn)
	lastAnchor := Event{}
	for _, e := range events {
		if e.Kind == Anchor {
			lastAnchor = e
		}
	}
	isNeeded := isOnlyRecord(events, lastAnchor)
	events = dropOldest(events, func(e Event) bool {
		return e.Kind == Anchor && e.Position() != lastAnchor.Position() && !isNeeded(e)
	})
	events = mergeOldest(events, keptEvents, func(a, b Event) bool { return settled(a) && settled(b) })
	events = mergeOldest(events, keptEvents, sameAuthor)
	// Interleaved appends are forgotten, as their lines then count as unknown.
	events = dropOldest(events, func(e Event) bool { return e.Kind == Append })
	most := keptEvents // without an edit, the file commits whole
	if slices.ContainsFunc(events, func(e Event) bool { return e.Kind.DirectEdit() }) {
		most = mostKept
	}
	events = mergeOldest(events, most, nil)
	events = events[max(0, len(events)-most):]
	if first := slices.IndexFunc(events, Event.HasContent); first >= 0 {
		events[first].Compacted = true
	}
	return events
}

// sinceHead leaves out what led up to HEAD's content, which is committed.
func sinceHead(events []Event, head string) []Event {
	for i := len(events) - 1; i > 0 && head != ""; i-- {
		if e := events[i]; e.HasContent() && e.Before.ID == head && !LastContent(events[:i]).Erases {
			return events[i:]
		} else if e.Kind == Anchor && e.Before.ID == head {
			return slices.DeleteFunc(events, func(old Event) bool { return old.Position() < e.CommittedBefore() })
		}
	}
	return events
}

func sameAuthor(a, b Event) bool {
	equallySure := a.Likely == b.Likely && a.Unsure == b.Unsure && a.MayBeSave == b.MayBeSave
	return equallySure && a.Kind.Cooperative() == b.Kind.Cooperative() && slices.Equal(a.Writers(), b.Writers())
}

func dropOldest(events []Event, expendable func(Event) bool) []Event {
	excess := len(events) - keptEvents
	var kept []Event
	for i, e := range events {
		if excess > 0 && i < len(events)-recentEvents && expendable(e) {
			excess--
		} else {
			kept = append(kept, e)
		}
	}
	return kept
}

// mergeOldest joins neighbours until no more than most events are left, and spares the newest.
// Without mergeable it joins any that adjoin, even if only one of the two is committed.
func mergeOldest(events []Event, most int, mergeable func(a, b Event) bool) []Event {
	anchored := map[snapshot.Version]bool{} // a commit was made from these contents, so they must stay
	for _, e := range events {
		if e.Kind == Anchor {
			anchored[e.Before], anchored[e.After] = true, true
		}
		for _, gap := range e.OpenGaps {
			anchored[gap.Before], anchored[gap.After] = true, true
		}
		if e.Kind == Resolve || e.Settlement != nil { // it tells the changes that it is about by their contents
			for _, version := range e.Versions() {
				anchored[version] = true
			}
		}
	}
	excess, open := len(events)-most, openListsOf(events)
	suit := func(a, b Event, at int) bool { return mergeable == nil || mergeable(a, b) && open.treatAlike(a, b, at) }
	var merged []Event
	for i, e := range events {
		last := len(merged) - 1
		mayMerge := excess > 0 && i < len(events)-recentEvents && last >= 0
		if mayMerge && !anchored[merged[last].After] && adjoins(merged[last], e) && suit(merged[last], e, i) {
			open.merge(merged[last], e, i)
			merged[last] = merge(merged[last], e)
			excess--
		} else {
			e.Open = open.of(i)
			merged = append(merged, e)
		}
	}
	return merged
}

func adjoins(a, b Event) bool {
	if a.Kind == Append && b.Kind == Append {
		return a.Writer == b.Writer && a.Entry.Offset+a.Entry.Length == b.Entry.Offset
	}
	plain := func(e Event) bool {
		return e.HasContent() && !slices.Contains([]Kind{Adopt, Resolve, Pull}, e.Kind) && e.From == ""
	}
	// An event cannot say that a part of its change is by nobody known, as a part of a restore can be.
	equallyKnown := (len(a.Writers()) == 0) == (len(b.Writers()) == 0)
	return plain(a) && plain(b) && a.After == b.Before && !a.ErasesLines && equallyKnown
}

func merge(a, b Event) Event {
	merged := b
	merged.Before, merged.Hunks, merged.Likely = a.Before, nil, a.Likely || b.Likely
	merged.Stray, merged.Reset, merged.Compacted = a.Stray && b.Stray, false, true
	merged.Unsure, merged.Flipped, merged.Spans = a.Unsure || b.Unsure, nil, nil
	merged.Began, merged.MayBeSave = cmp.Or(a.Began, a.Time), a.MayBeSave || b.MayBeSave
	merged.Received = slices.Concat(a.Received, b.Received)
	merged.Turn, merged.LastTurn = a.Turn, max(b.Turn, b.LastTurn)
	if b.Kind == Append {
		merged.Entry.Offset, merged.Entry.Length = a.Entry.Offset, a.Entry.Length+b.Entry.Length
	} else if !a.Kind.Cooperative() || !b.Kind.Cooperative() {
		merged.Kind = Edit
	}
	writers := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Writers(), b.Writers()))))
	if len(writers) > 1 {
		merged.Writer, merged.Among, merged.Turn, merged.LastTurn = "", writers, 0, 0
	}
	return merged
}
