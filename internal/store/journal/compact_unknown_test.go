package journal

import (
	"fmt"
	"testing"

	"github.com/cotenant/cotenant/internal/store/snapshot"
)

func TestCompactionCreditsNoUnknownChangeToAWriter(t *testing.T) {
	version := func(n int) snapshot.Version { return snapshot.Version{ID: fmt.Sprint(n)} }
	events := []Event{{Kind: Restore, Restored: true, Before: version(0), After: version(1)}}
	for n := 1; n <= mostKept; n++ {
		events = append(events, Event{Kind: Write, Writer: fmt.Sprint("w", n%2), Before: version(n), After: version(n + 1)})
	}
	compacted := Compact(events, "", func(Event) bool { return false })
	if first := compacted[0]; len(compacted) != mostKept || first.Before != version(0) || len(first.Writers()) > 0 {
		t.Errorf("got %d events, starting with %+v", len(compacted), first)
	}
}

// historyAround has ann write some contents over "head", then bob's commit of "part", then enough writes to be compacted.
func historyAround(anchor Event, contents ...string) []Event {
	var events []Event
	held := snapshot.Version{ID: "head"}
	change := func(to string) {
		events = append(events, Event{Kind: Write, Writer: "ann", Before: held, After: snapshot.Version{ID: to}})
		held = snapshot.Version{ID: to}
	}
	for _, content := range contents {
		change(content)
	}
	anchor.Kind, anchor.Writer, anchor.Before, anchor.After = Anchor, "bob", snapshot.Version{ID: "part"}, held
	events = append(events, anchor)
	for n := range 2 * keptEvents {
		change(fmt.Sprint(n))
	}
	return events
}

func TestCompactionKeepsAnAnchorsListOfUncommittedChangesTrue(t *testing.T) {
	anchor := Event{Open: []string{"x+", "y+", "x", "y", "left"}}
	events := historyAround(anchor, "taken", "taken too", "x", "y", "x", "y", "left")
	got := Compact(events, "part", func(Event) bool { return false })
	if got[0].After.ID != "taken too" || got[1].After.ID != "left" || fmt.Sprint(got[2].Open) != "[left]" {
		t.Errorf("got changes to %q and %q, of which %v are listed", got[0].After.ID, got[1].After.ID, got[2].Open)
	}
}

func TestCompactionKeepsTheStartOfAGapThatACommitLeftOut(t *testing.T) {
	gap := OpenGap{Before: snapshot.Version{ID: "taken"}, After: snapshot.Version{ID: "left"}}
	events := historyAround(Event{Open: []string{"left"}, OpenGaps: []OpenGap{gap}}, "taken", "within the gap", "left")
	if got := Compact(events, "part", func(Event) bool { return false }); got[0].After.ID != "taken" {
		t.Errorf("the committed change now leads to %q", got[0].After.ID)
	}
}
