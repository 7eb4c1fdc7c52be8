package weave_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
)

// authorsAfterCompaction returns the writers of each uncommitted line, once fewer than edits events are left.
func authorsAfterCompaction(r *repositoryTree, edits int) map[string][]string {
	if kept := len(r.w.Journal.History("f")); kept >= edits {
		r.t.Fatalf("all %d events are still there", kept)
	}
	_, files, err := attribution.InspectPaths(r.t.Context(), r.w, nil)
	r.must(err)
	weave, err := files[0].Weave(r.t.Context())
	r.must(err)
	authors := map[string][]string{}
	for _, change := range weave.Changes() {
		authors[change.Text] = attribution.Credit(change.Authors).Writers
	}
	return authors
}

func TestOwnershipOutlastsCompaction(t *testing.T) {
	t.Parallel()
	const edits = 450
	r := plantInRepository(t, "first\n").(*repositoryTree)
	r.checkpoint("ann")
	r.edit("bob", "bob\nfirst\n")
	r.edit("cat", "bob\ncat\nfirst\n")
	r.commitMine("cat")
	for i := range edits {
		r.edit("ann", fmt.Sprintf("bob\ncat\nfirst\nann %d\n", i))
	}
	if got := fmt.Sprint(authorsAfterCompaction(r, edits)); got != "map[ann 449:[ann] bob:[bob]]" {
		t.Fatalf("got %s", got)
	}
	if !r.rewind("ann", 1) || !r.commitMine("bob") || r.disk() != "bob\ncat\nfirst\n" || r.head() != r.disk() {
		t.Fatalf("got %q on disk and %q in HEAD", r.disk(), r.head())
	}
}

func TestInterleavedEditsKeepTheirWritersInALongHistory(t *testing.T) {
	t.Parallel()
	const edits = 450
	r := plantInRepository(t, "").(*repositoryTree)
	for i := range edits {
		r.edit(writers[i%3], fmt.Sprintf("%s%s %d\n", r.disk(), writers[i%3], i))
	}
	for text, authors := range authorsAfterCompaction(r, edits+1) {
		if writer, _, _ := strings.Cut(text, " "); !slices.Equal(authors, []string{writer}) {
			t.Fatalf("%q is credited to %v", text, authors)
		}
	}
	if r.commitMine("ann"); strings.Count(r.head(), "ann") != edits/3 || strings.Count(r.head(), "\n") != edits/3 {
		t.Fatalf("ann committed %q", r.head())
	}
}

func TestABlockThatIsPartlyCommittedStopsNobodyElse(t *testing.T) {
	for name, commitPart := range map[string]func(m *memoryTree){
		"its steps were merged": func(m *memoryTree) {
			m.edit("ann", "one\nfirst\nlast\ncat\n")
			m.commitMine("ann")
			m.edit("ann", "one\ntwo\nfirst\nlast\ncat\n")
			m.edit("dan", "one\ntwo\nfirst\ndan\nlast\ncat\n")
			m.commitMine("dan")
			merged := m.events[3]
			merged.Before, merged.Compacted = m.events[1].Before, true
			m.events = slices.Replace(m.events, 1, 4, merged)
		},
		"by git add -p": func(m *memoryTree) {
			m.edit("ann", "one\ntwo\nfirst\nlast\ncat\n")
			m.edit("dan", "one\ntwo\nfirst\ndan\nlast\ncat\n")
			m.commit("one\nfirst\ndan\nlast\n")
		},
	} {
		m := newMemoryTree(t, "file", "first\nlast\n")
		m.edit("cat", "first\nlast\ncat\n")
		commitPart(m)
		share, err := m.woven().Share(m.request("cat"))
		if want := "one\nfirst\ndan\nlast\ncat\n"; err != nil || string(share.Content) != want {
			t.Errorf("%s: got %q, %v", name, share.Content, err)
		}
	}
}

