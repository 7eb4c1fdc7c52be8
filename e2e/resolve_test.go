package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
	"github.com/cotenant/cotenant/staging"
)

// absent stands for a file that is not there.
const absent = "<absent>"

// An overlapCase is one file as it was committed, and as ann and then bob left it.
type overlapCase struct {
	name, path, head, ann, bob string
	keptAnn                    string // the file after --keep ann, if it is not as ann left it
	bobAlone                   string // bob's commit after --keep bob, if it is not the file as he left it
}

var overlapCases = []overlapCase{
	{
		name: "a line", head: "1\n2\n3\n4\n5\n", ann: "A\n2\n50\n4\n5\n", bob: "A\n2\n100\n4\nB\n",
		keptAnn: "A\n2\n50\n4\nB\n", bobAlone: "1\n2\n100\n4\nB\n",
	},
	{
		name: "an odd name and CRLF", path: "dé jà:3", head: "1\r\n2\r\n3\r\n", ann: "A\r\n2\r\n50\r\n",
		bob: "A\r\n2\r\n100\r\n", bobAlone: "1\r\n2\r\n100\r\n",
	},
	{
		name: "no final newline", head: "\ufeff1\n2\n3", ann: "\ufeffA\n2\n50", bob: "\ufeffA\n2\n100\n",
		bobAlone: "\ufeff1\n2\n100\n",
	},
	{
		name: "one of three changed lines", head: "1\n2\n3\n4\n", ann: "a\nb\nc\n4\n", bob: "a\nB\nc\n4\n",
		bobAlone: "1\nB\n3\n4\n",
	},
	{
		name: "a line of a new block", path: "f.py", head: "x = 1\n\ny = 1\n",
		ann: "x = 2\n\ny = 1\ndef f():\n    a()\n    b()\n", bob: "x = 2\n\ny = 1\ndef f():\n    a(1)\n    b()\n",
		bobAlone: "x = 1\n\ny = 1\ndef f():\n    a(1)\n    b()\n",
	},
	{
		name: "a line put inside a new block", path: "f.py", head: "x = 1\n",
		ann: "x = 1\ndef f():\n    a()\n    b()\n", bob: "x = 1\ndef f():\n    a()\n    c()\n    b()\n",
	},
	{
		name: "deleted new lines", head: "1\n2\n3\n", ann: "1\none\ntwo\n2\n3\n", bob: "1\n2\nB\n",
		keptAnn: "1\none\ntwo\n2\nB\n",
	},
	{
		name: "a restored line", head: "1\ntwo\n3\n4\n", ann: "1\n3\n4\n", bob: "1\ntwo\n3\nB\n", keptAnn: "1\n3\nB\n",
	},
	{name: "a binary file", head: "\x001\n2\n", ann: "\x00A\n2\n", bob: "\x00A\nB\n"},
	{name: "a new file", head: absent, ann: "one\ntwo\n", bob: "one\n2\n"},
	{name: "a changed file, deleted", head: "1\n2\n3\n", ann: "1\ntwo\n3\n", bob: absent},
	{name: "a deleted file, made again", head: "one\ntwo\n", ann: absent, bob: "one\ntwo\n3\n"},
	{
		name: "one key of a line", path: "f.json", head: `{"a": 1, "b": 1, "c": 1}` + "\n",
		ann: `{"a": 2, "b": 50, "c": 1}` + "\n", bob: `{"a": 2, "b": 100, "c": 3}` + "\n",
		keptAnn: `{"a": 2, "b": 50, "c": 3}` + "\n", bobAlone: `{"a": 1, "b": 100, "c": 3}` + "\n",
	},
	{
		name: "a key that gained a comma", path: "f.json", head: "{\n  \"a\": 1\n}\n", ann: "{\n  \"a\": 50\n}\n",
		bob: "{\n  \"a\": 100,\n  \"b\": 1\n}\n", keptAnn: "{\n  \"a\": 50,\n  \"b\": 1\n}\n",
	},
}

