package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/backup"
	"github.com/cotenant/cotenant/internal/testkit"
)

// listTree prints every file's name, kind and content.
const listTree = `find . -name .git -prune -o ! -type d -print | sort | while read -r f; do
	if [ -L "$f" ]; then echo "$f -> $(readlink "$f")"; else echo "$f $([ ! -x "$f" ] || echo x) $(cksum <"$f")"; fi; done`

// inTurnOne returns a repository in which ann has opened her first turn.
func inTurnOne(t *testing.T) *testkit.Dir {
	t.Helper()
	d := testkit.Repo(t).As("ann")
	d.Prints("cotenant checkpoint", "turn 1")
	return d
}

func listedTurns(d *testkit.Dir) []backup.Checkpoint {
	d.T.Helper()
	return testkit.JSON[struct{ Checkpoints []backup.Checkpoint }](d, "cotenant checkpoint list --json").Checkpoints
}

func TestRewindKeepsTheOtherWritersEdits(t *testing.T) {
	t.Parallel()
	d := inTurnOne(t)
	d.Edit("ann", "a", "echo A1 >>a")
	d.Edit("bob", "a b", "echo B >>a; echo B >>b")
	d.Sh("cotenant checkpoint")
	d.Edit("ann", "a", "echo A2 >>a")
	before := d.Sh(listTree)
	d.Try("cotenant rewind 1 --dry-run").Exits(0).Says("--- a/a", "-A1\n B\n-A2")
	d.Prints(listTree, before)
	d.Prints("cotenant rewind 2 >/dev/null; tail -2 a", "A1\nB")
	d.Prints("cotenant rewind 1 >/dev/null; tail -2 a; tail -1 b", "a3\nB\nB")
	d.Edit("bob", "a", "{ echo top; cat a; } >../t; cat ../t >a")
	d.Sh("cotenant rewind --undo")
	wantLines(d, "a", "+top bob; +A1 ann; +B bob")
	d.Try("cotenant rewind --undo").Exits(1).Says("no rewind")
}

func TestRewindAndItsUndoCoverEveryKindOfChange(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Sh(`ln -s a link; echo m >moved; echo x >tool; printf '\0' >bin; echo f >swap; mkdir was; echo w >was/dir; git add .; git commit -qm more; cotenant checkpoint`)
	start := d.Sh(listTree)
	d.Edit("ann", ".", `printf A >>a; rm b; ln -sf tool link; mv moved there; chmod +x tool; printf '\0\1' >bin; mkdir -p x/y; echo n >'x/y/n w'
		rm swap; mkdir swap; echo in >swap/in; rm -r was; echo file >was`)
	end := d.Sh(listTree)
	d.Sh("cotenant rewind 1")
	d.Prints(listTree, start)
	d.Prints("git status --porcelain; test ! -e x", "")
	d.Sh("cotenant rewind --undo")
	d.Prints(listTree, end)
	d.Sh("cotenant commit -m all --mine")
	d.Prints("git status --porcelain", "")
}

func TestRewindOfARenameKeepsANeighboursLine(t *testing.T) {
	t.Parallel()
	d := inTurnOne(t)
	d.Edit("bob", "a", "echo B >>a")
	d.Edit("ann", "a c", "mv a c")
	d.Sh("cotenant rewind 1")
	d.Prints("git status --porcelain", " M a")
	wantLines(d, "a", "+B bob")
	d.Sh("cotenant rewind --undo")
	d.Edit("bob", "c", "echo B2 >>c")
	d.Try("cotenant rewind 1").Exits(4).Says("bob")
	d.Prints("tail -2 c", "B\nB2")
}

func TestRewindOfANewFileKeepsANeighboursLine(t *testing.T) {
	t.Parallel()
	d := inTurnOne(t)
	d.Edit("ann", "n", "echo A >n")
	d.Edit("bob", "n", "echo B >>n")
	d.Sh("echo unseen >>n; cotenant rewind 1")
	wantLines(d, "n", "+B bob; +unseen")
}

func TestRewindKilledAtEachStepIsAllOrNothing(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"plan", "prepared", "file:1", "file:2", "file:3", "index", "ref", "record"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			d := inTurnOne(t)
			d.Edit("bob", "a", "echo B >>a")
			start := d.Sh(listTree)
			d.Edit("ann", "a b n", "echo A >>a; rm b; echo A >n")
			end := d.Sh(listTree)
			d.With("COTENANT_FAILPOINT=kill:land."+step).Run("", "cotenant", "rewind", "1").Fails().Says("failpoint reached")
			d.As("bob").Sh("cotenant status")
			if step == "plan" || step == "prepared" {
				d.Prints(listTree, end)
				d.Try("cotenant rewind --undo").Exits(1).Says("no rewind")
				return
			}
			d.Prints(listTree, start)
			d.Sh("cotenant rewind --undo")
			d.Prints(listTree, end)
			wantLines(d, "a", "+B bob; +A ann")
		})
	}
}

