package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestDiscardGivesBackWorkWhoseRemovalLeftTheFileAsCommitted(t *testing.T) {
	t.Parallel()
	for _, c := range []overlapCase{
		{name: "new lines", head: "1\r\n2", ann: "1\r\nann\r\n2", bob: "1\r\n2"},
		{name: "a new file", path: "dé jà", head: absent, ann: "ann\n", bob: absent},
		{name: "a deleted file", head: "1\n", ann: absent, bob: "1\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d, path := c.play(t)
			d.As("cat").Run("", "cotenant", "discard", path)
			wantOnDisk(d, path, c.bob)
			for range 2 {
				d.As("bob").Run("", "cotenant", "discard", path).Exits(0)
				wantOnDisk(d, path, c.ann)
			}
			wantAllCommitted(d, "ann")
			wantCommitted(d, path, c.ann)
		})
	}
}

func TestDiscardGivesBackRemovedWorkAfterFurtherEdits(t *testing.T) {
	t.Parallel()
	const head, anns = "a1\na2\na3\n", "a1\na2\na3\nann\n"
	for name, c := range map[string]struct{ afterAnn, afterRemoval, want string }{
		"nothing is committed":  {":", ":", anns},
		"the removal is":        {"git commit -qm ann a", "git commit -qm bob a", head},
		"the person saved, too": {":", "echo saved >>a", head + "saved\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			leaves(d, "ann", "a", anns)
			d.Sh(c.afterAnn)
			leaves(d, "bob", "a", head)
			d.Sh(c.afterRemoval)
			d.Edit("bob", "a", "sed -i s/a1/bob/ a")
			d.As("bob").Sh("cotenant discard a")
			wantOnDisk(d, "a", c.want)
		})
	}
}

func TestDiscardOfAnUnchangedFileBringsBackNothingElse(t *testing.T) {
	t.Parallel()
	const run = "cotenant run --as bob a -- "
	for name, script := range map[string]string{
		"both changes are committed": "git commit -qm ann a; " + run + "sed -i /ann/d a; git commit -qm bob a",
		"a commit was reverted":      "git commit -qm ann a; " + run + "git revert --no-edit HEAD",
		"its change is committed":    run + "sed -i s/ann/bob/ a; git commit -qm both a",
		"it discarded everything":    "cotenant discard --as bob --take a",
		"its own line was there too": run + "sed -i 1d a; cotenant run --as ann a -- sed -i 1d a; " +
			run + "git checkout a",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			leaves(d, "ann", "a", "a1\na2\na3\nann\n")
			d.Sh(script)
			d.As("bob").Sh("cotenant discard a")
			d.Prints("git status --porcelain", "")
		})
	}
}

func TestARenameThatNamesNoFileLetsBothWritersCommitInOrder(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	one.reads("a")
	one.writes("a", "call(old)\na2\na3\n")
	const rename = "git grep -l old | xargs perl -pi -e 's/old/new/; s/a3/renamed/'"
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