// leaves makes a file's content a writer's certain change, or with no writer an editor's save.
func leaves(d *testkit.Dir, writer, path, content string) {
	d.T.Helper()
	d.Write("../next", content)
	command := []string{"cp", "../next", path}
	if content == absent {
		command = []string{"rm", "-f", path}
	}
	if writer != "" {
		command = append([]string{"cotenant", "run", "--as", writer, path, "--"}, command...)
	}
	d.Run("", command...).Exits(0)
}

func wantFile(d *testkit.Dir, show, want string) {
	d.T.Helper()
	got := d.Try(show)
	if got.Status != 0 {
		got.Stdout = absent
	}
	if got.Stdout != want {
		d.T.Fatalf("%s\n got: %q\nwant: %q", show, got.Stdout, want)
	}
}

func wantOnDisk(d *testkit.Dir, path, want string) {
	d.T.Helper()
	wantFile(d, "cat "+text.Quote(path), want)
}

func wantCommitted(d *testkit.Dir, path, want string) {
	d.T.Helper()
	wantFile(d, "git show "+text.Quote("HEAD:"+path), want)
}

// play returns a repository with the overlap in it, and the file's path.
func (c overlapCase) play(t *testing.T) (*testkit.Dir, string) {
	t.Parallel()
	d, path := testkit.Repo(t), cmp.Or(c.path, "f")
	leaves(d, "", path, c.head)
	d.Sh("git add -A; git commit -qm base --allow-empty; cotenant checkpoint --as ann")
	leaves(d, "ann", path, c.ann)
	leaves(d, "bob", path, c.bob)
	return d, path
}

// commitsOwn commits a writer's work, if it has any left.
func commitsOwn(d *testkit.Dir, writer string) {
	d.T.Helper()
	if d.As(writer).Sh("cotenant diff") != "" {
		d.As(writer).Sh("cotenant commit -m own --mine")
	}
}

func wantAllCommitted(d *testkit.Dir, writers ...string) {
	d.T.Helper()
	for _, writer := range writers {
		commitsOwn(d, writer)
	}
	d.Prints("git status --porcelain", "")
}

func TestResolveChangesOnlyTheOverlapAndLetsEitherWriterGoFirst(t *testing.T) {
	t.Parallel()
	for _, c := range overlapCases {
		t.Run(c.name+", keep ann", func(t *testing.T) {
			d, path := c.play(t)
			settled := testkit.JSON[staging.Settled](d, "cotenant resolve --json --keep an "+text.Quote(path))
			wantOnDisk(d, path, cmp.Or(c.keptAnn, c.ann))
			d.Prints("cotenant resolve", "no overlaps")
			commitsOwn(d, "ann")
			wantCommitted(d, path, c.ann)
			wantAllCommitted(d, "bob", "ann")
			if c.bob != absent {
				d.Sh(text.Quote("cotenant", "backup", "restore", path, settled.Backups[0].ID))
				wantOnDisk(d, path, c.bob)
			}
		})
		t.Run(c.name+", keep bob", func(t *testing.T) {
			d, path := c.play(t)
			d.Sh("cotenant resolve --keep bob " + text.Quote(path))
			wantOnDisk(d, path, c.bob)
			commitsOwn(d, "bob")
			wantCommitted(d, path, cmp.Or(c.bobAlone, c.bob))
			wantAllCommitted(d, "ann")
		})
	}
}

// wayOut returns the first command of a refusal that settles something.
func wayOut(t testing.TB, refusal testkit.Result) string {
	t.Helper()
	for line := range strings.Lines(refusal.Stderr) {
		at := strings.Index(line, "cotenant resolve ")
		settles := strings.Contains(line, " --give ") || strings.Contains(line, " --keep ")
		if at >= 0 && settles {
			return strings.TrimSpace(line[at:])
		}
	}
	t.Fatalf("no way out in %s", refusal)
	return ""
}

func TestThePastedWayOutOfEachOverlapRefusalLeadsToACommit(t *testing.T) {
	t.Parallel()
	for i, c := range overlapCases {
		refusals := []struct{ writer, command string }{{"bob", "commit -m x --mine"}, {"ann", "discard"}, {"ann", "rewind 1"}}
		for _, refused := range []int{0, 1 + i%2} {
			writer, command := refusals[refused].writer, refusals[refused].command
			t.Run(c.name+", "+command, func(t *testing.T) {
				d, path := c.play(t)
				command := "cotenant " + command + " " + text.Quote(path)
				d.As(writer).Sh(wayOut(t, d.As(writer).Try(command).Exits(4)))
				wantOnDisk(d, path, c.bob)
				if writer == "ann" {
					d.As(writer).Sh(command)
				}
				wantAllCommitted(d, "bob", "ann")
			})
		}
	}
}

