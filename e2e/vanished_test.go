package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
)

// forked makes a branch side that conflicts with main in a, adds the file new and removes b.
const forked = `git switch -qc side; echo side >a; echo new >new; git rm -q b; git add a new; git commit -qm side
	git switch -q main; echo main >a; git commit -qm main a; cotenant install
`

func TestWhatAMergePutOnDiskIsNobodysWork(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Sh(forked + "git config core.autocrlf true")
		for _, story := range []string{
			"git merge side || git merge --abort",
			"git cherry-pick side || git reset --hard",
			"git switch side; git rebase main || git rebase --abort",
			"git rebase main || git checkout --theirs a; git add a; GIT_EDITOR=true git rebase --continue",
		} {
			d.Sh(story)
			d.Prints("cotenant backup restore --vanished; git status --short", "nothing was restored")
		}
	})
}

func TestWorkDuringAMergeStillVanishes(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(forked + "git merge side || echo settled >a; git reset --hard; cotenant backup restore --vanished")
	d.Prints("git status --short; cat a", " M a\nsettled")
	// A pop is a merge too, but of work that no commit holds.
	d.Sh("git stash -q; echo other >b; git commit -qm b b; git stash pop; git switch -qc next; git reset --hard")
	d.Prints("cotenant backup restore --vanished >/dev/null; cat a", "settled")
}

func TestThePersonsDeletionsAndRenamesAreNotForgotten(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant install; rm b; git restore b; mv a 'né w'")
	for _, wipe := range []string{"git reset -q --hard; git clean -qf", "git checkout -q ."} {
		d.Try(wipe + "; cotenant backup restore --vanished").Exits(0).Says("deleted again: a")
		d.Prints("ls", "b\nné w")
	}
	d.Sh("rm b; git reset -q --hard")
	d.Try("cotenant backup restore --vanished").Exits(4).Says("to delete it again: cotenant backup restore --vanished b")
	d.Prints("cotenant backup restore --vanished b; ls", "deleted again: b\nné w")
}

func TestAPoppedStashIsNotCalledRemoved(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Sh("cotenant install; echo work >a; git stash -q; git stash pop -q")
		d.Prints("cotenant backup restore --vanished 2>&1", "nothing was restored")
		d.Try("git stash -qm again; git stash drop -q; cotenant backup restore --vanished").Says("git stash store")
	})
}

func TestWorkWhoseCommitWasTakenBackCanVanish(t *testing.T) {
	t.Parallel()
	for _, undo := range []string{"cotenant commit --as ann --undo", "git reset -q HEAD~", "git reset -q --soft HEAD~"} {
		d := testkit.Repo(t)
		d.Sh("cotenant install; cotenant run --as ann a new -- sh -c 'echo work >a; echo new >new'; cotenant commit --as ann -m work --mine")
		d.Sh(undo + "; git reset -q --hard; git clean -qf")
		d.Prints("cotenant backup restore --vanished >/dev/null; cat a new", "work\nnew")
		d.Sh("cotenant commit --as ann -m again a new; cotenant run --as bob a -- sh -c 'echo more >>a'")
		d.Prints("cotenant commit --as ann --undo >/dev/null; git reset -q --hard; cotenant backup restore --vanished a >/dev/null; cat a", "work\nmore")
		// What leaves together with its commit was committed, and has not vanished.
		d.Sh("cotenant commit -m both a new; git reset -q --hard HEAD~")
		d.Prints("cotenant backup restore --vanished", "nothing was restored")
	}
}

func TestWorkThatWasOnceStashedCanVanish(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Sh("cotenant install; echo work >a; echo new >new; git add a")
		const wipeAndRestore = "git reset -q --hard; git clean -qf; cotenant backup restore --vanished >/dev/null; cat a new"
		d.Prints("git stash -qu; git stash pop -q; "+wipeAndRestore, "work\nnew")
		// Commits are dated in seconds, and no hook tells of an apply.
		d.Prints("git stash -qum again; git stash apply -q; git stash drop -q; sleep 1; "+wipeAndRestore, "work\nnew")
		d.Prints("git stash -qum last; cotenant backup restore --vanished", "nothing was restored")
	})
}

