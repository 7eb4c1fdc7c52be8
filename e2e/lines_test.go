package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// rewrites records a writer's certain change of a file to the given content.
func rewrites(d *testkit.Dir, writer, path, content string) {
	d.T.Helper()
	d.Run(content, "cotenant", "--as", writer, "run", path, "--", "sh", "-c", `cat >"$0"`, path).Exits(0)
}

// wantLines checks who --lines, written as "+text writer,writer; -text writer".
func wantLines(d *testkit.Dir, path, want string) {
	d.T.Helper()
	var got []string
	for _, line := range who(d, path).Lines {
		sign := map[string]string{"added": "+", "deleted": "-"}[string(line.Change)]
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s%s %s", sign, line.Text, strings.Join(line.Writers, ","))))
	}
	if strings.Join(got, "; ") != want {
		d.T.Fatalf("who --lines %s\n got: %s\nwant: %s", path, strings.Join(got, "; "), want)
	}
}

func wantContent(d *testkit.Dir, path, want string) {
	d.T.Helper()
	if got := d.Read(path); got != want {
		d.T.Fatalf("%s holds %q, want %q", path, got, want)
	}
}

func TestLinesAreCommittedApart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ config, head, ann, bob, lines, annsPart string }{
		"adjacent":      {"", "1\n2\n", "A\n2\n", "A\nB\n", "-1 ann; +A ann; -2 bob; +B bob", "A\n2\n"},
		"both append":   {"", "1\n", "1\nA\n", "1\nA\nB\n", "+A ann; +B bob", "1\nA\n"},
		"braces":        {"", "f {\n}\n", "f {\n}\nA {\n}\n", "f {\n}\nB {\n}\nA {\n}\n", "+B { bob; +} bob; +A { ann; +} ann", "f {\n}\nA {\n}\n"},
		"crlf":          {"", "1\r\n", "1\r\nA\r\n", "B\r\n1\r\nA\r\n", "+B bob; +A ann", "1\r\nA\r\n"},
		"autocrlf":      {"git config core.autocrlf true", "1\r\n", "1\r\nA\r\n", "B\r\n1\r\nA\r\n", "+B bob; +A ann", "1\nA\n"},
		"unended":       {"", "1", "1\nA", "1\nA\nB", "+A ann; +B bob", "1\nA"},
		"ended by bob":  {"", "1", "A\n1", "A\n1\n", "+A ann; final newline bob", "A\n1"},
		"bob formats":   {"", "1\n", "1\nA( x )\n", "1\nA(x)\nB\n", "+A(x) ann; +B bob", "1\nA(x)\n"},
		"bob deletes":   {"", "1\n2\n", "1\nA\n2\n", "1\nA\n", "+A ann; -2 bob", "1\nA\n2\n"},
		"a BOM":         {"", "\ufeff1\n", "\ufeffA\n1\n", "\ufeffB\nA\n1\n", "+B bob; +A ann", "\ufeffA\n1\n"},
		"a BOM by bob":  {"", "1\n", "A\n1\n", "\ufeffA\n1\n", "+A ann; byte order mark bob", "A\n1\n"},
		"an empty file": {"", "", "A\n", "A\nB\n", "+A ann; +B bob", "A\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Write("f", c.head)
			d.Sh(c.config + "\ngit add f; git commit -qm f")
			rewrites(d, "ann", "f", c.ann)
			rewrites(d, "bob", "f", c.bob)
			wantLines(d, "f", c.lines)
			d.As("ann").Sh("cotenant commit -m A --mine; git show HEAD:f >../part")
			wantContent(d, "../part", c.annsPart)
			wantContent(d, "f", c.bob)
			wantOwner(d.As("bob"), "f", "you certain bob")
			d.As("bob").Sh("cotenant commit -m B --mine")
			d.Prints("git status --porcelain", "")
		})
	}
}

func TestLinesOfANeighbourStopACommitByPath(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("bob", "a", "echo B >>a")
	d.Edit("ann", "a", "echo A >>a")
	d.As("ann").Try("cotenant commit -m A a").Exits(3).Says("bob", "--mine", "--take")
	d.As("ann").Try("cotenant commit -m A --mine a").Exits(0)
	d.Prints("git show HEAD:a", "a1\na2\na3\nA")
	wantLines(d, "a", "+B bob")
}

func TestLinesChangedByTwoAreShared(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant --as ann checkpoint")
	rewrites(d, "ann", "a", "a1\nA\na3\n")
	rewrites(d, "bob", "a", "a1\nAB\na3\n")
	wantLines(d, "a", "-a2 ann,bob; +AB ann,bob")
	for _, command := range []string{"discard a", "rewind 1"} {
		d.As("ann").Try("cotenant "+command).Exits(4).Says("bob", "cotenant resolve a:2")
	}
	d.As("bob").Try("cotenant commit -m B --mine").Exits(4).Says("ann", "cotenant resolve a:2")
	wantContent(d, "a", "a1\nAB\na3\n")
	d.As("ann").Sh("cotenant commit -m both --take a")
	d.Prints("git status --porcelain", "")
}