func TestRewindThatFailsLeavesTheLastOneToUndo(t *testing.T) {
	t.Parallel()
	d := inTurnOne(t)
	d.Edit("ann", "a b", "echo A >>a; echo A >>b")
	d.Sh("cotenant rewind 1 a")
	d.With("COTENANT_FAILPOINT=fail:land.prepared").Try("cotenant rewind 1 b").Fails()
	d.Prints("cotenant rewind --undo >/dev/null; tail -1 a; tail -1 b", "A\nA")
}

func TestRewindRefusesBadInputBeforeAnyChange(t *testing.T) {
	t.Parallel()
	const firstEdit = `id=$(printf 'b1\nb2\nb3\nA\n' | git hash-object --stdin); object=.git/cotenant/objects/$(echo $id | sed 's,..,&/,'); `
	for name, c := range map[string]struct {
		damage, turn string
		status       int
		says         string
	}{
		"unknown turn":     {"", "9", 1, "does not exist"},
		"turn zero":        {"", "0", 1, "does not exist"},
		"not a number":     {"", "x", 2, "not a turn"},
		"no turn":          {"", "", 2, "--undo"},
		"outside":          {"", "1 ../x", 1, "x"},
		"expired turn":     {`printf '[backup]\nmax_turns = 1\n' >.cotenant.toml; cotenant checkpoint`, "1", 1, "expired"},
		"missing snapshot": {firstEdit + "rm $object", "1", 6, "dir/b"},
		"damaged snapshot": {firstEdit + "echo junk >$object", "1", 6, "dir/b"},
		"symlink":          {"echo x >../x; ln -sf ../../x dir/b", "1", 4, "dir/b"},
		"directory":        {"rm dir/b; mkdir dir/b; echo x >dir/b/x", "1", 4, "dir/b"},
		"symlinked parent": {"mv dir ../dir; ln -s ../dir dir", "1", 4, "dir/b"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t).As("ann")
			d.Sh("mkdir dir; git mv b dir; git commit -qm dir; cotenant checkpoint")
			d.Edit("ann", "a dir/b", "echo A >>a; echo A >>dir/b")
			d.Edit("bob", "dir/b", "echo B >>dir/b")
			d.Sh(c.damage)
			before := d.Sh(listTree)
			d.Try("cotenant rewind " + c.turn).Exits(c.status).Says(c.says)
			d.Prints(listTree, before)
			if c.status > 2 {
				d.Prints("cotenant rewind 1 a >/dev/null; tail -1 a", "a3")
			}
		})
	}
}

func TestRewindNamesWhatItCannotCover(t *testing.T) {
	t.Parallel()
	d := inTurnOne(t)
	d.Edit("ann", "a", "echo committed >>a")
	d.Sh("cotenant commit -m A --mine")
	d.Edit("ann", "a big", fmt.Sprintf("echo A >>a; echo likely >>b; dd if=/dev/null of=big bs=1 seek=%d", 33<<20))
	head := d.Sh("git rev-parse HEAD")
	d.Try("cotenant rewind 1").Exits(0).Says("a: committed", "b: some changes are only likely", "big: larger than 32 MiB")
	d.Prints("git rev-parse HEAD; tail -1 a; tail -1 b; ls big", head+"\ncommitted\nlikely\nbig")
	d.Prints("cotenant rewind 1 --likely b >/dev/null; tail -1 b", "b3")
}

func TestRewindReportsAWriteThatOutlivedItsTurn(t *testing.T) {
	t.Parallel()
	d := inTurnOne(t)
	d.Edit("ann", "a", "cotenant checkpoint; echo late >>a")
	d.Try("cotenant rewind 2").Exits(0).Says("not covered", "earlier turn")
}

func TestRewindLeavesStagedWorkAndLedgersAlone(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Sh(`printf '[files]\nledgers = ["b"]\n' >.cotenant.toml; cotenant checkpoint; cotenant append b A; cotenant --as bob append b B`)
	d.Edit("bob", "a", "echo B >>a; git add a")
	d.Try("cotenant rewind 1").Exits(0).Says("ledger")
	d.Prints("cotenant rewind 1 b >/dev/null; tail -2 b; git diff --cached --name-only", "b3\nB\na")
}