func TestARemovedWorktreeIsNamedAndPurged(t *testing.T) {
	t.Parallel()
	for _, purge := range []string{"cotenant backup purge --all", "cotenant uninstall --purge"} {
		d, one, _ := twoAgents(t)
		d.Sh("echo .env >.git/info/exclude; for tree in first second; do git worktree add -q ../$tree; echo hunter2 >../$tree/.env; done")
		one.run("git worktree remove first")
		d.Sh("cotenant install; git worktree remove ../second")
		d.Try("cotenant backup restore --vanished").Exits(0).Says("cotenant backup restore ../first").Says("cotenant backup restore ../second")
		d.Sh("grep -r hunter2 ../home/.cache; " + purge)
		d.Try("grep -r hunter2 ../home/.cache").Exits(1)
		d.Prints("cotenant backup restore --vanished 2>&1", "nothing was restored")
	}
}

func TestUninstallPurgesAWorktreesCopiesInTheCache(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo .env >.git/info/exclude; git worktree add -q ../tree; echo hunter2 >../tree/.env")
	agent := newAgent(d.In("../tree"), "claude", "one")
	agent.prompted()
	agent.send("Stop", nil)
	d.Sh("grep -r hunter2 ../home/.cache; cotenant -C ../tree uninstall --purge")
	d.Try("grep -r hunter2 ../home/.cache").Exits(1)
}

func TestUninstallPurgesUnderSettingsThatWereNeverGood(t *testing.T) {
	t.Parallel()
	testkit.Repo(t).Sh("cotenant install; echo [ >.cotenant.toml; rm -f .git/cotenant/settings.json; cotenant uninstall --purge; test ! -e .git/cotenant")
}

func TestAnIgnoredFileThatIsOverwrittenByNameHasVanished(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	told := func(command string) string {
		call := one.begin(one.shellCall(command))
		one.terminal().Sh(command)
		return one.finish(call)
	}
	d.Sh("printf '.env\nmine\nedited\n' >.git/info/exclude; echo key >.env; echo old >edited")
	for _, command := range []string{"echo 1 >mine", "echo 2 >mine", "sed -i s/old/new/ edited"} {
		if notice := told(command); strings.Contains(notice, "left the disk") {
			t.Errorf("after %s: %s", command, notice)
		}
	}
	d.Sh("cotenant backup restore --vanished")
	wantWords(t, told("cp a .env"), "The content of .env left the disk")
	d.Try("cotenant backup restore --vanished").Exits(4).Says(".env: it was overwritten")
	d.Prints("cotenant backup restore .env >/dev/null; cotenant backup restore --vanished; cat .env", "nothing was restored\nkey")
}

func TestBrokenSettingsAreNoFailureOfAHook(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Write(".cotenant.toml", "[bakup]\n")
	one.runsScript(":")
	if report := d.Try("cotenant doctor").Exits(3).Stdout; strings.Contains(report, "answered neutrally") {
		t.Error(report)
	}
}

func TestStatusTellsOfIgnoredFilesThatWentInATerminal(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant install; echo .env >.git/info/exclude; echo key >.env; git clean -qfx")
	d.Try("cotenant status").Says("vanished: work by an unknown writer in .env")
}

func TestThePersonRestoresSomeAndDismissesTheRest(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant install; mkdir sub; echo x | tee wanted scratch sub/old; echo given up >>a; git reset -q --hard; git clean -qfd; mkdir sub")
	d.Try("cd sub; cotenant status").Says("if it was meant: cotenant backup dismiss ..\n")
	d.Try("cotenant backup restore --vanished --dry-run").Says("name them", "cotenant backup dismiss .\n")
	d.Try("cd sub; cotenant backup restore --vanished ../wanted").Exits(0).Says("../a, ../scratch, old", "cotenant backup dismiss ..\n")
	d.Prints("cotenant backup dismiss . >&2; cotenant backup restore --vanished >&2; git status --short", "?? wanted")
}

func TestUnstagingKeepsWhatOnlyTheIndexHeld(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Sh("cotenant install")
		for i, unstage := range []string{"reset -q", "reset -q -- a", "restore --staged a", "rm -qf --cached a", "read-tree --reset HEAD"} {
			d.Sh(fmt.Sprintf("cp a ../a; echo staged%d >a; git add a; cp ../a a; git %s", i, unstage))
			d.Prints("cotenant backup restore --vanished >&2; cat a", fmt.Sprint("staged", i))
			d.Sh("git add a; git commit -qm a")
		}
	})
}

