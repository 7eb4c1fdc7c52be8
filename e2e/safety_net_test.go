package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/testkit"
)

// runsScript has an agent run commands that its hook cannot see, and returns what the agent is told afterwards.
func (a *fakeAgent) runsScript(commands string) string {
	a.dir.T.Helper()
	a.dir.Write("../script.sh", commands)
	call := a.begin(a.shellCall("sh ../script.sh"))
	a.terminal().Sh("sh -e ../script.sh")
	if answer := a.finish(call); answer != a.neutral {
		return a.contextOf(a.after, answer)
	}
	return ""
}

// followAll runs every command that a notice offers.
func followAll(d *testkit.Dir, notice string) {
	d.T.Helper()
	for line := range strings.Lines(notice) {
		_, command, _ := strings.Cut(line, "brings it back: ")
		d.Sh(command)
	}
}

func TestAgentIsToldHowToBringBackWhatItsScriptDestroyed(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh(`printf '.env\ndata/\n*.log\n' >.git/info/exclude; echo key >.env; chmod 600 .env; echo start >run.log
		mkdir -m 700 data; ln -s ../a data/link; echo large >data/db; truncate -s 33M data/db; cp data/db dump
		git init -q data/repo; (cd data/repo; echo one >f; echo two >g; git add .; git commit -qm only; echo draft >g)
		git switch -qc side; git commit -q --allow-empty -m side; git switch -q main; echo stashed >b; git stash -q`)
	const state = `cat .env data/repo/f data/repo/g; cksum data/db dump; stat -c '%a %N' .env data data/link
		git -C data/repo status -sb; git rev-parse side stash`
	before := d.Sh(state)
	notice := one.runsScript("echo example >.env; rm -r data; : >dump; echo more >>run.log; git branch -qD side; git stash drop -q")
	wantWords(t, notice, "The content of .env", "The directory data", "dump", "The branch side", "The stash")
	if strings.Contains(notice, "run.log") {
		t.Errorf("a file that only grew is in %q", notice)
	}
	d.Sh("cotenant backup prune --all")
	followAll(d, notice)
	d.Prints(state, before)
}

func TestAgentIsNotToldOfFilesThatItsCommandsKeepRewriting(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh(`printf 'db\nreport\n' >.git/info/exclude; printf '\0000' >db; echo 0 >report`)
	wantWords(t, one.runsScript(`printf '\0001' >db; echo 1 >report`), "report")
	if notice := one.runsScript(`printf '\0002' >db; echo 2 >report`); notice != "" {
		t.Errorf("told %q", notice)
	}
	d.Sh("cotenant backup prune --all; cotenant backup restore db; cotenant backup restore report")
	d.Prints("cat db report | tr -d '\\0'", "11")
}

func TestSafetyNetCoversANotesFolderButNotTheHome(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	d.Sh("mkdir old; echo plan >plan.md; echo idea >old/idea.md; echo key >../home/key")
	followAll(d, newAgent(d, "claude", "one").runsScript("echo x >plan.md; rm -r old"))
	d.Prints("cat plan.md old/idea.md", "plan\nidea")
	atHome := newAgent(d.In("../home"), "claude", "two")
	wantWords(t, atHome.send(atHome.start, nil), "only before a command that names it")
	atHome.runsScript(":")
	d.Try("grep -rl '^key' ../home/.cache").Exits(1)
	d.Sh("cotenant uninstall --user --purge")
	d.Try("grep -rl '^plan' ../home/.cache").Exits(1)
}

func TestSafetyNetKeepsWhatOnlyTheIndexHeld(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("echo staged >a; git add a; echo later >a")
	one.runsScript("git reset -q --hard")
	d.Prints("cotenant backup restore a >/dev/null; cat a", "later")
	d.Prints("cotenant backup restore a $(echo staged | git hash-object --stdin) >/dev/null; cat a", "staged")
}

