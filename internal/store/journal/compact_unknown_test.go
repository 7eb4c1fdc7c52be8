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

func TestCompactionKeepsAnAnchorsListOfUncommittedChangesTrue(t *testing.T) {
	version := func(id string) snapshot.Version { return snapshot.Version{ID: id} }
	var events []Event
	held := "head"
	change := func(to string) {
		events = append(events, Event{Kind: Write, Writer: "ann", Before: version(held), After: version(to)})
		held = to
	}
	for _, content := range []string{"taken", "taken too", "x", "y", "x", "y", "left"} {
		change(content)
	}
	open := []string{"x+", "y+", "x", "y", "left"}
	events = append(events, Event{Kind: Anchor, Writer: "bob", Before: version("part"), After: version(held), Open: open})
	for n := range 2 * keptEvents {
		change(fmt.Sprint(n))
	}
	got := Compact(events, "part", func(Event) bool { return false })
	if got[0].After.ID != "taken too" || got[1].After.ID != "left" || fmt.Sprint(got[2].Open) != "[left]" {
		t.Errorf("got changes to %q and %q, of which %v are listed", got[0].After.ID, got[1].After.ID, got[2].Open)
	}
}

func TestCompactionKeepsTheStartOfAGapThatACommitLeftOut(t *testing.T) {
	version := func(id string) snapshot.Version { return snapshot.Version{ID: id} }
	var events []Event
	held := "head"
	change := func(to string) {
		events = append(events, Event{Kind: Write, Writer: "ann", Before: version(held), After: version(to)})
		held = to
	}
	for _, content := range []string{"taken", "within the gap", "left"} {
		change(content)
	}
	events = append(events, Event{
		Kind: Anchor, Writer: "bob", Before: version("part"), After: version(held),
		Open: []string{"left"}, OpenGaps: []OpenGap{{version("taken"), version("left")}},
	})
	for n := range 2 * keptEvents {
		change(fmt.Sprint(n))
	}
	if got := Compact(events, "part", func(Event) bool { return false }); got[0].After.ID != "taken" {
		t.Errorf("the committed change now leads to %q", got[0].After.ID)
	}
}
