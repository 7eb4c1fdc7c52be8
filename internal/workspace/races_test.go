package workspace

import (
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/config"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/snapshot"
)

func TestAWriteThatLandsDuringACallIsNotTheCalls(t *testing.T) {
	old, written, later := snapshot.Version{ID: "old"}, snapshot.Version{ID: "written"}, snapshot.Version{ID: "later"}
	call := journal.Call{Writer: "ann", Kind: journal.Run, Anywhere: true, Started: time.Unix(10, 0)}
	write := journal.Event{Time: time.Unix(1, 0), Kind: journal.Write, Writer: "bob", Before: old, After: written}
	next := journal.Event{Time: time.Unix(30, 0), Kind: journal.Write, Writer: "cat", Before: written, After: later}
	commit := func(second int64) journal.Event {
		return journal.Event{Time: time.Unix(second, 0), Kind: journal.Anchor, After: old}
	}
	earlier := journal.Event{Kind: journal.Write, After: old}
	w := &Workspace{Repo: &git.Repo{Root: t.TempDir()}}
	for name, history := range map[string][]journal.Event{
		"alone":                          {earlier, write},
		"a commit before the call":       {earlier, write, commit(2)},
		"a commit during the call":       {earlier, write, commit(20)},
		"a commit, and then a new write": {earlier, write, commit(20), next},
	} {
		now := written
		if history[len(history)-1].After == later {
			now = later
		}
		if events := w.explain(call, nil, observed{"f", old, now, history}, true); len(events) > 0 {
			t.Errorf("%s: the call is credited with %+v", name, events)
		}
	}
}

func TestAKilledRunIsNotCreditedWithTheNextOnesWrite(t *testing.T) {
	w := &Workspace{Repo: &git.Repo{Root: t.TempDir()}, Config: config.Default()}
	killed := journal.Call{Writer: "ann", Kind: journal.Run, Named: []string{"f"}, Started: time.Now(), Killed: true}
	next := journal.Call{Writer: "ann", Kind: journal.Run, Named: []string{"f"}, Started: time.Now().Add(time.Second), Anywhere: true}
	seen := observed{path: "f", before: snapshot.Version{ID: "old"}, now: snapshot.Version{ID: "new"}}
	if events := w.explain(killed, w.rivals(killed, []journal.Call{killed, next}), seen, false); len(events) > 0 {
		t.Errorf("it is credited with %+v", events)
	}
}