func TestPurgeTakesTheSafetyNetsCopiesToo(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("git init -q inner; echo .env | tee .git/info/exclude >inner/.git/info/exclude; echo hunter2 | tee .env >inner/.env")
	one.runsScript(":")
	d.Try("cotenant backup list --all").Says("inner/.env  (as it is on disk)")
	d.Sh("cotenant backup purge .env; cotenant -C inner backup purge .env")
	d.Try("grep -r hunter2 .git").Exits(1)
	d.Sh("git branch side $(git commit-tree -m side HEAD^{tree})")
	one.runsScript("git branch -qD side")
	d.Sh("git rev-parse COTENANT_KEPT; cotenant uninstall --purge")
	d.Try("grep -r hunter2 .git || git rev-parse -q --verify COTENANT_KEPT").Exits(1)
}

func TestSafetyNetOutlivesARemovedWorktree(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("echo .env >.git/info/exclude; for tree in first second; do git worktree add -q ../$tree; echo $tree >../$tree/.env; done")
	one.run("git worktree remove first")
	d.Sh("cotenant install; git worktree remove ../second; cotenant backup restore ../first; cotenant backup restore ../second/.env")
	d.Prints("cat ../first/.env ../second/.env", "first\nsecond")
}

func TestAgentIsDeniedWhileWorkCannotBeCopiedAndCanEndThat(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	// No snapshot can be stored. The failpoint keeps the net from copying the file in its place.
	d.Sh(`echo node_modules >.git/info/exclude; mkdir node_modules; echo x >node_modules/x; echo work >'my notes'
		rm -rf .git/cotenant/objects; touch .git/cotenant/objects`)
	one.dir = d.With("COTENANT_FAILPOINT=fail:mirror.copy")
	answer := func(command string) string {
		return one.dir.Run(one.payload(one.before, one.shellCall(command)), "cotenant", "hook", one.kind).Exits(0).Stdout
	}
	for command, denied := range map[string]bool{
		"make": true, "git log --output=b": true, "rm -r node_modules; make": true, "rm a": true,
		"git status": false, "rm -r node_modules": false, "cotenant backup prune --all": false,
	} {
		if got := answer(command); strings.Contains(got, "cannot be copied first: injected failure") != denied {
			t.Errorf("%s got %q", command, got)
		}
	}
	wayOut := offered(t, testkit.JSON[struct {
		HookSpecificOutput struct{ PermissionDecisionReason string }
	}](d.With("ANSWER="+answer("make")), "printenv ANSWER").HookSpecificOutput.PermissionDecisionReason, "echo ")
	if got := answer(wayOut); got != "" {
		t.Fatalf("%s got %q", wayOut, got)
	}
	d.Sh(wayOut)
	if got := answer("make"); got != "" {
		t.Errorf("after %s, make got %q", wayOut, got)
	}
}

func TestDataPastTheLimitIsNamedAndStopsOnlyItsDestruction(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("echo data >.git/info/exclude; mkdir -p data/images; echo rows >data/db")
	// Further names for a few files cost far less than new files.
	for n := range 100_001 {
		name, first := fmt.Sprintf("%s/data/images/%d", d.Path, n), fmt.Sprintf("%s/data/images/%d", d.Path, n-n%1000)
		if name == first {
			d.Write(fmt.Sprint("data/images/", n), "")
		} else if err := os.Link(first, name); err != nil {
			t.Fatal(err)
		}
	}
	wantWords(t, one.send(one.start, nil), "No copy can be kept of data/images")
	d.Try("cotenant doctor").Says("data/images is past the limit")
	followAll(d, one.runsScript("rm data/db"))
	d.Prints("cat data/db", "rows")
	reason := one.denied(one.shellCall("rm -rf data"), "data/images is past the limit")
	one.run("rm data/images/1")
	one.run(offered(t, reason, "mv "))
	one.run("rm -rf data")
}