func TestThePersonsSideOfAnOverlapHasAWayOut(t *testing.T) {
	t.Parallel()
	const head, first, second = "a1\na2\na3\n", "a1\nfirst\na3\n", "a1\nsecond\na3\n"
	for _, person := range []string{"", "person"} {
		t.Run("a correction by "+person, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			leaves(d, "ann", "a", first)
			leaves(d, person, "a", second)
			d.As("ann").Try("cotenant resolve a --keep ann").Exits(3).Says("overrule the person", "--take")
			d.As("ann").Sh(wayOut(t, d.As("ann").Try("cotenant commit -m x --mine").Exits(4)))
			wantAllCommitted(d, "ann")
			wantCommitted(d, "a", second)
		})
		t.Run("an earlier line by "+person, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			leaves(d, person, "a", first)
			leaves(d, "bob", "a", second+"bob\n")
			d.As("bob").Sh(wayOut(t, d.As("bob").Try("cotenant commit -m x --mine").Exits(4)))
			commitsOwn(d, "bob")
			wantCommitted(d, "a", head+"bob\n")
			wantAllCommitted(d, "person")
		})
		t.Run("kept for "+person, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			leaves(d, person, "a", first)
			leaves(d, "bob", "a", second+"bob\n")
			d.Sh("cotenant resolve a:2 --keep person")
			commitsOwn(d, "person")
			wantCommitted(d, "a", first)
			wantAllCommitted(d, "bob")
		})
	}
}

func threeOnOneLine(t *testing.T) *testkit.Dir {
	t.Parallel()
	d := testkit.Repo(t)
	leaves(d, "ann", "a", "a1\nann\na3\n")
	leaves(d, "bob", "a", "a1\nbob\na3\n")
	leaves(d, "cat", "a", "a1\ncat\na3\ncat's own\n")
	return d
}

func TestThreeWritersOnOneLine(t *testing.T) {
	t.Parallel()
	t.Run("the person keeps the middle one", func(t *testing.T) {
		d := threeOnOneLine(t)
		d.Try("cotenant resolve a").Exits(0).Says("  committed | ann | bob | cat (on disk)\n  a2        | ann | bob | cat\n")
		d.Sh("cotenant resolve a --keep bob")
		commitsOwn(d, "bob")
		wantCommitted(d, "a", "a1\nbob\na3\n")
		wantAllCommitted(d, "cat")
		d.Try("cotenant backup list a").Says("with the lines of ann", "before a resolve")
	})
	t.Run("an agent yields only its own side", func(t *testing.T) {
		d := threeOnOneLine(t)
		d.As("bob").Try("cotenant resolve a --keep ann").Exits(3).Says("overrule cat, who is still active")
		d.As("cat").Sh(wayOut(t, d.As("cat").Try("cotenant commit -m x --mine").Exits(4)))
		commitsOwn(d, "cat")
		wantCommitted(d, "a", "a1\na2\na3\ncat's own\n")
		commitsOwn(d, "ann")
		wantCommitted(d, "a", "a1\nann\na3\ncat's own\n")
		wantAllCommitted(d, "bob")
	})
}

func twoOverlaps(t *testing.T) *testkit.Dir {
	d := testkit.Repo(t)
	leaves(d, "ann", "a", "ann 1\na2\nann 3\n")
	leaves(d, "bob", "a", "bob 1\na2\nbob 3\n")
	return d
}

