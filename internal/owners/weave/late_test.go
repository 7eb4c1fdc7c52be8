package weave_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
)

// A change that a call makes is journalled when the call ends. Until then, a commit sees only a gap in the history.

// withhold takes the last event out of the history, for journalLate.
func (m *memoryTree) withhold() journal.Event {
	event := m.events[len(m.events)-1]
	m.events = m.events[:len(m.events)-1]
	return event
}

func (m *memoryTree) journalLate(event journal.Event) {
	m.events = append(m.events, event)
	slices.SortStableFunc(m.events, func(a, b journal.Event) int { return cmp.Compare(a.Position(), b.Position()) })
}

func TestAGapThatACommitLeftOutStaysUncommittedOnceItIsCutInTwo(t *testing.T) {
	m := newMemoryTree(t, "file", "1\n2\n3\n4\n").checkedByGit()
	m.edit("ann", "ann\n1\n2\n3\n4\n")
	m.edit("bob", "ann\n1\nbob\n2\n3\n4\n")
	bobs := m.withhold()
	m.edit("cat", "ann\n1\nbob\n2\ncat\n3\n4\n")
	cats := m.withhold()
	m.edit("dan", "ann\n1\nbob\n2\ncat\n3\ndan\n4\n")
	m.commitMine("dan")
	m.journalLate(bobs)
	m.journalLate(cats)
	for _, next := range []struct{ writer, want string }{
		{"ann", "ann\n1\n2\n3\ndan\n4\n"},
		{"cat", "ann\n1\n2\ncat\n3\ndan\n4\n"},
		{"bob", m.disk()},
	} {
		if !m.commitMine(next.writer) || m.head() != next.want {
			t.Fatalf("after %s's commit HEAD has %q: %v", next.writer, m.head(), m.refusal)
		}
	}
}

// leaveOutAGap has dan commit beside a gap that holds bob's line and then two by a writer. bob's is journalled afterwards.
// It returns the other event.
func leaveOutAGap(t *testing.T, writer string) (*memoryTree, journal.Event) {
	m := newMemoryTree(t, "file", "1\n2\n3\n4\n").checkedByGit()
	m.edit("dan", "dan\n1\n2\n3\n4\n")
	m.edit("bob", "dan\n1\nbob\n2\n3\n4\n")
	bobs := m.withhold()
	m.edit(writer, "dan\n1\nbob\n2\nx\n3\ny\n4\n")
	other := m.withhold()
	if writer != "" {
		m.edit(writer, m.disk()+"next\n")
	}
	m.edit("dan", "more\n"+m.disk())
	m.commitMine("dan")
	m.journalLate(bobs)
	return m, other
}

func TestAGapStaysUncommittedThroughCompaction(t *testing.T) {
	m, cats := leaveOutAGap(t, "cat")
	m.journalLate(cats)
	start := m.disk()
	for n := range 160 {
		m.edit("cat", fmt.Sprintf("%sround %d\n", start, n))
	}
	m.events = journal.Compact(m.events, m.committed.ID, func(journal.Event) bool { return false })
	if !m.commitMine("cat") || m.head() != strings.Replace(m.disk(), "bob\n", "", 1) {
		t.Fatalf("HEAD has %q: %v", m.head(), m.refusal)
	}
}

func TestAGapStaysUncommittedWhenItsLastPartIsAdoptedInPieces(t *testing.T) {
	m, _ := leaveOutAGap(t, "")
	for i, writer := range []string{"eve", "fay"} {
		adoption, _ := m.woven().Adopt(writer, (*weave.Step).Unknown, func(_, line int) bool { return line == 6+2*i })
		for _, between := range adoption.Between {
			m.file(string(between.Content))
		}
		m.record(writer, adoption.Event)
	}
	if !m.commitMine("eve") || !m.commitMine("fay") || m.head() != "more\ndan\n1\n2\nx\n3\ny\n4\n" {
		t.Fatalf("HEAD has %q: %v", m.head(), m.refusal)
	}
}

// afterALateReturn leaves ann's line uncommitted. Bob's return to her content is journalled only after dan's commit.
func afterALateReturn(t *testing.T) *memoryTree {
	t.Helper()
	m := newMemoryTree(t, "file", "1\n2\n3\n4\n").checkedByGit()
	m.edit("ann", "ann\n1\n2\n3\n4\n")
	m.edit("bob", "ann\n1\n2\ndebug\n3\n4\n")
	m.edit("bob", "ann\n1\n2\n3\n4\n")
	bobs := m.withhold()
	m.edit("dan", "ann\n1\n2\n3\n4\ndan\n")
	m.commitMine("dan")
	m.journalLate(bobs)
	return m
}