func TestWorkIsCopiedBeforeGitDiscardsItInATerminal(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Sh("cotenant install; echo .env >.git/info/exclude; mkdir sub; git config alias.wipe 'reset --hard'")
		for command, file := range map[string]string{
			"git reset -q --hard": "a", "cd sub; git checkout -q -- ../a": "a", "git -c x.y=z restore .": "a", "git wipe -q": "a",
			"git clean -qf": "new", "git clean -qfX": ".env", "git stash -qa; git stash drop -q": ".env",
			"echo a | git checkout -q --pathspec-from-file=-": "a", "git diff | git apply -R": "a",
			"bash -c 'git apply -R <(git diff)'": "a", "bash -c 'git apply -R <(git diff; :); :'": "a",
		} {
			d.Write(file, command)
			if result := d.Try("mkdir -p sub; " + command).Exits(0); result.Stdout+result.Stderr != "" {
				t.Errorf("want silence from %s", result)
			}
			d.Prints("! grep -qs git "+file+"; cotenant backup restore "+file+" >/dev/null; cat "+file, command)
		}
	})
}

func TestGitThatOnlyReadsPaysForNoCopyAndNeedsNoCotenant(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Sh(`mkdir ../bin; cp "$(command -v cotenant)" ../bin; ../bin/cotenant install; echo work >a
			git status; git -c x.y=z status; git diff; git diff | cat; git diff | git apply -R --check; git grep work; git stash list; git clean -n; git add a; git reset -q --soft
			cotenant status; cotenant diff; git worktree add -q ../other`)
		d.Prints("cotenant backup list; find .git -name net", "no backups")
		d.Sh("git reset -q; rm ../bin/cotenant")
		without := d.With(`PATH=` + d.Sh(`dirname "$(command -v git)"`) + ":/usr/bin:/bin")
		without.Prints("exec 2>&1; git status -s; echo more >>b; git status -s; git checkout -q a; git status -s", " M a\n M a\n M b\n M b")
	})
}

func TestInstallLeavesTheUsersOwnMonitorAlone(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		const settings = "git config --local --get-regexp core.fsmonitor || true"
		d.Init().Sh("cotenant install")
		d.Try("cotenant doctor").Says("work is copied before git discards it")
		d.Prints("cotenant install", "already installed")
		d.Prints("cotenant install --no-fsmonitor >/dev/null; "+settings, "")
		d.Try("cotenant doctor").Says("core.fsmonitor is not set")
		d.Prints("cotenant install >/dev/null; cotenant uninstall >/dev/null; "+settings, "")
		d.Sh("git config core.fsmonitor false; cotenant install")
		d.Try("cotenant doctor").Exits(0).Says("core.fsmonitor has a value of your own", "git reset --hard")
		d.Prints("cotenant uninstall >/dev/null; "+settings, "core.fsmonitor false")
	})
}

func TestAFileComesBackToAWorktreeThatGitCanNoLongerOpen(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh(`printf '.env\n.trees/\n' >.git/info/exclude; git worktree add -q --detach .trees/x; echo precious >.trees/x/.env
		echo ': >.trees/x/.env; : >.trees/x/.git' >../wipe`)
	one.run("sh ../wipe")
	d.Prints("cotenant backup restore .trees/x/.env >/dev/null; cat .trees/x/.env", "precious")
}

func TestANestedRepositoryComesBackAfterAScriptWritesOverItsOwnFiles(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("echo lib/ >.git/info/exclude; git init -q lib; cd lib; echo one >f; git add f; git commit -qm only")
	if notice := one.runsScript("cd lib; echo two >>f; git commit -qam next; git switch -qc side"); notice != "" {
		t.Errorf("git's own changes gave %q", notice)
	}
	const state = "git -C lib fsck --strict && git -C lib log --all --format='%H %D'"
	before := d.Sh(state)
	for _, files := range []string{"lib/.git", "lib/.git/objects", "lib/.git/HEAD", "lib/.git/refs"} {
		notice := one.runsScript("for f in $(find " + files + " -type f); do chmod u+w $f; : >$f; done")
		d.Try("cotenant backup restore --vanished").Exits(4).Says("cotenant backup restore lib\n")
		wantWords(t, notice, "cotenant backup restore lib")
		followAll(d, notice)
		d.Prints(state, before)
		d.Sh("cotenant backup restore --vanished")
	}
}