func TestResolveTakesLinesAndRefusesWhatItCannotFind(t *testing.T) {
	t.Parallel()
	d := twoOverlaps(t)
	for _, row := range []struct {
		arguments string
		status    int
		says      string
	}{
		{"a --keep zed", 1, `no writer called "zed"`},
		{"a --keep person", 1, "has no version of those lines, only ann and bob"},
		{"a:2 --keep ann", 1, "no overlap at line 2"},
		{"a:1 a:99 --keep ann", 1, "no overlap at line 99"},
		{"a:3-1 --keep ann", 2, "names no lines"},
		{"a:0 --keep ann", 2, "names no lines"},
		{"b --keep ann", 1, "no overlap in b"},
		{"typo:1 --keep ann", 1, "typo does not exist"},
		{"--keep ann", 2, "name the files"},
		{"a --keep ''", 2, "name one writer"},
		{"a --keep ann --give bob", 2, "cannot be used together"},
		{"a --keep bob --as bob", 3, "overrule ann, who is still active"},
		{"a --give bob --as bob", 3, "--take"},
		{"a --keep ann --as cat", 3, "overrule bob"},
	} {
		d.Try("cotenant resolve " + row.arguments).Exits(row.status).Says(row.says)
	}
	wantOnDisk(d, "a", "bob 1\na2\nbob 3\n")
	d.Sh("mkdir sub; cd sub; cotenant resolve ../a:3-3 --keep ann")
	wantOnDisk(d, "a", "bob 1\na2\nann 3\n")
	left := testkit.JSON[staging.OverlapList](d, "cotenant resolve --json").Overlaps
	if got := fmt.Sprint(len(left), left[0].First, left[0].Committed, left[0].Sides[0].Lines); got != "1 1 [a1] [ann 1]" {
		t.Fatalf("left: %+v", left)
	}
	d.Try("cotenant status").Says("cotenant resolve a")
	d.Try("cotenant who a").Says("cotenant resolve a")
	d.As("bob").Sh("cotenant resolve . --keep bob --take")
	d.Try("cotenant log a").Says("line 3: kept the version of ann over that of bob", "line 1: kept the version of bob")
	commitsOwn(d, "bob")
	wantCommitted(d, "a", "bob 1\na2\na3\n")
}

func TestResolveWithAMissingSnapshotChangesNothing(t *testing.T) {
	t.Parallel()
	d := twoOverlaps(t)
	d.Sh(`id=$(printf 'ann 1\na2\nann 3\n' | git hash-object --stdin); rm -f .git/cotenant/objects/$(echo $id | sed 's|..|&/|')`)
	d.Try("cotenant resolve a --keep ann").Exits(6).Says("a snapshot of a is missing", "commit -m MESSAGE --take a")
	wantOnDisk(d, "a", "bob 1\na2\nbob 3\n")
	d.Sh("cotenant commit -m MESSAGE --take a")
	wantAllCommitted(d)
}

func TestASettlementOutlastsAPruneAndKeepsBlame(t *testing.T) {
	t.Parallel()
	d := twoOverlaps(t)
	d.Sh("cotenant resolve a:1 --give ann; cotenant resolve a:3 --keep bob")
	d.Sh("find .git/cotenant/objects -type f -exec touch -t 200101010000 {} +; cotenant backup prune; cotenant backup purge b")
	if blamed := testkit.JSON[provenance.Blamed](d, "cotenant blame --json a -L 1,1").Lines[0]; blamed.Writer != "bob" {
		t.Errorf("the line is still as bob wrote it: %+v", blamed)
	}
	commitsOwn(d, "bob")
	wantCommitted(d, "a", "a1\na2\nbob 3\n")
	wantAllCommitted(d, "ann")
}

func TestAKilledResolveIsUndoneOrFinished(t *testing.T) {
	t.Parallel()
	for _, row := range []struct{ flag, point, disk string }{
		{"--keep", "prepared", ""}, {"--keep", "begun", "ann 1\na2\nann 3\n"}, {"--keep", "record", "ann 1\na2\nann 3\n"},
		{"--give", "prepared", ""}, {"--give", "record", "bob 1\na2\nbob 3\n"},
	} {
		t.Run(row.flag+" "+row.point, func(t *testing.T) {
			t.Parallel()
			d := twoOverlaps(t)
			d.With("COTENANT_FAILPOINT=kill:land." + row.point).Try("cotenant resolve a " + row.flag + " ann").Fails().Says("failpoint reached")
			left := testkit.JSON[staging.OverlapList](d, "cotenant resolve --json").Overlaps
			wantOnDisk(d, "a", cmp.Or(row.disk, "bob 1\na2\nbob 3\n"))
			if undone := row.disk == ""; undone != (len(left) == 2) {
				t.Fatalf("left: %+v", left)
			} else if !undone {
				wantAllCommitted(d, "ann")
			}
		})
	}
}

