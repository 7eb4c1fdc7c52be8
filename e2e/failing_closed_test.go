package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestATypoLeavesALedgerALedger(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(testing.TB) *testkit.Dir{"repository": testkit.Repo, "notes": testkit.Sandbox} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := open(t)
			d.Write(".cotenant.toml", "[files]\nledgers = ['log']\n")
			d.Sh("cotenant append log first; echo 'manifest = []' >>.cotenant.toml")
			a := newAgent(d, "claude", "one")
			if told := a.prompted() + a.run("true"); name == "repository" && strings.Count(told, "last good settings") != 1 {
				t.Errorf("want the agent told once, got %q", told)
			}
			a.denied(a.shellCall("echo other >log"), "is a ledger")
			d.Try("echo other | cotenant write log --take").Exits(3).Says("line 3", "last good settings", "ledger")
			d.Try("cotenant append log second").Exits(0)
		})
	}
}

func TestWithNoGoodSettingsAnAgentMustMendThemFirst(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "[files]\nledger = ['a']\n")
	a := newAgent(d, "claude", "one")
	a.prompted()
	a.denied(a.shellCall("echo other >a"), "line 2", "did you mean files.ledgers?", "mend .cotenant.toml")
	a.denied(a.shellCall("rm b"), "cannot be told")
	a.run("echo more >>a; echo new >c; sed -i.old s/ledger/ledgers/ .cotenant.toml")
	a.denied(a.shellCall("echo other >a"), "is a ledger")
	a.run("rm b")
}

func TestNoFileIsReplacedWithoutItsCopy(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"write m.json --take", "set m.json k 2", "unset m.json k", "update m.json -- tr 1 2"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			const old = `{"k": 1}`
			d := testkit.Repo(t)
			d.Write("m.json", old)
			d.Sh("mkdir .git/cotenant; touch .git/cotenant/objects .git/cotenant/generations")
			d.Try("echo {} | cotenant "+command).Exits(1).Says("no copy", "nothing was changed")
			wantFileContent(d, "m.json", old)

			// Where the git directory is read-only, the user's cache keeps the copy.
			try := boundByPermissions(d)
			d.Sh("rm -r .git/cotenant; chmod a-w .git")
			try("echo {} | cotenant " + command).Exits(0)
			d.Sh("chmod u+w .git; cotenant backup restore m.json")
			wantFileContent(d, "m.json", old)
		})
	}
}

func TestAReplacedContentIsListedEvenIfItsEventIsNot(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo old >c; mkdir -p .git/cotenant/journal; touch .git/cotenant/journal/paths .git/cotenant/generations")
	d.Prints("cotenant update c -- tr o b >&2; cotenant backup restore c >&2; cat c", "old")
}

func TestReadOfATornFileShowsTheNewestGoodCopy(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(_ *testing.T, d *testkit.Dir, _ string) {
		d.Sh("for n in 1 2 3; do cotenant set m.toml n $n; done")
		d.Try("echo 'n = 4' | cotenant write m.toml").Exits(4) // it is kept, but the file never held it
		d.Prints("echo 'n = [' >m.toml; cotenant read m.toml", "n = 3")
	})
}

func TestADamagedRecordOfBranchesSendsNoCommitAstray(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]string{"empty": ": >", "torn": `printf '{"v":1,"bra' >`, "deleted": "rm"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Remote()
			ann, bob, cat := d.As("ann"), d.As("bob"), d.As("cat")
			d.Sh("cotenant install; cotenant branch --as ann one; cotenant branch --as bob two")
			d.Edit("ann", "a", "echo first >>a")
			ann.Sh("cotenant commit -m first --mine")
			d.Edit("ann", "a", "sed s/first/second/ a >../a; cat ../a >a")
			d.Edit("bob", "b", "echo bob >>b")
			d.Edit("cat", "c", "echo cat >c")
			d.Sh(damage + " .git/cotenant/journal/branches.json")
			for _, command := range []string{"cotenant commit -m x --mine", "git commit -m x a", "cotenant push"} {
				ann.Try(command).Fails().Says("was damaged", "cotenant branch NAME", "cotenant branch --leave")
			}
			ann.Prints("cotenant branch one >&2; cotenant commit -m second --mine >&2; git show one:a | xargs", "a1 a2 a3 second")
			for range 2 { // what one writer says holds for no other
				bob.Try("cotenant commit -m x --mine").Exits(3).Says("was damaged")
			}
			bob.Sh("cotenant branch two; cotenant commit -m bob --mine")
			cat.Sh("cotenant branch --leave; cotenant commit -m cat --mine")
			d.As("new").Sh("echo new >d; cotenant commit -m new d")
			d.Prints("git log -2 --format=%s main | xargs; git log -1 --format=%s two", "new cat\nbob")
		})
	}
}

func TestTheRecordOfBranchesIsSyncedBeforeItIsInPlace(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "strace")
	testkit.Repo(t).Prints(`strace -fy -o ../trace -e trace=fsync,fdatasync,rename,renameat,renameat2 cotenant branch one >&2
		grep branches.json ../trace | grep -Eo 'sync|rename' | xargs`, "sync rename")
}

func TestRewindCoversOrNamesASubmodule(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib")
	a := newAgent(d, "claude", "one")
	a.prompted()
	a.writes("a", "mine\n")
	a.writes("lib/b", "mine\n")
	const changed = "; grep -ls mine a lib/a lib/b | xargs"
	a.terminal().Prints("cotenant rewind 1 >&2"+changed, "")
	a.terminal().Prints("cotenant rewind --undo >&2"+changed, "a lib/b")
	a.prompted()
	d.Write("../script", "#!/bin/sh\necho mine >lib/a\n")
	a.run("../script")
	a.terminal().Try("cotenant rewind 2").Exits(0).Says("lib: in this submodule")
}

func TestASaveDuringAFailingLintStagedHasACopy(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "lint-staged")
	d := testkit.Repo(t)
	d.Write(".lintstagedrc.json", `{"a": "./task"}`)
	d.Write("task", "#!/bin/sh\necho saved >>a; exit 1\n") // as if an editor had saved while the task ran
	d.Sh("git add .; git commit -qm settings")
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\nlint-staged\n")
	for _, install := range []struct{ flags, copies string }{{"--no-fsmonitor", "0"}, {"", "1"}} {
		d.Try("cotenant install " + install.flags + "; echo staged >>a; git add a; git commit -m x").Fails()
		d.Prints("tail -n 1 a; cotenant backup list a | grep -cm1 'before git reset' || :", "staged\n"+install.copies)
	}
	d.Prints("cotenant backup restore a >&2; tail -n 1 a", "saved")
}
