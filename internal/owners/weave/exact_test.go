package weave_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/workspace/agents"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// spelt turns words into lines.
func spelt(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }

// edited starts from "1 2 3 4 5", and makes edits such as "ann: 1 A 3 4 5".
func edited(t *testing.T, edits ...string) *memoryTree {
	m := newMemoryTree(t, "file", spelt("1 2 3 4 5")).checkedByGit()
	for _, edit := range edits {
		name, words, _ := strings.Cut(edit, ": ")
		if len(m.turns[name]) == 0 {
			m.checkpoint(name)
		}
		m.edit(name, spelt(words))
	}
	return m
}

func TestEachCommandAtAnOverlap(t *testing.T) {
	t.Parallel()
	const refused = ""
	// cat's edits come first and last, so that no stored content is the answer.
	changed := []string{"cat: C 2 3 4 5", "ann: C 2 A 4 5 a", "bob: C 2 B 4 b 5 a", "cat: D 2 B 4 b 5 a"}
	deleted := []string{"cat: C 2 3 4 5", "ann: C 2 3 A 4 5 a", "bob: C 2 3 4 b 5 a", "cat: D 2 3 4 b 5 a"}
	inside := []string{"cat: C 2 3 4 5", "ann: C 2 begin end 3 4 5 a", "bob: C 2 begin B end 3 4 5 a", "cat: D 2 begin B end 3 4 5 a"}
	for name, c := range map[string]struct {
		edits                          []string
		writer, preview, commit, taken string
	}{
		"changed, earlier": {changed, "ann", "1 2 A 4 5 a", "1 2 A 4 5 a", refused},
		"changed, later":   {changed, "bob", "1 2 B 4 b 5", refused, "D 2 A 4 5 a"},
		"deleted, earlier": {deleted, "ann", "1 2 3 A 4 5 a", "1 2 3 A 4 5 a", refused},
		"deleted, later":   {deleted, "bob", "1 2 3 4 b 5", refused, "D 2 3 A 4 5 a"},
		"inside, earlier":  {inside, "ann", "1 2 begin end 3 4 5 a", "1 2 begin end 3 4 5 a", refused},
		"inside, later":    {inside, "bob", "1 2 begin B end 3 4 5", refused, "D 2 begin end 3 4 5 a"},
		"by the person":    {[]string{"ann: 1 A 3 4 5", writer.Person + ": 1 P 3 4 5"}, "ann", "1 A 3 4 5", refused, refused},
		"by nobody known":  {[]string{"ann: 1 A 3 4 5", ": 1 P 3 4 5"}, "ann", "1 A 3 4 5", refused, refused},
	} {
		t.Run(name, func(t *testing.T) {
			expect := func(what string, passed bool, got, want string) {
				if passed != (want != refused) || passed && got != spelt(want) {
					t.Errorf("%s: passed is %v with %q, want %q", what, passed, got, want)
				}
			}
			m := edited(t, c.edits...)
			part, err := m.woven().Preview(m.request(c.writer))
			expect("preview", err == nil, string(part.Content), c.preview)
			expect("commit", m.commitMine(c.writer), m.head(), c.commit)
			m = edited(t, c.edits...)
			expect("discard", m.discard(c.writer), m.disk(), c.taken)
			m = edited(t, c.edits...)
			expect("rewind", m.rewind(c.writer, 1), m.disk(), c.taken)
		})
	}
}

func TestJoiningOrPartingWordsIsAChange(t *testing.T) {
	m := newMemoryTree(t, "notes.md", "one\n\ntwo\n")
	m.edit("ann", "we haveto go\n\ntwo\n")
	m.edit("bob", "we have to go\n\ntwo\n")
	if !m.commitMine("ann") || m.head() != "we haveto go\n\ntwo\n" {
		t.Fatalf("ann committed %q", m.head())
	}
}

func TestALostSnapshotStopsOnlyTheWritersThatItMixesUp(t *testing.T) {
	m := edited(t, "ann: A 2 3 4 5", "bob: A 2 B 4 5", "ann: A 2 B 4 a", "cat: A 2 B 4 a C")
	delete(m.store, m.file(spelt("A 2 3 4 5")).ID)
	for _, name := range []string{"ann", "bob"} {
		if _, err := m.woven().Share(m.request(name)); !errors.Is(err, snapshot.ErrUnavailable) {
			t.Errorf("%s got %v", name, err)
		}
	}
	if !m.discard("cat") || m.disk() != spelt("A 2 B 4 a") {
		t.Errorf("cat's discard left %q", m.disk())
	}
}

