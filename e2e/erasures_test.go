package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

// In an erasure, bob takes a file back to what is committed while it holds ann's uncommitted work.
var erasureCases = []overlapCase{
	{name: "a changed line", head: "1\n2\n", ann: "1\nann\n", bob: "1\n2\n"},
	{name: "new lines", head: "1\r\n2", ann: "1\r\nann\r\n2", bob: "1\r\n2"},
	{name: "a new file", path: "dé jà", head: absent, ann: "ann\n", bob: absent},
	{name: "a deleted file", head: "1\n", ann: absent, bob: "1\n"},
	{name: "a key", path: "f.json", head: `{"a": 1}`, ann: `{"a": 2}`, bob: `{"a": 1}`},
	{name: "a binary file", head: "\x001", ann: "\x002", bob: "\x001"},
}

func wantCollisions(d *testkit.Dir, want string) {
	d.T.Helper()
	if got := strings.Join(testkit.JSON[provenance.Tree](d, "cotenant status --json").Collisions, " "); got != want {
		d.T.Fatalf("status lists the collisions %q, want %q", got, want)
	}
}

func TestAnErasureIsAnOverlap(t *testing.T) {
	t.Parallel()
	for _, c := range erasureCases {
		t.Run(c.name+", committed in order", func(t *testing.T) {
			d, path := c.play(t)
			wantCollisions(d, path)
			d.Try("cotenant who " + text.Quote(path)).Exits(0).Says("cotenant resolve")
			d.Try("cotenant resolve").Says("ann", "bob (on disk)")
			d.As("ann").Try("cotenant discard .").Exits(4).Says("cotenant resolve")
			d.As("bob").Prints("cotenant diff", "")
			d.As("ann").Sh("cotenant commit -m own --mine")
			wantCommitted(d, path, c.ann)
			wantOnDisk(d, path, c.bob)
			wantAllCommitted(d, "bob")
			wantCollisions(d, "")
			d.As("ann").Prints("cotenant diff", "")
		})
		t.Run(c.name+", keep ann", func(t *testing.T) {
			d, path := c.play(t)
			d.Sh("cotenant resolve --keep ann " + text.Quote(path))
			wantAllCommitted(d, "bob", "ann")
			wantCommitted(d, path, c.ann)
		})
		t.Run(c.name+", keep bob", func(t *testing.T) {
			d, path := c.play(t)
			d.Sh("cotenant resolve --keep bob " + text.Quote(path))
			wantCollisions(d, "")
			d.Prints("cotenant diff --as ann; cotenant diff --as bob; git status --porcelain", "")
		})
	}
}

func TestAnErasureStaysAnOverlapUntilItIsSettled(t *testing.T) {
	t.Parallel()
	const anns, erase = "a1\na2\na3\nann\n", "edit bob /ann/d; "
	const functions = `edit() { cotenant run --as "$1" a -- sed -i "$2" a; }; `
	for name, script := range map[string]string{
		"by write":                      "git show HEAD:a | cotenant write --as bob --take a",
		"bob edits on":                  erase + "edit bob s/a1/bob/",
		"bob edits on, again and again": erase + "for n in 1 2 3 4 5 6 7; do edit bob 1s/$/x/; done",
		"bob edits and takes that out":  erase + "edit bob s/a1/bob/; edit bob s/bob/a1/",
		"cat edits and discards":        erase + "edit cat s/a1/cat/; cotenant discard --as cat a",
		"cat's line goes last":          "edit cat s/a1/cat/; " + erase + "edit cat s/cat/a1/",
		"another file is committed":     erase + "echo more >>b; git commit -qam b",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			leaves(d, "ann", "a", anns)
			d.Sh(functions + script)
			wantCollisions(d, "a")
			d.As("ann").Sh("cotenant commit -m own --mine")
			wantCommitted(d, "a", anns)
			wantAllCommitted(d, "bob")
		})
	}
}

func TestWhatAPartialCommitLeftCanBeErasedAndSettledInParts(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	leaves(d, "ann", "a", "ann1\na1\na2\na3\nann2\n")
	d.Edit("cat", "a", "sed -i s/a2/cat/ a")
	d.As("cat").Sh("cotenant commit -m cat --mine")
	d.Edit("bob", "a", "sed -i /ann/d a")
	d.Sh("cotenant resolve a:1 --keep bob")
	wantCollisions(d, "a")
	d.As("ann").Sh("cotenant commit -m own --mine")
	wantCommitted(d, "a", "a1\ncat\na3\nann2\n")
}

func TestOtherReturnsToWhatIsCommittedAreNoOverlap(t *testing.T) {
	t.Parallel()
	const erase = "cotenant run --as bob a -- sed -i /ann/d a; "
	for name, script := range map[string]string{
		"its own writer's":             "cotenant run --as ann a -- sed -i /ann/d a",
		"the person's reset":           "git reset -q --hard",
		"a reset that names no file":   "cotenant run --as bob -- git reset -q --hard",
		"a reset after an erasure":     erase + "cotenant run --as bob a -- sed -i 1d a; git checkout -q a",
		"a revert by hand":             "git commit -qam ann; " + erase + "git commit -qam bob",
		"what was staged is committed": "git add a; " + erase + "git commit -qm ann; git commit -qam bob",
		"a commit and its revert":      "cotenant run --as bob . -- sh -c 'git commit -qam ann; git revert --no-edit HEAD'",
		"everybody's is discarded":     erase + "cotenant discard --take a",
		"each takes its own out": "cotenant run --as bob a -- sed -i s/a1/bob/ a; " +
			"cotenant run --as ann a -- sed -i /ann/d a; cotenant run --as bob a -- sed -i s/bob/a1/ a",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			leaves(d, "ann", "a", "a1\na2\na3\nann\n")
			d.Sh(script)
			wantCollisions(d, "")
			d.Prints("cotenant resolve; cotenant diff --as ann; cotenant diff --as bob", "no overlaps")
		})
	}
}