func TestLinesOfABinaryFileAreOne(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`printf '\0\n1\n2\n3\n' >f; git add f; git commit -qm f; cotenant --as bob checkpoint`)
	rewrites(d, "ann", "f", "\x00\nA\n2\n3\n")
	rewrites(d, "bob", "f", "\x00\nA\n2\nB\n")
	d.As("bob").Try("cotenant commit -m B --mine").Exits(4)
	d.As("bob").Sh("cotenant rewind 1")
	wantContent(d, "f", "\x00\nA\n2\n3\n")
	d.As("ann").Sh("cotenant commit -m A --mine")
	d.Prints("git status --porcelain", "")
}

func TestLinesAndModeHaveTheirOwnWriters(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "a", "chmod +x a")
	d.Edit("bob", "a", "echo B >>a")
	wantLines(d, "a", "+B bob; mode 100755 ann")
	d.As("bob").Sh("cotenant commit -m B --mine")
	d.Prints("git ls-tree HEAD a | cut -c1-6; git show HEAD:a | tail -1", "100644\nB")
	wantLines(d, "a", "mode 100755 ann")
	d.As("ann").Sh("cotenant commit -m A --mine")
	d.Prints("git status --porcelain", "")
}

func TestLinesFollowARename(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("bob", "a", "echo B >>a")
	d.Edit("ann", "a c", "mv a c")
	wantLines(d, "c", "+B bob; renamed ann")
	d.As("bob").Try("cotenant diff").Exits(0).Says("+++ b/a", "+B", "under its old name")
	d.As("ann").Sh("cotenant commit -m A --mine")
	d.Prints("git ls-tree --name-only HEAD; git show HEAD:c", "b\nc\na1\na2\na3")
	wantLines(d, "c", "+B bob")
	d.As("bob").Sh("cotenant commit -m B --mine")
	d.Prints("git status --porcelain", "")
}

func TestLinesOfNewAndDeletedFiles(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "b new empty", "rm b; echo A >new; : >empty")
	d.Edit("bob", "new", "echo B >>new")
	d.As("bob").Sh("cotenant commit -m B --mine")
	d.Prints("git ls-tree --name-only HEAD; git show HEAD:new", "a\nb\nnew\nB")
	d.As("ann").Sh("cotenant commit -m A --mine")
	d.Prints("git status --porcelain; git ls-tree --name-only HEAD", "a\nempty\nnew")
}

func TestLinesNobodySawAreLeftUntilAdopted(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo early >>a")
	d.Edit("ann", "a", "echo A >>a")
	d.Sh("echo late >>a")
	wantLines(d, "a", "+early; +A ann; +late")
	d.As("ann").Sh("cotenant commit -m A --mine")
	d.Prints("git show HEAD:a | tail -2", "a3\nA")
	wantLines(d, "a", "+early; +late")
	d.As("bob").Sh("cotenant adopt a")
	wantLines(d, "a", "+early bob; +late bob")
	d.As("bob").Sh("cotenant commit -m B --mine")
	d.Prints("git status --porcelain", "")
}

func TestLinesThatAreOnlyLikelyMustBeNamed(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Edit("ann", "", "echo A >>a")
	d.Try("cotenant commit -m A --mine").Says("likely")
	d.Prints("git status --porcelain", " M a")
	d.Prints("cotenant commit -m A --mine a >/dev/null; git status --porcelain", "")
}

func TestLinesKeepTheirWritersAfterACarry(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer := d.Remote()
	d.Sh("cotenant --as ann checkpoint")
	rewrites(d, "ann", "a", "a1\na2\nA\n")
	d.Edit("bob", "a", "echo B >>a")
	peer.Sh("{ echo top; git show HEAD:a; } >a; git commit -qam top; git push -q")
	d.As("cat").Sh("cotenant pull --carry")
	wantLines(d, "a", "-a3 ann; +A ann; +B bob")
	d.As("ann").Sh("cotenant rewind 1")
	wantContent(d, "a", "top\na1\na2\na3\nB\n")
	d.As("bob").Sh("cotenant commit -m B --mine")
	d.Prints("git status --porcelain", "")
}

func TestLinesKeepTheirWritersAfterAPartialGitCommit(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	rewrites(d, "ann", "a", "a1\na2\na3\nA {\n}\n")
	rewrites(d, "bob", "a", "a1\na2\na3\nA {\n}\nB {\n}\n")
	d.Sh(`git update-index --cacheinfo "100644,$(printf 'a1\na2\na3\nB {\n}\n' | git hash-object -w --stdin),a"; git commit -qm B`)
	wantLines(d, "a", "+A { ann; +} ann")
}

