package attribution

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

func version(id string) snapshot.Version { return snapshot.Version{ID: id} }

// historyOf reads events such as "a>b", at positions 10, 20 and so on. "@a" is a commit made from content a,
// "@a:7" one that read it at position 7, "+" an append, and "a>>b" several changes that compaction merged.
func historyOf(events string) []journal.Event {
	var history []journal.Event
	for i, word := range strings.Fields(events) {
		before, after, _ := strings.Cut(word, ">")
		after, compacted := strings.CutPrefix(after, ">")
		event := journal.Event{Seq: journal.Position(10 * (i + 1)), Kind: journal.Write, Before: version(before), After: version(after), Compacted: compacted}
		if content, isCommit := strings.CutPrefix(word, "@"); isCommit {
			content, readAt, _ := strings.Cut(content, ":")
			position, _ := strconv.Atoi(readAt)
			event.Kind, event.Before, event.After = journal.Anchor, version("committed"), version(content)
			event.ReadAt = journal.Position(position)
		} else if word == "+" {
			event.Kind = journal.Append
		}
		history = append(history, event)
	}
	return history
}

func observed(content snapshot.Version, history []journal.Event) journal.Observation {
	return journal.Observation{File: snapshot.File{Version: content}, History: history}
}

func TestGaps(t *testing.T) {
	for _, c := range []struct {
		name, history string
		since         journal.Position
		before, now   string
		want          string // each gap, and the position that it follows
	}{
		{"no history", "", 5, "a", "b", "a>b@5"},
		{"only earlier events", "x>a", 15, "a", "b", "a>b@15"},
		{"a write during the call", "x>a a>b", 15, "a", "b", ""},
		{"a write that the first read already saw", "x>a a>b", 15, "b", "c", "b>c@20"},
		{"a commit, and then the write", "x>a @a a>b", 15, "a", "b", ""},
		{"the write, a late commit, and another", "x>a a>b @a b>c", 15, "a", "c", ""},
		{"the call wrote before a write", "x>a own>c", 15, "a", "c", "a>own@15"},
		{"the call wrote between two writes", "a>b own>c", 5, "a", "c", "b>own@10"},
		{"the call wrote on both sides of one", "own>b", 5, "a", "c", "a>own@5 b>c@10"},
		{"a commit saw what the call wrote", "@own", 5, "a", "c", "a>own@5 own>c@10"},
		{"it landed after a write", "b>c @own:7", 5, "a", "c", "a>own@5 own>b@5"},
		{"the call wrote again before it landed", "b>c @own:7", 5, "a", "d", "a>own@5 own>b@5 c>d@20"},
		{"a commit read the file before the call", "@old:3", 5, "a", "b", "a>b@10"},
		{"two commits of one content, around a write", "@own:6 b>c @own:7", 5, "a", "c", "a>own@5 own>b@10"},
		{"the first read fell inside a merged event", "a>>d d>e", 5, "b", "e", ""},
		{"the first read fell inside another call", "x>a a>c", 15, "b", "c", ""},
		{"an append", "+", 5, "a", "b", ""},
	} {
		var got []string
		for _, gap := range Gaps(version(c.before), journal.Call{Seq: c.since}, observed(version(c.now), historyOf(c.history))) {
			got = append(got, fmt.Sprintf("%s>%s@%d", gap.Before.ID, gap.After.ID, gap.Follows))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// The call took its position, and then came a save, a write, another save and its read.
func TestACallThatReadsAFileAfterAWriteAndASaveTakesNothingBack(t *testing.T) {
	history, opened := historyOf("x>a saved>written"), time.Now()
	history[1].Time = opened.Add(-time.Millisecond)
	gaps := Gaps(version("saved again"), journal.Call{Seq: 15, Opened: opened}, observed(version("now"), history))
	if want := []Gap{{version("written"), version("now"), 20}}; !slices.Equal(gaps, want) {
		t.Errorf("got %v, want %v", gaps, want)
	}
}

// A moment is how a file and its history stand after one step of a write.
type moment struct {
	disk    snapshot.Version
	history []journal.Event
	locked  bool // the file has changed and its event is still to come, so nobody can observe it
}

// momentsOf plays writes as the journal's invariant orders them: w lands, k is killed before its rename,
// u lands and undoes the last one, and c is a commit. The step at index i takes position 2i.
func momentsOf(writes string) []moment {
	moments := []moment{{disk: version("first")}}
	previous := moments[0].disk
	for i, write := range writes {
		last := moments[len(moments)-1]
		event := journal.Event{Kind: journal.Write, Writer: "bob", Before: last.disk, After: version(fmt.Sprint(i))}
		switch write {
		case 'u':
			event.After = previous
		case 'c':
			event.Kind, event.Before, event.After = journal.Anchor, version("committed"), previous
		}
		if write == 'k' || event.Before == event.After {
			moments = append(moments, last)
			continue
		}
		disk := last.disk
		if write != 'c' {
			disk, previous = event.After, last.disk
			moments = append(moments, moment{disk, last.history, true})
		}
		event.Seq = journal.Position(2 * len(moments))
		moments = append(moments, moment{disk, append(slices.Clip(last.history), event), false})
	}
	return moments
}

func TestABystanderIsCreditedWithNothingInAnyInterleaving(t *testing.T) {
	for n := range 1 << 10 {
		writes := ""
		for shift := 0; shift < 10; shift += 2 {
			writes += string("wkuc"[n>>shift&3])
		}
		moments := momentsOf(writes)
		// The call takes its position, reads the file with no lock, and later observes it.
		for start := range moments {
			for first := start; first < len(moments); first++ {
				for _, end := range moments[first:] {
					if end.locked || moments[first].disk == end.disk {
						continue
					}
					if gaps := Gaps(moments[first].disk, journal.Call{Seq: journal.Position(2*start + 1)}, observed(end.disk, end.history)); len(gaps) > 0 {
						t.Fatalf("%s, started at %d, read at %d, %d events: credited with %v", writes, start, first, len(end.history), gaps)
					}
				}
			}
		}
	}
}