func TestAStepStaysUncommittedWhenAReturnToItsContentIsJournalledLate(t *testing.T) {
	m := afterALateReturn(t)
	m.edit("bob", "ann\n1\n2\nbob\n3\n4\ndan\n")
	if !m.commitMine("bob") || m.head() != "1\n2\nbob\n3\n4\ndan\n" {
		t.Fatalf("HEAD has %q: %v", m.head(), m.refusal)
	}
}

func TestALateEventThatEndsWhereACommitReadTheFileIsNoStepBackwards(t *testing.T) {
	m := newMemoryTree(t, "file", "1\n2\n3\n4\n").checkedByGit()
	m.edit("ann", "ann\n1\n2\n3\n4\n")
	m.edit("dan", "ann\n1\n2\n3\n4\ndan\n")
	m.edit("", "ann\n1\nsave\n2\n3\n4\ndan\n")
	m.withhold()
	m.edit("bob", "ann\n1\nsave\n2\n3\nbob\n4\ndan\n")
	bobs := m.withhold()
	m.commitMine("dan")
	m.record("bob", bobs) // it takes its position when the call ends
	if steps := m.woven().Uncommitted(); len(steps) != 3 {
		t.Errorf("%d steps are uncommitted, not ann's, the save and bob's", len(steps))
	}
	if !m.commitMine("bob") || m.head() != "1\n2\n3\nbob\n4\ndan\n" {
		t.Fatalf("HEAD has %q: %v", m.head(), m.refusal)
	}
}

func TestEachCommitTakesItsOwnLinesHoweverLateTheyAreJournalled(t *testing.T) {
	t.Parallel()
	writers := []string{"ann", "bob", "cat", "dan"}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		m := newMemoryTree(t, "file", "1\n2\n3\n4\n")
		var withheld []journal.Event
		removing := map[string]journal.Event{}
		lineOf, committed := map[journal.Position]string{}, map[string]bool{}
		commit := func(writer string) {
			for _, event := range m.events {
				if event.Kind == journal.Edit && event.Writer == writer {
					committed[lineOf[event.Position()]] = true
				}
			}
			want := slices.DeleteFunc(slices.Collect(strings.Lines(m.disk())), func(line string) bool {
				return strings.HasPrefix(line, "by ") && !committed[line]
			})
			if !m.commitMine(writer) || m.head() != strings.Join(want, "") {
				t.Fatalf("seed %d: after %s's commit HEAD has %q, want %q: %v", seed, writer, m.head(), want, m.refusal)
			}
		}
		for range 30 {
			writer := writers[random.IntN(len(writers))]
			write := func() string {
				disk, line := slices.Collect(strings.Lines(m.disk())), fmt.Sprintf("by %s, number %d\n", writer, m.clock)
				m.edit(writer, strings.Join(slices.Insert(disk, random.IntN(len(disk)+1), line), ""))
				return line
			}
			if removal, isRunning := removing[writer]; isRunning { // a writer's call ends before its next begins
				m.journalLate(removal)
				delete(removing, writer)
			}
			switch roll := random.IntN(15); {
			case roll < 6:
				line := write()
				if lineOf[journal.LastPosition(m.events)] = line; roll < 3 {
					withheld = append(withheld, m.withhold())
				}
			case roll < 8:
				commit(writer)
			case roll < 9:
				m.checkpoint(writer)
				before := m.disk()
				if write(); !m.rewind(writer, len(m.turns[writer])) || m.disk() != before {
					t.Fatalf("seed %d: %s's rewind left %q: %v", seed, writer, m.disk(), m.refusal)
				}
			case roll < 13: // a line for debugging, so that the file returns to an earlier content
				before := m.disk()
				write()
				if m.edit(writer, before); roll < 11 {
					removing[writer] = m.withhold()
				}
			case len(withheld) > 0:
				at := random.IntN(len(withheld))
				m.journalLate(withheld[at])
				withheld = slices.Delete(withheld, at, at+1)
			}
		}
		for _, event := range slices.AppendSeq(withheld, maps.Values(removing)) {
			m.journalLate(event)
		}
		for _, writer := range writers {
			commit(writer)
		}
	}
}
