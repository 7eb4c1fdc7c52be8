package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

func version(n int) snapshot.Version {
	return snapshot.Version{ID: fmt.Sprintf("%040d", n), Mode: "100644"}
}

func numberOf(v snapshot.Version) int { n, _ := strconv.Atoi(v.ID); return n }

// edit takes a file from version n to the next.
func edit(n int, writer string, turn int) Event {
	return Event{Time: time.Unix(int64(n), 0), Kind: Edit, Path: "f", Writer: writer, Turn: turn, Before: version(n), After: version(n + 1)}
}

func unsettled(Event) bool { return false }

func TestCompactionNeverCreditsTheWrongWriter(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		var all, kept []Event
		writer := "w0"
		for n := range 3 * mostKept {
			if random.IntN(int(seed)+1) == 0 {
				writer = fmt.Sprint("w", random.IntN(10))
			}
			event := edit(n, writer, 1+n/7)
			event.Likely = random.IntN(20) == 0
			if all, kept = append(all, event), append(kept, event); n%200 == 0 {
				kept = Compact(kept, "", unsettled)
			}
		}
		kept = Compact(kept, "", unsettled)
		if len(kept) > mostKept {
			t.Fatalf("seed %d: %d events are left", seed, len(kept))
		}
		at := 0
		for _, event := range kept {
			if numberOf(event.Before) != at {
				t.Fatalf("seed %d: the chain breaks at version %d", seed, at)
			}
			var writers []string
			likely := false
			for ; at < numberOf(event.After); at++ {
				writers, likely = append(writers, all[at].Writer), likely || all[at].Likely
			}
			if slices.Sort(writers); !slices.Equal(slices.Compact(writers), event.Writers()) || likely != event.Likely {
				t.Fatalf("seed %d: %+v stands for changes by %q", seed, event, writers)
			}
		}
		if at != len(all) {
			t.Fatalf("seed %d: the chain ends at version %d", seed, at)
		}
	}
}

func TestCompactionDropsWhatIsCommittedFirst(t *testing.T) {
	var events []Event
	for n := range 400 {
		events = append(events, edit(n, fmt.Sprint("w", n%2), n))
	}
	if kept := Compact(events, version(390).ID, unsettled); len(kept) != 10 || kept[0].Before != version(390) || kept[0].Writer != "w0" {
		t.Errorf("got %+v", kept)
	}
}

func TestCompactionKeepsTheNewestTurnsApart(t *testing.T) {
	var events []Event
	const edits = 2 * mostKept
	for n := range edits {
		events = append(events, edit(n, fmt.Sprint("w", n%2), n))
	}
	events = append(events, edit(edits, "ann", 6), edit(edits+1, "ann", 7))
	kept := Compact(slices.Clone(events), "", unsettled)
	if got, want := fmt.Sprint(kept[len(kept)-recentEvents:]), fmt.Sprint(events[len(events)-recentEvents:]); got != want {
		t.Errorf("the newest events became %s", got)
	}
}

func TestCompactionKeepsTheContentThatACommitWasMadeFrom(t *testing.T) {
	var events []Event
	for n := range 300 {
		events = append(events, edit(n, "ann", 1))
	}
	events = append(events, Event{Time: time.Unix(300, 0), Kind: Anchor, Before: version(-1), After: version(20)})
	if kept := Compact(events, version(-1).ID, unsettled); kept[0].After != version(20) {
		t.Errorf("the first event is %+v", kept[0])
	}
}

func TestAHistoryThatStaysLongIsSeldomCompacted(t *testing.T) {
	history, err := At(t.TempDir(), func(err error) { t.Error(err) }).Lock("f", "f")
	if err != nil {
		t.Fatal(err)
	}
	defer history.Release()
	times := 0
	for n := range mostKept {
		history.due = false // as for the next holder
		if _, err := history.Add(edit(n, "ann", 1)); err != nil {
			t.Fatal(err)
		} else if _, outgrown := history.Outgrown(); outgrown {
			times++
		}
	}
	if times == 0 || times > 3 {
		t.Errorf("it was due %d times", times)
	}
}

