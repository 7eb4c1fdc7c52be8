package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestARenameThatNamesNoFileLetsBothWritersCommitInOrder(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	one.reads("a")
	one.writes("a", "call(old)\na2\na3\n")
	const rename = "echo a >../list; xargs -a ../list perl -pi -e 's/old/new/; s/a3/renamed/'"
	call := two.begin(two.shellCall(rename))
	d.Sh(rename)
	wantWords(t, two.finish(call), "cotenant adopt a")
	two.terminal().Try("cotenant commit -m x --mine a").Exits(4).Says("cotenant adopt a")
	refusal := one.terminal().Try("cotenant commit -m x --mine").Exits(4).Says("only likely by codex-two")
	if strings.Contains(refusal.Stderr, "committed first") {
		t.Errorf("each writer is told to wait for the other: %s", refusal)
	}
	d.Write("a", "call(new)\na2\nrenamed\n\nsaved in the editor\n")
	two.terminal().Sh("cotenant adopt a")
	one.terminal().Sh("cotenant commit -m x --mine")
	wantCommitted(d, "a", "call(old)\na2\na3\n")
	two.terminal().Sh("cotenant commit -m x --mine")
	wantCommitted(d, "a", "call(new)\na2\nrenamed\n")
}

func TestLinesOnAWritersBranchStayItsOwn(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.As("ann").Sh("cotenant branch fix")
	leaves(d, "ann", "a", "50\na2\na3\n")
	d.As("ann").Sh("cotenant commit -m x --mine")
	leaves(d, "ann", "a", "50\na2\nann\n")
	leaves(d, "bob", "a", "100\na2\nbob\n")
	d.Sh("cotenant resolve a:3 --keep bob")
	d.Sh(wayOut(t, d.Try("cotenant resolve a:1 --keep bob").Exits(4).Says("to fix")))
	commitsOwn(d, "ann")
	wantFile(d, "git show fix:a", "100\na2\na3\n")
	commitsOwn(d, "bob")
	wantCommitted(d, "a", "a1\na2\nbob\n")
}

func TestTryHasNoHalfOfAThirdWritersRename(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	const head = "def old():\n    pass\n"
	const withAnns = head + "\ndef f():\n    a = old()\n    b = 1\n    return a\n"
	addLine := strings.NewReplacer("    return", "    b += 1\n    return").Replace
	renamed := strings.ReplaceAll(withAnns, "old", "new")
	leaves(d, "", "f.py", head)
	d.Sh("git add f.py; git commit -qm base")
	leaves(d, "ann", "f.py", withAnns)
	leaves(d, "bob", "f.py", renamed)
	leaves(d, "cat", "f.py", addLine(renamed))
	wantFile(d, "cotenant try --as cat -- cat f.py", addLine(withAnns))
}