func TestResolveAsksAtATerminal(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "script")
	d := testkit.Repo(t)
	leaves(d, "ann", "a", "ann 1\nand more\na2\nann 3\n")
	leaves(d, "bob", "a", "bob 1\na2\nbob 3\n")
	if d.Try("script -qec true /dev/null").Status != 0 {
		t.Skip("missing program: the script of util-linux")
	}
	d.Run("7\n1\ng1\n", "script", "-qec", "cotenant resolve a", "/dev/null").Exits(0).Says("keep whose? 1 ann, 2 bob")
	wantOnDisk(d, "a", "ann 1\nand more\na2\nbob 3\n")
	wantAllCommitted(d, "ann")
}

// rewritesA runs a sed script over the file a as an agent's shell command, and returns what the agent is then told.
func rewritesA(d *testkit.Dir, a *fakeAgent, script string) string {
	command := "sed -i.bak '" + script + "' a; rm a.bak"
	call := a.begin(a.shellCall(command))
	d.Sh(command)
	return a.finish(call)
}

// renamedOver returns two agents, of which the second has renamed a word in a line of the first, and what it was told.
func renamedOver(t *testing.T) (d *testkit.Dir, one, two *fakeAgent, told string) {
	t.Parallel()
	d, one, two = twoAgents(t)
	one.reads("a")
	one.writes("a", "call(old)\na2\na3\n")
	told = rewritesA(d, two, "s/old/new/; s/a3/renamed/")
	return d, one, two, told
}

func TestAnOverlapThatThePersonSettlesInTheEditorCanBeCommitted(t *testing.T) {
	d, one, _, _ := renamedOver(t)
	d.Write("a", "call(best)\na2\nrenamed\n")
	one.terminal().Try("cotenant commit -m x --mine").Exits(4)
	one.terminal().Sh("cotenant adopt a; cotenant commit -m x --mine")
	wantCommitted(d, "a", "call(best)\na2\na3\n")
	wantAllCommitted(d, "codex-two")
}

func TestBothWritersAreToldOfACommandThatMakesAnOverlapAndOfItsSettlement(t *testing.T) {
	d, one, two, told := renamedOver(t)
	wantWords(t, told, "changed lines of a that claude-one has not committed", "cotenant resolve a")
	wantWords(t, one.reads("b"), "A command of codex-two has changed lines", "cotenant resolve "+d.Path+"/a")
	if again := rewritesA(d, two, "s/new/newer/"); strings.Contains(again, "resolve") {
		t.Errorf("told twice: %s", again)
	}
	d.Sh("cotenant resolve a --keep one")
	wantWords(t, one.prompted(), "the person settled an overlap", "now yours")
	told = two.prompted()
	wantWords(t, told, "kept the version of claude-one", "Your version is the backup")
	if status := d.Sh("cotenant status"); strings.Contains(told+status, "restore") {
		t.Errorf("what was overruled counts as vanished: %s\n%s", told, status)
	}
	two.denied(two.shellCall("cotenant resolve a --as person --keep two"), "--take")
}

func TestAnOverlapThatHidesWhereBlocksEndOffersResolve(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("seq 9 >f; git add f; git commit -qm f")
	d.Edit("ann", "f", "{ seq 2; echo debug; seq 3 9; } >f")
	d.Edit("bob", "f", "{ seq 2; echo debug; seq 4 9; } >f")
	d.Edit("cat", "f", "{ seq 2; seq 4 7; echo cat; echo 9; } >f")
	d.As("bob").Sh("cotenant commit -m bob --mine")
	d.As("ann").Sh(d.As("ann").Sh("cotenant commit -m ann --mine 2>&1 | sed -n 's/.*as they are on disk: //p'"))
	d.As("cat").Prints("cotenant commit -qm cat --mine; git status --porcelain; git show HEAD:f | xargs", "1 2 4 5 6 7 cat 9")
}