func TestLinesPutBackByHandAfterACommitAreNewWork(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	rewrites(d, "ann", "a", "a1\na3\n")
	d.Edit("bob", "a", "echo B >>a")
	d.As("ann").Sh("cotenant commit -m A --mine")
	rewrites(d, "ann", "a", "a1\na2\na3\nB\n")
	wantLines(d, "a", "+a2 ann; +B bob")
}

func TestLinesWipedByAResetAreNotCreditedAgain(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "a", "echo A >>a")
	d.Sh("git checkout -q a; echo person >>a")
	wantLines(d, "a", "+person")
}

func TestLinesFollowASecondRename(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Edit("ann", "a c", "mv a c")
	d.Sh("cotenant commit -m c --mine; cotenant checkpoint")
	d.Edit("ann", "c d", "mv c d")
	wantLines(d, "d", "renamed ann")
	d.Prints("cotenant rewind 1 >/dev/null; git status --porcelain", "")
	d.Edit("bob", "d", "echo B >d")
	wantLines(d, "d", "+B bob")
}

func TestLinesSavedBesideARunOfOtherPathsStopNoCommit(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("bob", "a", "echo bob >>a; echo 'an editor, meanwhile' >>b")
	wantOwner(d, "b", "unknown likely maybe bob")
	d.As("ann").Sh("cotenant commit -m mine b")

	// A script that named nothing may well have written it.
	d.Edit("bob", "", "echo bob >>b")
	d.As("ann").Try("cotenant commit -m mine b").Exits(3).Says("the person, or a command of bob")
}

func TestLinesThatAFormatterOnlyRestyledStayTheirWriters(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"commit -m A f":      "def f():\n    a = 1\n    b = \"A\"\n",
		"commit -m A --mine": "def f():\n  a = 1\n  b = 'A'\n",
	} {
		d := testkit.Repo(t)
		d.Write("f", "def f():\n  a = 1\n  b = 2\n")
		d.Sh("git add f; git commit -qm f")
		rewrites(d, "ann", "f", "def f():\n  a = 1\n  b = 'A'\n")
		rewrites(d, "bob", "f", "def f():\n    a = 1\n    b = \"A\"\n")
		d.As("ann").Sh("cotenant " + command + "; git show HEAD:f >../part")
		wantContent(d, "../part", want)
		d.As("bob").Prints("cotenant commit -m B --mine >/dev/null; git status --porcelain", "")
	}
}

func TestLinesAreNotCommittedWithAHoleWhereAnEditorChangedOne(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Edit("ann", "a", `printf 'one\ntwoo\nthree\n' >>a`)
	d.Write("a", strings.Replace(d.Read("a"), "twoo", "two", 1))
	d.Try("cotenant commit -m A --mine").Exits(4).Says("an unknown writer", "two")
	d.Try("cotenant commit -m A a").Exits(0).Says("includes work by an unknown writer")
}

func TestLinesSetAsideAndPutBackKeepTheirWriters(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("bob", "a", "echo B >>a")
	d.Edit("ann", "", "git stash -q")
	d.Edit("ann", "", "git stash pop -q")
	wantOwner(d, "a", "other certain bob")

	// Doing again what was committed and then reverted is new work.
	d.As("bob").Sh("cotenant commit -m on a")
	d.Edit("ann", "a", "git checkout -q HEAD~ a; git commit -qm off")
	d.Edit("ann", "a", "echo B >>a")
	wantOwner(d, "a", "other certain ann")
}

func TestLinesOfOthersStayFormattedAfterADiscard(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	rewrites(d, "ann", "a", "a1\nA\na2\na3\n")
	rewrites(d, "bob", "a", "a1\nA\na2\nB\na3\n")
	rewrites(d, "cat", "a", " a1\n A\n a2\n B\n a3\n")
	d.As("ann").Sh("cotenant discard a")
	wantContent(d, "a", " a1\n a2\n B\n a3\n")
	d.As("bob").Try("cotenant commit -m B a").Exits(0).Says("includes work by cat")
}

func TestLinesWithNoShortHistorySurviveAStash(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant --as bob append a B; echo unknown >>b")
	d.Edit("ann", "", "git stash -q")
	d.Edit("ann", "", "git stash pop -q")
	wantLines(d, "a", "+B bob")
	if verdict := who(d, "b"); len(verdict.Writers) > 0 {
		t.Errorf("unknown work went to %v", verdict.Writers)
	}
}

func TestLinesWithEscapesSurviveAChangeOfQuotes(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	rewrites(d, "ann", "a", "a1\nprint('done\\n')\na2\na3\n")
	rewrites(d, "bob", "a", "a1\nprint(\"done\\n\")\na2\na3\n")
	d.As("ann").Sh("cotenant commit -m A --mine; git show HEAD:a | grep done")
}
