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
