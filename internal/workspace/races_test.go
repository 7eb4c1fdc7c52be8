package workspace

import (
	"fmt"
	"slices"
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

// A moment is how a file and its history stand after one step of a write.
type moment struct {
	disk    snapshot.Version
	history []journal.Event
}

// momentsOf plays writes: w lands, k is killed before its rename, u lands and undoes the last one, and c is a commit.
func momentsOf(writes string) []moment {
	moments := []moment{{disk: snapshot.Version{ID: "first"}}}
	previous := moments[0].disk
	for i, write := range writes {
		last := moments[len(moments)-1]
		event := journal.Event{Time: time.Unix(int64(len(moments)), 0), Kind: journal.Write, Writer: "bob", Before: last.disk, After: snapshot.Version{ID: fmt.Sprint(i)}}
		switch write {
		case 'u':
			event.After = previous
		case 'c':
			event.Kind, event.Before, event.After = journal.Anchor, snapshot.Version{ID: "committed"}, previous
		}
		if event.Before == event.After {
			continue
		}
		history := append(slices.Clip(last.history), event)
		if moments = append(moments, moment{last.disk, history}); write == 'w' || write == 'u' {
			moments, previous = append(moments, moment{event.After, history}), last.disk
		}
	}
	return moments
}

func TestABystanderIsCreditedWithNothingInAnyInterleaving(t *testing.T) {
	w := &Workspace{Repo: &git.Repo{Root: t.TempDir()}}
	for n := range 1 << 10 {
		writes := ""
		for shift := 0; shift < 10; shift += 2 {
			writes += string("wkuc"[n>>shift&3])
		}
		moments := momentsOf(writes)
		// The call starts, reads the file, reads it again, and then reads the history.
		for start := range moments {
			call := journal.Call{Writer: "ann", Kind: journal.Run, Anywhere: true, Started: time.Unix(int64(start), 5e8)}
			for first := start; first < len(moments); first++ {
				for second := first; second < len(moments); second++ {
					for _, end := range moments[second:] {
						seen := observed{"f", moments[first].disk, moments[second].disk, end.history}
						if seen.before == seen.now {
							continue
						}
						if events := w.explain(call, nil, seen, true); len(events) > 0 {
							t.Fatalf("%s, started at %d, read at %d and %d, %d events: credited with %v to %v",
								writes, start, first, second, len(end.history), events[0].Before, events[0].After)
						}
					}
				}
			}
		}
	}
}

func TestACallIsCreditedOnceWithItsChangeBesideAKilledWrite(t *testing.T) {
	old, own := snapshot.Version{ID: "old"}, snapshot.Version{ID: "own"}
	history := []journal.Event{
		{Time: time.Unix(20, 0), Kind: journal.Write, Writer: "bob", Before: own, After: snapshot.Version{ID: "never"}},
		{Time: time.Unix(30, 0), Kind: journal.Write, Writer: "cat", Before: own, After: snapshot.Version{ID: "last"}},
	}
	w := &Workspace{Repo: &git.Repo{Root: t.TempDir()}}
	call := journal.Call{Writer: "ann", Kind: journal.Run, Anywhere: true, Started: time.Unix(10, 0)}
	events := w.explain(call, nil, observed{"f", old, history[1].After, history}, true)
	if len(events) != 1 || events[0].Before != old || events[0].After != own {
		t.Errorf("it is credited with %+v", events)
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