func TestEachCommandForADamagedRepositoryIsNeeded(t *testing.T) {
	t.Parallel()
	for _, damage := range []string{"refs/heads/own", "packed-refs"} {
		d, one, _ := twoAgents(t)
		d.Sh(`echo lib/ >.git/info/exclude; git clone -q . lib; cd lib
			work() { git switch -qc $1 main; git commit -q --allow-empty -m $1; }
			work packed; git pack-refs --all; work own; work gone; git switch -q --detach main`)
		const state = "git -C lib for-each-ref"
		before := d.Sh(state)
		followAll(d, one.runsScript("rm lib/.git/refs/heads/gone; : >lib/.git/"+damage))
		d.Prints(state, before)
	}
}

func TestADirectoryComesBackInPlaceOfASymlinkOrAFile(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("echo data/ >.git/info/exclude; mkdir -p data/deep ../other; echo rows >data/db; echo x >data/deep/x; echo other >../other/db")
	for _, replace := range []string{"ln -s ../other data", "ln -s nowhere data", "echo file >data"} {
		followAll(d, one.runsScript("rm -r data; "+replace))
		d.Prints("test ! -L data; cat data/db data/deep/x ../other/db", "rows\nx\nother")
		one.runsScript("rm -r data; " + replace)
		d.Try("cotenant backup restore data/deep/x").Exits(4).Says("cotenant backup restore data\n")
		d.Sh("cotenant backup restore data")
	}
	d.Try("cotenant backup list data").Says("before a restore")
}

func TestWhatATurnLeftInAWorktreeOutlivesAForcedRemoval(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo .env >.git/info/exclude; git worktree add -q ../tree; echo key >../tree/.env")
	agent := newAgent(d.In("../tree"), "claude", "one")
	agent.prompted()
	agent.writes("new", "work\n")
	agent.run("echo changed >a")
	agent.send("Stop", nil)
	d.Sh("git worktree remove --force ../tree; cotenant backup restore ../tree")
	d.Prints("cd ../tree; cat .env new a", "key\nwork\nchanged")
}

func TestBranchesTagsAndStashesThatAreDeletedInATerminalAreKept(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, d *testkit.Dir, flags ...string) {
		const kept = "git reflog --format=%s COTENANT_KEPT | sed 's/.*: //' | sort | xargs"
		d.Init(flags...).Sh(`stash() { echo $1 >a; git stash -qm $1; }; commit() { git commit-tree -m $1 HEAD^{tree}; }
			stash early; stash earlier; cotenant install; git stash drop -q
			git branch side $(commit side); git tag v1 $(commit tagged); git branch merged; git pack-refs --all`)
		d.Prints("exec 2>&1; git branch -qD side merged; git tag -d v1 >/dev/null; "+kept, "earlier side tagged")
		d.Prints(`exec 2>&1; echo late >a; git stash store -m late $(git stash create late); git stash drop -q
			git gc -q --prune=now; git stash clear; git gc -q --prune=now; `+kept, "earlier early late side tagged")
	}
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) { test(t, d) })
	t.Run("reftable", func(t *testing.T) { test(t, testkit.Sandbox(t).NewGit(), "--ref-format=reftable") })
}

func TestADatabaseThatIsMadeAnewIsNamed(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`echo app.db >.git/info/exclude; printf 'rows\0' >app.db; sleep 0.05`)
	if disk.Created(filepath.Join(d.Path, "app.db")).IsZero() {
		t.Skip("this file system does not record when a file was made")
	}
	d.Try(`cotenant run --as bob -- sh -c 'rm app.db; printf "none\0" >app.db'`).Exits(0).Says("app.db")
	d.Try("cotenant backup restore --vanished").Exits(4).Says("cotenant backup restore app.db")
}

func TestASecondLossOfAnIgnoredFileDoesNotHideTheFirst(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`cotenant install; echo .env >.git/info/exclude; for key in real example; do echo $key >.env; git clean -fdxq; done`)
	d.Prints(`cotenant backup restore --vanished 2>&1 | grep -o 'cotenant backup restore .env [0-9a-f]*' | sh >/dev/null
		cotenant backup restore --vanished >/dev/null; cat .env`, "real")
}