func TestALineTypedOverAfterAResetIsNamed(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant install; echo first >a; git reset -q --hard; echo second >a")
	if status := d.Sh("cotenant status"); strings.Contains(status, "vanished") {
		t.Error(status)
	}
	d.Try("cotenant backup restore --vanished").Exits(4).Says("cotenant backup restore --vanished --rewritten --dry-run a")
	d.Try("cotenant backup restore --vanished --rewritten --dry-run a").Exits(0).Says("+first")
	d.Prints("cotenant backup restore --vanished --rewritten a >&2; cotenant backup restore --vanished >&2; xargs <a", "first second")
}

func TestACorrectionRaisesNoAlarmOnceItIsCommitted(t *testing.T) {
	t.Parallel()
	for _, setup := range []string{"true", "cotenant install"} {
		d, a := oneAgent(t)
		d.Sh(setup)
		a.run("sed -i 's/2/timeout = 30/' src/c")
		d.Sh("sed -i 's/timeout = 30/no limit/' src/c; git add src/c")
		d.Sh(fmt.Sprintf("GIT_COMMITTER_DATE='%d +0000' git commit -qm corrected", time.Now().Add(time.Minute).Unix()))
		d.Prints("cotenant status | grep -c vanished || true", "0")
		d.Try("cotenant backup restore --vanished").Exits(4).Says("--rewritten --dry-run src/c")
		d.Prints("git status --short", "")
	}
}

func TestManyCorrectedFilesShareOneLine(t *testing.T) {
	t.Parallel()
	d, a := oneAgent(t)
	a.run("echo 'timeout = 30' >src/one; echo 'timeout = 30' >src/two; echo 'timeout = 30' >other")
	d.Sh("sed -i s/30/60/ src/one src/two other")
	d.Try("cotenant backup restore --vanished").Exits(4).Says("other, src/one, src/two: some lines")
	d.Try("cotenant backup restore --vanished src").Exits(4).Says("src/one, src/two: some lines", "--rewritten --dry-run src\n")
}

func TestARenameThatAScriptResetsComesBackWhole(t *testing.T) {
	for name, row := range map[string]struct{ setup, work, reset, last string }{
		"plain":            {"true", "true", "HEAD", "20"},
		"edited":           {"true", "echo more >>new", "HEAD", "more"},
		"with CRLF":        {"git config core.autocrlf true; rm old; git checkout -q old", `printf 'more\r\n' >>new`, "HEAD", "more"},
		"to another state": {"echo 21 >>old; git commit -qam next", "echo more >>new", "HEAD~", "more"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Sandbox(t)
			d.Sh("git init -q && seq 20 >old && git add . && git commit -qm first; " + row.setup)
			d.Write("../clean.sh", "git reset -q --hard "+row.reset)
			newAgent(d, "claude", "one").run("git mv old new; " + row.work)
			newAgent(d, "claude", "two").run("sh ../clean.sh")
			d.Try("cotenant backup restore --vanished").Says("restored new")
			d.Prints(`tail -1 new | tr -d '\r'`, row.last)
		})
	}
}

func TestAFileThatWasRenamedBackIsNotDeletedAgain(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	d.Sh("git init -q && seq 20 >old && git add . && git commit -qm first")
	one := newAgent(d, "claude", "one")
	one.run("git mv old new")
	one.run("echo true >../script; sh ../script") // its copy of the uncommitted files notes that old is missing
	one.run("git mv new old")
	d.Sh("cotenant backup restore --vanished")
	d.Prints("git status --porcelain", "")
}

func TestALargeFileWhoseCommitWasTakenBackCanVanish(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant install; cotenant run --as ann large -- truncate -s 33M large; cotenant run --as bob -- true")
	d.Sh("cotenant commit --as ann -m large large; cotenant commit --as ann --undo; git clean -qf")
	d.Prints("cotenant backup restore --vanished >/dev/null; wc -c <large | xargs", "34603008")
}
