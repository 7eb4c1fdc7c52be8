package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestDiscardTakesBackOnlyTheCallersLines(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Edit("ann", "a n", "echo A >>a; echo A >n")
	d.Edit("bob", "a", "echo B >>a")
	d.Sh("echo unknown >>b")
	before := d.Sh(listTree)
	d.Try("cotenant discard . --dry-run").Exits(0).Says("-A")
	d.Prints(listTree, before)
	d.Try("cotenant discard .").Exits(0).Says("bob")
	d.Prints("tail -2 a; tail -1 b; ls", "a3\nB\nunknown\na\nb")
	d.Sh("cotenant backup restore a; cotenant backup restore n")
	d.Prints(listTree, before)
	wantLines(d, "a", "+A ann; +B bob")
	d.Try("cotenant discard typo").Exits(1).Says("typo")
}

func TestDiscardWithTakeCanBeRestored(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Edit("bob", "a", "echo staged >>a; git add a; echo B >>a")
	d.Try("cotenant discard a").Exits(0).Says("cotenant discard --take a")
	d.Prints("git status --porcelain", "MM a")
	d.Prints("cotenant discard --take a >/dev/null; git status --porcelain", "")
	d.Prints("cotenant backup restore a >/dev/null; tail -2 a", "staged\nB")
	wantOwner(d, "a", "other certain bob")
}

func TestDiscardLeavesWorkThatIsOnlyInTheIndex(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Sh("echo staged >>a; git add a; git show HEAD:a >a")
	d.Edit("ann", "a", "echo A >>a")
	d.Prints("cotenant discard a >/dev/null; tail -1 a; git show :a | tail -1", "a3\nstaged")
}

func TestDiscardUnstagesTheCallersWork(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Edit("ann", "a b n", "echo A >>a; git rm -q b; echo A >n; git add a n")
	d.Prints("cotenant discard a b n >/dev/null; git status --porcelain", "")
}

func TestDiscardOfARenameLosesNoLineOfANeighbour(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Edit("bob", "a", "echo B >>a")
	d.Edit("ann", "a c", "mv a c")
	d.Try("cotenant discard a c").Exits(4).Says("bob")
	d.Prints("tail -1 c", "B")
}

func TestDiscardOfOwnLinesInAFileThatANeighbourRenamed(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Edit("bob", "a c", "mv a c")
	d.Edit("ann", "c", "echo A >>c")
	d.Prints("cotenant discard c >/dev/null; cat c", "a1\na2\na3")
}

func TestDiscardWithTakeOfAHugeFileCanBeRestored(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	sum := d.Sh("dd if=/dev/null of=big bs=1 seek=34000000 2>/dev/null; echo end >>big; cksum <big")
	d.Sh("cotenant discard --take big; test ! -e big; cotenant backup restore big")
	d.Prints("cksum <big", sum)
}

func TestDiscardLeavesAFileThatIsOpenForWriting(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "flock") // open descriptors are seen on Linux only
	d := testkit.Repo(t).As("ann")
	d.Edit("ann", "a", "echo A >>a")
	d.Try("exec 3>>a; cotenant discard a 3>&- || echo late >&3").Exits(0).Says("open for writing")
	d.Prints("tail -2 a", "A\nlate")

	outside := testkit.Sandbox(t)
	outside.Try("echo 1 >n; cotenant update n -- tr 1 2; exec 3>>n; cotenant backup restore n 3>&- || echo late >&3").Exits(0)
	wantContent(outside, "n", "2\nlate\n")
}

func TestDiscardUnstagesWhatARewindLeftStaged(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Sh("cotenant checkpoint")
	d.Edit("ann", "a", "echo A >>a; git add a")
	d.Try("cotenant rewind 1").Exits(0).Says("what is staged stays")
	wantOwner(d, "a", "you certain ann")
	d.Prints("cotenant discard a >/dev/null; git status --porcelain", "")
}

func TestHalfOfARenameIsNeverTakenInSilence(t *testing.T) {
	t.Parallel()
	for command, words := range map[string]string{"commit -m A c": "its removal is not in this commit", "discard c": "stays deleted", "who c": "MESSAGE c a"} {
		d := testkit.Repo(t).As("ann")
		d.Edit("ann", "a c", "git mv a c")
		d.Try("cotenant " + command).Exits(0).Says(words)
	}
}

func TestDiscardAndCommitSendASubmodulesPathThere(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("git clone -q . ../sub; git submodule -q add ../sub sub; git commit -qm sub; echo more >>sub/a")
	for _, command := range []string{"discard --take sub/a", "commit -m A --mine sub/a"} {
		d.Try("cotenant " + command).Exits(1).Says("belongs to the repository")
	}
}
