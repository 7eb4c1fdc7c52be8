package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestCommitRecoversAtEveryStep(t *testing.T) {
	t.Parallel()
	for step, lands := range map[string]bool{"plan": false, "prepared": false, "index": true, "ref": true, "record": true} {
		for _, way := range []string{"kill", "fail", "kill reftable"} {
			t.Run(way+" at "+step, func(t *testing.T) {
				t.Parallel()
				d, flags := testkit.Sandbox(t), ""
				action, format, _ := strings.Cut(way, " ")
				if format != "" {
					d, flags = d.NewGit(), "--ref-format="+format
				}
				d.Init(flags).Sh("echo A >>a; echo n >n; echo B >>b; git add b")
				d.As("ann").With("COTENANT_FAILPOINT=" + action + ":land." + step).Try("cotenant commit -m ours a n").Fails().Says("failpoint reached")
				d.Sh("echo later >>a; cotenant --as bob status")
				want := "first\n M a\nM  b\n?? n"
				if lands {
					want = "ours\nfirst\n M a\nM  b"
				}
				d.Prints("git log --format=%s; "+shortState+"; tail -2 a", want+"\nA\nlater")
				d.Sh("git -c core.filesRefLockTimeout=9000 -c reftable.lockTimeout=9000 commit -qm plain; test ! -e .git/cotenant/pending")
				d.Prints(tipFiles, "b")
			})
		}
	}
}

func TestCommitRecoveryLeavesOthersLocks(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"plan", "prepared", "index", "ref", "record"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.With("COTENANT_FAILPOINT=kill:land." + step).Try("echo A >>a; cotenant commit -m ours a").Fails().Says("failpoint reached")
			const locks = ".git/index.lock .git/HEAD.lock .git/refs/heads/main.lock"
			d.Sh("while [ -e .git/HEAD.lock ] || [ -e .git/refs/heads/main.lock ]; do sleep 0.05; done; rm .git/index.lock; touch " + locks)
			d.Sh("cotenant status --timeout 100ms; rm " + locks)
			d.Sh("cotenant commit -m ours a")
			d.Prints("git log --format=%s; "+shortState, "ours\nfirst")
		})
	}
}

func TestCommitRecoversWhenGitWasKilledWithIt(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, d *testkit.Dir) {
		d.Init().Write(".git/hooks/reference-transaction", "#!/bin/sh\n[ $1 = prepared ] || exit 0\nrm \"$0\"; kill -9 $(cat ../pid) $PPID\n")
		d.Try("echo A >>a; echo $$ >../pid; exec cotenant commit -m ours a").Exits(-1)
		d.Sh("test -e .git/refs/heads/main.lock; test -e .git/index.lock; cotenant status")
		d.Prints("git commit -qm plain a; git log --format=%s", "plain\nfirst")
	})
}

func TestCommitRecoveryNeverRevertsALaterCommit(t *testing.T) {
	t.Parallel()
	const plainCommit = "rm .git/index.lock; git -c core.filesRefLockTimeout=9000 commit -qm plain "
	for step, later := range map[string]struct{ script, want string }{
		"index":  {"echo B >>b; " + plainCommit + "b", "plain\nfirst\n M a"},
		"record": {"git show HEAD^:a >a; " + plainCommit + "a", "plain\nours\nfirst"},
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.With("COTENANT_FAILPOINT=kill:land." + step).Try("echo A >>a; cotenant commit -m ours a").Fails().Says("failpoint reached")
			d.Sh(later.script + "; cotenant status")
			d.Prints("git log --format=%s; "+shortState, later.want)
		})
	}
}

func TestCommitKilledDuringAHookLeavesNoLock(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\nrm \"$0\"; kill -9 $(cat ../pid)\n")
	d.Try("echo A >>a; echo B >>b; echo $$ >../pid; exec cotenant commit -m ours a").Exits(-1)
	d.Prints("git add b; git ls-files -t; cotenant commit -m again a >&2; "+shortState, "H a\nH b\nM  b")
}

func TestCommitAndAddRepairAStaleIndex(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{"add b": "M  b", "commit -m B b": ""} {
		d := testkit.Repo(t)
		d.Sh("cp .git/index ../stale; echo A >>a; echo n >n; cotenant commit -m A a n; cp ../stale .git/index; echo B >>b")
		d.Try("cotenant " + command).Exits(0).Says("repaired")
		d.Prints(shortState, want)
		d.Prints("git show HEAD:n; git show HEAD:a | tail -1", "n\nA")
	}
}

func TestAPlainCommitDoesNotTakeAHalfLandedOne(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	// Its message is being checked, after pre-commit, when bob's commit is killed between the index and the branch.
	d.Write(".git/hooks/prepare-commit-msg", "#!/bin/sh\nrm \"$0\"\nCOTENANT_FAILPOINT=kill:land.ref cotenant --as bob commit -m bob b\nsleep 0.2\n")
	d.Sh("cotenant install; echo bob >>b; echo person >>a; git add a")
	d.Try("git commit -m person").Fails().Says("landing at the same moment")
	d.Sh("cotenant status && git commit -qm person")
	d.Prints("git log -2 --format=%s --name-only", "person\n\na\nbob\n\nb")
}