func TestALineThatWasTakenBackIsNoOverlapAfterCompaction(t *testing.T) {
	t.Parallel()
	r := plantInRepository(t, "first\n").(*repositoryTree)
	r.edit("dan", "dan\nfirst\n")
	r.edit("ann", "dan\nfirst\nann\n")
	r.edit("bob", "dan\nbob\nfirst\nann\n")
	r.edit("dan", "dan\nbob\nfirst\nmore\nann\n")
	r.edit("bob", "dan\nfirst\nmore\nann\n")
	r.commitMine("ann")
	for i := range 450 { // two writers, so that merging one's own edits is not enough
		r.edit([]string{"cat", "dan"}[i%2], fmt.Sprintf("%s%d\n", r.disk(), i))
	}
	for _, event := range r.w.Journal.History("f") {
		if slices.Contains(event.Among, "bob") {
			t.Fatalf("bob's edit was merged with those of %v", event.Among)
		}
	}
}

func TestAnOldLineKeepsItsWriterWhileOthersCommitAroundIt(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes 27 commits of a long history")
	}
	t.Parallel()
	const edits = 450
	r := plantInRepository(t, "first\n").(*repositoryTree)
	r.edit("dan", "dan\nfirst\n")
	for i := range edits {
		r.edit(writers[i%3], fmt.Sprintf("%s%s %d\n", r.disk(), writers[i%3], i))
		if i%50 == 49 {
			for _, writer := range writers {
				r.commitMine(writer)
			}
		}
	}
	if got := fmt.Sprint(authorsAfterCompaction(r, edits)); got != "map[dan:[dan]]" {
		t.Fatalf("got %s", got)
	}
}

func TestACommitJournalledAfterItsContentWasCompactedCostsNoLineItsWriter(t *testing.T) {
	m := plantInMemory(t, "first\n").(*memoryTree)
	m.edit("ann", "first\nann\n")
	m.record("bob", journal.Event{Kind: journal.Anchor, Before: m.file("older\n").Version, After: m.file("older\nbob\n").Version})
	m.edit("cat", "cat\nfirst\nann\n")
	m.commitMine("cat")
	if m.commitMine("ann"); m.head() != "cat\nfirst\nann\n" {
		t.Fatalf("ann committed %q", m.head())
	}
}

func TestCommittedStepsStayCommittedOnceTheyAreMerged(t *testing.T) {
	t.Parallel()
	r := plantInRepository(t, "first\n").(*repositoryTree)
	r.edit("dan", "dan\nfirst\n")
	r.edit("ann", "dan\nfirst\nann\n")
	r.edit("bob", "dan\nfirst\nann\nbob\nfor now\n")
	r.edit("dan", "dan\nmore\nfirst\nann\nbob\nfor now\n")
	r.edit("bob", "dan\nmore\nfirst\nann\nbob\n")
	r.commitMine("ann")
	r.commitMine("bob")
	for i := range 450 {
		r.edit([]string{"cat", "dan"}[i%2], fmt.Sprintf("%d\n%s", i, r.disk()))
	}
	if !slices.ContainsFunc(r.w.Journal.History("f"), func(e journal.Event) bool { return slices.Contains(e.Among, "bob") }) {
		t.Fatal("ann's and bob's edits were not merged")
	}
	r.commitMine("cat")
	r.edit("bob", r.disk()+"again\n")
	if !r.commitMine("bob") || !strings.HasSuffix(r.head(), "first\nann\nbob\nagain\n") {
		t.Fatalf("bob committed %q", r.head())
	}
}

func TestAnAnchorGoesByWhenItsCommitReadTheFile(t *testing.T) {
	m := newMemoryTree(t, "file", "1\n2\n3\n4\n5\n").checkedByGit()
	m.edit("ann", "ann\n1\n2\n3\n4\n5\n")
	m.edit("cat", "ann\n1\n2\n3\n4\n5\ncat\n")
	m.edit("bob", "ann\n1\n2\nbob\n3\n4\n5\ncat\n")
	m.commitMine("cat")
	anchor, read := m.events[3], m.disk()
	anchor.ReadAt, m.events = m.events[2].Position(), m.events[:3]
	m.edit("dan", read+"dan\n")
	m.edit("dan", read)
	m.record("cat", anchor)
	if !m.commitMine("bob") || m.head() != "1\n2\nbob\n3\n4\n5\ncat\n" {
		t.Fatalf("HEAD has %q after %v", m.head(), m.refusal)
	}
}
