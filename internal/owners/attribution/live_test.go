package attribution_test

import (
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

// A command that has waited must judge by the present time, and not by the time at which it began.
func TestAnAgentIsBusyForOneMinuteOfTheClock(t *testing.T) {
	d := testkit.Repo(t)
	inprocess.Open(d, "bob").Touch(func(state *journal.Writer) { state.Agent, state.InTurn = "claude", true })
	for _, row := range []struct {
		waited, editsAge time.Duration
		busy             bool
	}{
		{0, time.Second, true},
		{0, 70 * time.Second, false},
		{20 * time.Second, 70 * time.Second, false},
		{5 * time.Minute, time.Second, true},
	} {
		w := *inprocess.Open(d, "ann")
		w.Now = w.Now.Add(-row.waited)
		edit := journal.Event{Time: time.Now().Add(-row.editsAge), Kind: journal.Edit, Path: "a", Writer: "bob"}
		_, reason := attribution.NewLiveness(&w, false).Why("a", []journal.Event{edit, edit})
		if busy := reason != ""; busy != row.busy {
			t.Errorf("%+v: got %q", row, reason)
		}
	}
}