// The text alone says that bob appended "b end". Its tool says that it put "end b" before ann's last line.
func TestAnEditToolSaysWhereItsLinesAre(t *testing.T) {
	m := edited(t, "ann: 1 2 3 4 5 a end")
	quoted := "a\n"
	tool := agents.Tool{Replacements: []agents.Replacement{{Old: &quoted, New: "a\nend\nb\n"}}}
	spans := tool.Spans(m.disk())
	after, _ := tool.Foresee(m.disk())
	m.edit("bob", after)
	m.events[len(m.events)-1].Spans = spans
	var bobs []string
	for _, change := range m.woven().Changes() {
		if change.Authors[0].By("bob") {
			bobs = append(bobs, change.Text)
		}
	}
	if got := strings.Join(bobs, " "); got != "end b" {
		t.Fatalf("bob's lines are %q", got)
	}
}

func TestADiscardLeavesWhatAPullBroughtInToo(t *testing.T) {
	m := edited(t, "ann: 1 2 3 4 A", "bob: 1 2 B 4 A")
	m.edit("cat", spelt("up 1 2 B 4 A"))
	pull := &m.events[len(m.events)-1]
	pull.Kind, pull.OldHead = journal.Pull, m.committed.Version
	m.commit(spelt("up 1 2 B 4 5"))
	pull.NewHead = m.committed.Version
	m.edit("bob", spelt("up b 2 B 4 A"))
	if !m.discard("bob") || m.disk() != spelt("up 1 2 B 4 A") {
		t.Fatalf("bob's discard left %q (%v)", m.disk(), m.refusal)
	}
}

func TestLinesThatWereDeletedAndRewoundStayTheirWritersAfterACommit(t *testing.T) {
	m := newMemoryTree(t, "file", "1\n2\n3\n")
	m.edit("ann", "ann\n1\n2\n3\n")
	m.edit("cat", "ann\n1\n2\n3\ncat\n")
	m.checkpoint("ann")
	m.edit("ann", "ann\n1\n2\n3\n")
	if !m.rewind("ann", 1) || !m.commitMine("ann") || !m.commitMine("ann") || m.head() != "ann\n1\n2\n3\n" {
		t.Errorf("ann committed %q (%v)", m.head(), m.refusal)
	}
	if !m.commitMine("cat") || m.head() != m.disk() {
		t.Errorf("cat committed %q (%v)", m.head(), m.refusal)
	}
}

func TestARewindBringsBackWhatCameAndWentBeforeNeighboursCommitted(t *testing.T) {
	for name, plant := range map[string]func(*testing.T, string) tree{"memory": plantInMemory, "git": plantInRepository} {
		t.Run(name, func(t *testing.T) {
			tree := plant(t, spelt("1 2 3 4 5"))
			tree.checkpoint("ann")
			tree.edit("ann", spelt("ann 1 2 3 4 5"))
			tree.checkpoint("ann")
			tree.edit("ann", spelt("1 2 3 4 5"))
			tree.edit("bob", spelt("1 2 B 4 5"))
			tree.edit("cat", spelt("1 2 B 4 C"))
			tree.edit("dan", spelt("1 2 B 4 C D"))
			if !tree.commitMine("bob") || !tree.commitMine("cat") || !tree.rewind("ann", 2) || tree.disk() != spelt("ann 1 2 B 4 C D") {
				t.Errorf("the rewind left %q", tree.disk())
			}
			if !tree.commitMine("ann") || tree.head() != spelt("ann 1 2 B 4 C") {
				t.Errorf("ann committed %q", tree.head())
			}
		})
	}
}

func TestACommitTakesAMoveThatANeighboursLaterMoveHides(t *testing.T) {
	m := newMemoryTree(t, "file", spelt("a b1 b2 c d1 d2 d3")).checkedByGit()
	m.edit("cat", spelt("a c b1 b2 d1 d2 d3"))
	m.edit("bob", spelt("a c d1 d2 d3 b1 b2"))
	m.edit("cat", spelt("C a c d1 d2 d3 b1 b2"))
	if !m.commitMine("cat") || m.head() != spelt("C a c b1 b2 d1 d2 d3") {
		t.Errorf("cat committed %q (%v)", m.head(), m.refusal)
	}
	if !m.discard("bob") || m.disk() != m.head() {
		t.Errorf("bob's discard left %q (%v)", m.disk(), m.refusal)
	}
}