func TestAFoundChangeIsNotPutBeforeAnotherCallsPartOfIt(t *testing.T) {
	for _, c := range []struct {
		next     Kind
		from, to int
		want     error
	}{
		{Shell, 0, 1, ErrExplained}, {Shell, 1, 2, ErrExplained}, {Shell, 2, 3, nil},
		{Write, 0, 1, ErrExplained}, {Write, 3, 4, nil},
	} {
		history, err := At(t.TempDir(), func(err error) { t.Error(err) }).Lock("f", "f")
		if err != nil {
			t.Fatal(err)
		}
		if _, err = history.Add(Event{Kind: c.next, Before: version(c.from), After: version(c.to)}); err == nil {
			_, err = history.Insert(Event{Kind: Shell, Before: version(0), After: version(2)}, 1)
		}
		if history.Release(); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestTheTimelineAndLandingsAreBounded(t *testing.T) {
	dir := t.TempDir()
	j := At(dir, func(err error) { t.Error(err) })
	const total, batch = 100_000, 100
	for n := 0; n < total; n += batch {
		events := make([]Event, batch)
		for i := range events {
			events[i] = edit(n+i, "ann", 1)
		}
		if err := j.Announce(events...); err != nil {
			t.Fatal(err)
		}
		if err := j.AddLanding(Landing{Commit: fmt.Sprintf("%0400d", n)}); err != nil {
			t.Fatal(err)
		}
	}
	var size int64
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error { size += info.Size(); return nil })
	if size > 2*timelineLimit+200<<10 {
		t.Errorf("the journal holds %d bytes", size)
	}
	newest := j.Timeline(time.Time{}, 5000, func(Event) bool { return true })
	if len(newest) != 5000 || newest[0].Time.Unix() != total-5000 || newest[4999].Time.Unix() != total-1 {
		t.Errorf("got %d events, from %v", len(newest), newest[0])
	}
}

func TestParallelTurnsGetDistinctNumbers(t *testing.T) {
	j := At(t.TempDir(), func(err error) { t.Error(err) })
	numbers := make([]int, 10)
	var group sync.WaitGroup
	for i := range numbers {
		group.Go(func() { numbers[i], _ = j.OpenTurn("ann", Turn{Time: time.Now()}, 100) })
	}
	group.Wait()
	if slices.Sort(numbers); !slices.Equal(numbers, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}) {
		t.Errorf("got %v", numbers)
	}
}

func TestARunNeverLooksKilledWhileItIsAttended(t *testing.T) {
	j := At(t.TempDir(), func(err error) { t.Error(err) })
	call := Call{ID: "1", Writer: "ann", Kind: Run, Started: time.Now()}
	leave := j.HoldRunLock(call)
	if err := j.SaveCall(call); err != nil {
		t.Fatal(err)
	}
	if j.Calls()[0].Killed {
		t.Error("it looks killed as soon as it is saved")
	}
	if leave(); !j.Calls()[0].Killed {
		t.Error("it looks alive with nobody attending")
	}
}

func TestARunThatEndsIsNeverTakenForKilled(t *testing.T) {
	j := At(t.TempDir(), func(err error) { t.Error(err) })
	var ended atomic.Bool
	var group sync.WaitGroup
	group.Go(func() {
		defer ended.Store(true)
		for i := range 500 {
			call := Call{ID: fmt.Sprint(i), Writer: "ann", Kind: Run, Started: time.Now()}
			leave := j.HoldRunLock(call)
			if err := errors.Join(j.SaveCall(call), j.CloseCall(call)); err != nil {
				t.Error(err)
			}
			leave()
		}
	})
	defer group.Wait()
	for !ended.Load() {
		if slices.ContainsFunc(j.Calls(), func(call Call) bool { return call.Killed }) {
			t.Fatal("a run that closed itself looks killed")
		}
	}
}

func TestOnlyOldRunLocksAreForgotten(t *testing.T) {
	j := At(t.TempDir(), func(err error) { t.Error(err) })
	old, starting := Call{ID: "old", Writer: "ann"}, Call{ID: "starting", Writer: "ann"}
	j.HoldRunLock(old)()
	defer j.HoldRunLock(starting)()
	lockOf := func(call Call) string { return j.callFile(call.Writer, call.ID) + runLockSuffix }
	if err := os.Chtimes(lockOf(old), time.Time{}, time.Now().Add(-2*callLife)); err != nil {
		t.Fatal(err)
	}
	j.ForgetRunLocks()
	if left := record.Files(filepath.Join(j.dir, "calls"), runLockSuffix); !slices.Equal(left, []string{lockOf(starting)}) {
		t.Errorf("left %v", left)
	}
}