func TestErasedWorkThatCannotBeCommittedHoldsUpNobody(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"its name is ignored now":      "echo new >.gitignore; git add .gitignore; git commit -qm ignore",
		"it is ignored in this clone":  "mkdir -p .git/info; echo new >>.git/info/exclude",
		"a folder has its name":        "mkdir new; echo kept >new/file; git add new; git commit -qm folder",
		"an older commit has a folder": "git switch -q --detach HEAD~; git switch -qc older",
		"it is purged":                 "cotenant backup purge new",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh("mkdir new; echo old >new/file; git add new; git commit -qm old; git rm -qr new; git commit -qm gone")
			leaves(d, "ann", "new", "secret\n")
			d.Edit("bob", "new", "rm new")
			wantCollisions(d, "new")
			d.Sh(script)
			d.Edit("ann", "b", "sed -i 1s/^/ann/ b")
			d.As("ann").Sh("cotenant commit -m own --mine")
			d.Prints("git show --format= --name-only", "b")
		})
	}
}

func TestErasedLinesHaveVanishedOnceTheyAreNoOverlap(t *testing.T) {
	t.Parallel()
	const functions = `edit() { cotenant run --as "$1" a -- sed -i "$2" a; }; `
	const erase, other, all = "edit bob /ann/d; ", "edit bob s/a1/bob/; ", "git commit -qam all; "
	const pull = "git clone -q . ../up; (cd ../up; sed -i s/a1/bob/ a; git commit -qam up); git pull -q ../up; "
	for name, c := range map[string]struct{ script, want string }{
		"the rest is committed":    {erase + other + all, "bob\na2\na3\nann\n"},
		"it had other changes":     {other + erase + all, "bob\na2\na3\nann\n"},
		"by write":                 {`printf 'bob\na2\na3\n' | cotenant write --as bob --take a; ` + all, "bob\na2\na3\nann\n"},
		"it was changed first":     {other + "edit bob s/ann/x/; edit bob /x/d; " + all, "bob\na2\na3\nann\n"},
		"cat commits its own":      {"edit cat s/a1/cat/; " + erase + "cotenant commit --as cat -m cat --mine", "cat\na2\na3\nann\n"},
		"a pull changes the file":  {erase + "cotenant status; " + pull, "bob\na2\na3\nann\n"},
		"status came in between":   {other + erase + "cotenant status; " + all + "edit cat s/a2/cat/", "bob\ncat\na3\nann\n"},
		"a reset":                  {other + erase + "git reset -q --hard; cotenant status", "bob\na2\na3\nann\n"},
		"it is still an overlap":   {other + erase, "bob\na2\na3\n"},
		"it was settled":           {other + erase + "cotenant resolve --keep bob a; " + all, "bob\na2\na3\n"},
		"all was discarded":        {erase + "cotenant discard --take a; " + other + all, "bob\na2\na3\n"},
		"its writer has committed": {other + erase + "cotenant commit --as ann -m ann --mine; " + all, "bob\na2\na3\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			leaves(d, "ann", "a", "a1\na2\na3\nann\n")
			d.Sh(functions + c.script)
			if strings.Contains(c.want, "ann") {
				d.Try("cotenant status").Says("vanished: work by ann")
			}
			d.Sh("cotenant backup restore --vanished")
			wantOnDisk(d, "a", c.want)
			if strings.Contains(c.want, "ann") {
				d.As("ann").Try("cotenant diff").Says("+ann")
			}
		})
	}
}

func TestEachKindOfErasedWorkComesBackOnceItIsNoOverlap(t *testing.T) {
	t.Parallel()
	for _, c := range erasureCases {
		t.Run(c.name, func(t *testing.T) {
			d, path := c.play(t)
			if c.head == absent {
				d.Write(".git/info/exclude", path+"\n")
			} else {
				d.Sh("git update-index --chmod=+x " + path + "; git commit -qm mode")
			}
			wantCollisions(d, "")
			d.Sh("cotenant backup restore --vanished")
			wantOnDisk(d, path, c.ann)
		})
	}
}

func TestAnErasureIsToldAndListedWhileItsVictimIsAtWork(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	one.reads("a")
	one.writes("a", "a1\na2\na3\none\n")
	const erase = "sed -i /one/d a"
	call := two.begin(two.shellCall(erase))
	d.Sh(erase)
	wantWords(t, two.finish(call), "cotenant resolve a")
	wantCollisions(d, "a")
	wantWords(t, one.notice(), "changed lines that you have not committed")
	one.send("SessionEnd", nil)
	wantCollisions(d, "")
	two.terminal().Sh("cotenant discard .")
	wantOnDisk(d, "a", "a1\na2\na3\none\n")
}

func TestDiscardGivesBackWorkWhoseRemovalLeftTheFileAsCommitted(t *testing.T) {
	t.Parallel()
	for _, c := range erasureCases {
		t.Run(c.name, func(t *testing.T) {
			d, path := c.play(t)
			d.As("cat").Run("", "cotenant", "discard", path)
			wantOnDisk(d, path, c.bob)
			for _, named := range []string{".", path} {
				d.As("bob").Run("", "cotenant", "discard", named).Exits(0)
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
		"the person saved, too": {":", "sed -i s/a2/saved/ a", "a1\nsaved\na3\nann\n"},
		"both were at it twice": {
			"cotenant run --as bob a -- sed -i /a1/d a; cotenant run --as ann a -- sed -i /a2/d a", ":", "a1\na3\nann\n",
		},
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
