package journal

import (
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// An anchor lists the changes that its commit left out. Compaction must keep that list true: a committed change that
// came to count as uncommitted would overlap with whatever has been done to its lines since.

// OpenUnknown, in an anchor's Open, says that the list may lack some changes.
const OpenUnknown = "?"

// OpenName is how an anchor lists a change: by the start of the id of the content that it led to, and a mark for each
// later change, up to the anchor, that led to the same content.
func OpenName(content snapshot.Version, later int) string {
	return content.ID[:min(len(content.ID), 12)] + strings.Repeat("+", later)
}

// ContentIn returns an OpenName without its marks.
func ContentIn(name string) string { return strings.TrimRight(name, "+") }

// An OpenGap is a change that a commit left out before events told all of it. Calls that end later may cut it into
// several changes, of which the anchor names only the last.
type OpenGap struct {
	Before snapshot.Version `json:"before,omitzero"`
	After  snapshot.Version `json:"after,omitzero"`
}

// An openList is one anchor's Open while events are merged. Both maps go by a name without its marks.
type openList struct {
	at       int            // the anchor's place among the events
	listed   map[string]int // how many changes that led to a content it lists
	arrivals map[string]int // how many there are
	names    []string
}

type openLists []*openList

func openListsOf(events []Event) (all openLists) {
	for at, anchor := range events {
		if len(anchor.Open) == 0 {
			continue
		}
		list := &openList{at, map[string]int{}, arrivalsIn(events[:at]), slices.Clone(anchor.Open)}
		for _, name := range anchor.Open {
			list.listed[ContentIn(name)]++
		}
		all = append(all, list)
	}
	return all
}

// arrivalsIn counts how often the file came to have each content, whether or not an event says how.
func arrivalsIn(events []Event) map[string]int {
	arrivals, held := map[string]int{}, snapshot.Version{}
	for _, e := range events {
		if !e.HasContent() {
			continue
		}
		if e.Before != held {
			arrivals[OpenName(e.Before, 0)]++
		}
		arrivals[OpenName(e.After, 0)]++
		held = e.After
	}
	return arrivals
}

// treatsAlike reports whether the list certainly has both of two changes, or neither.
func (l *openList) treatsAlike(a, b Event) bool {
	one, other := OpenName(a.After, 0), OpenName(b.After, 0)
	hasAll := func(name string) bool { return l.listed[name] >= l.arrivals[name] }
	return l.listed[one]+l.listed[other] == 0 || hasAll(one) && hasAll(other)
}

// treatAlike reports whether every later anchor does so. at is the place of b.
func (all openLists) treatAlike(a, b Event, at int) bool {
	return !slices.ContainsFunc(all, func(l *openList) bool { return l.at > at && a.HasContent() && !l.treatsAlike(a, b) })
}

// merge takes note that a has become part of b, which is at a place.
func (all openLists) merge(a, b Event, at int) {
	name := OpenName(a.After, 0)
	for _, l := range all {
		switch {
		case l.at < at || !a.HasContent():
			continue
		case !l.treatsAlike(a, b):
			if !slices.Contains(l.names, OpenUnknown) {
				l.names = append(l.names, OpenUnknown)
			}
		case l.listed[name] > 0:
			l.listed[name]--
			earliest := OpenName(a.After, l.listed[name])
			l.names = slices.DeleteFunc(l.names, func(listed string) bool { return listed == earliest })
		}
		l.arrivals[name]--
	}
}

// of returns the list of the event at a place, which is empty unless that is an anchor.
func (all openLists) of(at int) []string {
	if found := slices.IndexFunc(all, func(l *openList) bool { return l.at == at }); found >= 0 {
		return all[found].names
	}
	return nil
}

// isOnlyRecord returns a test for the anchors that alone tell of a change which the last one lists.
func isOnlyRecord(events []Event, last Event) func(anchor Event) bool {
	arrivals := arrivalsIn(events)
	return func(anchor Event) bool {
		name := OpenName(anchor.After, 0)
		return arrivals[name] == 0 && slices.Contains(last.Open, name)
	}
}