func TestCheckpointBoundariesAreRightOrNull(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	wantBoundaries := func(want string) {
		t.Helper()
		var got []string
		for _, turn := range listedTurns(d) {
			if got = append(got, fmt.Sprint(turn.Turn)); turn.Boundary != nil {
				got[len(got)-1] += fmt.Sprint("@", *turn.Boundary)
			}
		}
		if strings.Join(got, " ") != want {
			t.Fatalf("got turns %q, want %q", got, want)
		}
	}
	d.Sh("cotenant checkpoint --boundary 0 -m one; cotenant checkpoint --boundary 4")
	d.Edit("ann", "a", "echo A >>a")
	d.Sh("cotenant checkpoint --boundary 9; cotenant rewind 2 --dry-run")
	wantBoundaries("1@0 2@4 3@9")
	if turns := listedTurns(d); turns[0].Label != "one" || strings.Join(turns[1].Paths, " ") != "a" {
		t.Fatalf("got %+v", turns)
	}
	d.Sh("cotenant rewind 2; cotenant checkpoint --boundary 5")
	wantBoundaries("1@0 2@4 3 4@5")
	d.Edit("ann", "a", "echo A >>a")
	d.Sh("cotenant checkpoint --compacted; cotenant checkpoint --boundary 1")
	wantBoundaries("1 2 3 4 5@1")
	d.Prints("cotenant rewind 4 >/dev/null; git status --porcelain", "")
	d.Prints("cotenant --as bob checkpoint", "turn 1")
	d.Try("cotenant checkpoint --boundary -1").Exits(2)
}

func TestRewindWorksBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t).As("ann")
	d.Sh("git init -q; cotenant checkpoint")
	d.Edit("ann", "n m", "echo A >n; echo M >m")
	d.Sh("cotenant commit -m A --mine n; cotenant rewind 1")
	if _, err := os.Stat(filepath.Join(d.Path, "m")); err == nil || d.Read("n") != "A\n" {
		t.Fatal("want only the uncommitted file gone")
	}
}

func TestRewindDoesNotReviveADraftOfACommittedLine(t *testing.T) {
	t.Parallel()
	d := inTurnOne(t)
	rewrites(d, "ann", "a", "draft\na2\na3\n")
	d.Sh("cotenant checkpoint")
	rewrites(d, "ann", "a", "final\na2\na3\n")
	d.Edit("bob", "a", "echo B >>a")
	d.Try("cotenant commit -m A --mine; cotenant rewind 2").Exits(0).Says("committed edits stay")
	wantContent(d, "a", "final\na2\na3\nB\n")
}

func TestRewindFinishedLateLeavesNewerLinesTheirWriter(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant --as ann checkpoint")
	d.Edit("ann", "a", "echo A >>a")
	d.With("COTENANT_FAILPOINT=kill:land.begun").Try("cotenant --as ann rewind 1").Fails().Says("failpoint reached")
	// A writer that was already waiting for the file gets it before anybody has recovered.
	d.Sh("mv .git/cotenant/pending ../pending; cotenant --as bob update a -- sh -c 'echo B; cat'; mv ../pending .git/cotenant/pending")
	d.Try("cotenant status").Exits(0).Says("finished an interrupted rewind")
	wantContent(d, "a", "B\na1\na2\na3\n")
	wantLines(d, "a", "+B bob")
}

func TestRewindFinishedLateIsTheOneThatIsUndone(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Sh("cotenant checkpoint; cotenant run b -- sh -c 'echo OLD >>b'; cotenant rewind 1; cotenant checkpoint")
	d.Edit("ann", "a", "echo A >>a")
	d.With("COTENANT_FAILPOINT=kill:land.begun").Try("cotenant rewind 2").Fails().Says("failpoint reached")
	d.Write("a", "B\na1\na2\na3\nA\n")
	d.Sh("cotenant rewind --undo")
	wantContent(d, "a", "B\na1\na2\na3\nA\n")
	wantContent(d, "b", "b1\nb2\nb3\n")
}

func TestRewindOfEqualLinesLeavesThemOutOfAnothersCommit(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("printf '%s\\n' a X b c >a; git commit -qam base")
	put := func(writer, words string) { rewrites(d, writer, "a", strings.ReplaceAll(words, " ", "\n")+"\n") }
	for _, words := range []string{"a p X q b c", "a X p X q X b c", "a X p q X b c", "a X X b c"} {
		put("ann", words)
	}
	d.Sh("cotenant --as cat checkpoint")
	put("cat", "a b c")
	d.Sh("cotenant --as cat rewind 1")
	put("dan", "a X X b c D")
	d.Prints("cotenant --as dan commit -m D --mine >/dev/null; git show HEAD:a | xargs", "a X b c D")
}
