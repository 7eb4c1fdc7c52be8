package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// hookedRepo makes the sandbox a repository with the git hooks installed.
func hookedRepo(sandbox *testkit.Dir, flags ...string) *testkit.Dir {
	sandbox.T.Helper()
	sandbox.Init(flags...).Sh("cotenant install")
	return sandbox.With("GIT_EDITOR=true")
}

// eachHookedRepo runs a subtest on each git, in a repository with the hooks installed.
func eachHookedRepo(t *testing.T, name string, test func(d *testkit.Dir)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		testkit.EachGit(t, func(_ *testing.T, sandbox *testkit.Dir) { test(hookedRepo(sandbox)) })
	})
}

// hookRefuses checks that a script fails for the given reasons and leaves HEAD where it was.
func hookRefuses(d *testkit.Dir, script string, reasons ...string) testkit.Result {
	d.T.Helper()
	head := d.Sh("git rev-parse HEAD")
	result := d.Try(script).Fails().Says(reasons...)
	d.Prints("git rev-parse HEAD", head)
	return result
}

// hookHint returns the command that a refusal offers after the given words.
func hookHint(d *testkit.Dir, refusal testkit.Result, words string) string {
	d.T.Helper()
	_, rest, _ := strings.Cut(refusal.Says(words).Stderr, words)
	command, _, _ := strings.Cut(rest, "\n")
	return command
}

const filesOfLastCommit = "git diff-tree -r --no-commit-id --name-only HEAD | xargs"

func TestHooksStopSweeps(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, sandbox *testkit.Dir) {
		d := hookedRepo(sandbox)
		d.Sh("mkdir dir; echo x >dir/x.go; echo A >>a; echo B >>b; git config alias.all 'add -A'; git config alias.ca 'commit -a'")
		for _, sweep := range []string{
			"git add -A && git commit", "git add . && git commit", "git add -u && git commit", "git add :/ && git commit",
			"git add dir && git commit", "git add '*.go' && git commit", "git stage --al && git commit", "git all && git commit",
			"cd dir && git add . && git commit", "cd dir && git add .. && git commit", "git -C dir add -A && git commit",
			"git add -A && git status && git commit", "git add -A && git reset -q -- b && git commit",
			"git commit -a", "git commit -qa", "git ca", "git commit .", "git commit -i .",
		} {
			hookRefuses(d, sweep+" -m swept", "without naming")
			d.Prints("git reset -q; tail -qn1 a b dir/x.go | xargs", "A B x")
		}
	})
}

func TestHooksLetHonestCommitsThrough(t *testing.T) {
	t.Parallel()
	const diverge = "git switch -qc side; echo S >>a; echo n >n; git add a n; git commit -m side; git switch -q main; echo M >>a; git commit -m main a; echo B >>b; "
	for name, c := range map[string]struct{ script, files string }{
		"named files":          {"echo A >>a; echo B >>b; git add a; git commit -m 1; echo A >>a; git commit -m 2 a; echo A >>a; git add -A -- a; git commit -m 3", "a"},
		"odd names":            {"mkdir d; cd d; touch ./-x '[b]' 'c d' é; git add -- -x '[b]' 'c d' é; git commit -m 1; echo A >>../a; git add ../a; git commit -m 2", "a"},
		"patches":              {"echo A >>a; echo B >>b; printf 'y\\nn\\n' | git add -p; git commit -m 1; echo y | git commit -p -m 2", "b"},
		"a patch that undoes":  {"seq 30 >a; git commit -m 1 a; sed -i.x 1d a; git commit -m 2 a; seq 31 >a; printf 'y\\nn\\n' | git commit -p -m 3", "a"},
		"intent to add":        {"echo n >n; echo A >>a; git add -N .; git add a; git commit -m 1", "a"},
		"mv and rm":            {"mkdir d; git mv a d; git commit -m 1; git mv d e; git commit -m 2; git rm -r e; git commit -m 3; git rm --cached b; git commit -m 4", "b"},
		"a deleted file":       {"rm a; git add a; git commit -m 1", "a"},
		"a merge in conflict":  {diverge + "git merge side || echo both >a; git add a; git commit -m merge; git diff --quiet HEAD -- a; git commit -m 2 b", "b"},
		"a squashed merge":     {diverge + "git merge --squash side || echo both >a; git add a; git commit -m squash", "a n"},
		"add -u in a conflict": {diverge + "git checkout b; git cherry-pick side || echo both >a; git add -u; git cherry-pick --continue", "a n"},
		"a rebase":             {diverge + "git checkout b; git rebase side || echo both >a; git add a; git rebase --continue; git rebase -f -x 'git commit --amend -m again' side", "a"},
		"reverts":              {"echo A >>a; git commit -m 1 a; git revert HEAD; git revert -n HEAD; echo later >>a; git commit -m 3", "a"},
		"an old version":       {"echo A >>a; git commit -m 1 a; git restore --staged -s HEAD~ a; git commit -m 2", "a"},
		"a soft reset":         {"git rm --cached b; git commit -m 1; echo A >>a; git add a; git commit -m 2; git reset --soft HEAD~2; git commit -m both", "a b"},
		"amending one's own":   {"echo A >>a; git commit -m 1 a; echo B >>b; git add b; git commit --amend -m 2", "a b"},
		"stash and pop":        {"echo n >n; git add n; echo A >>a; git stash; git stash pop; git commit -m 1", "n"},
		"an orphan branch":     {"git checkout --orphan new; git commit -m root; echo A >>a; git commit -m 2 a", "a"},
		"a directory of one's own": {
			"export COTENANT_WRITER=ann; mkdir d; cotenant run d/x d/y -- touch d/x d/y; echo B >>b; git add d; git commit -m 1", "d/x d/y",
		},
	} {
		eachHookedRepo(t, name, func(d *testkit.Dir) {
			d.Sh(c.script)
			d.Prints(filesOfLastCommit, c.files)
		})
	}
}

func TestHooksLetAWriterReuseAnothersCommit(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, sandbox *testkit.Dir) {
		d := hookedRepo(sandbox)
		d.Edit("bob", "a", "git switch -qc side; echo B >>a")
		d.As("bob").Sh("git commit -m B a")
		for i, reuse := range []string{"git merge --squash side", "git cherry-pick -n side", "git checkout side -- a", "git merge -q side; git reset --soft HEAD~"} {
			d.As("ann").Prints(fmt.Sprintf("{ git switch -c try%d main; %s; git commit -m reused; } >&2; git show HEAD:a | tail -n1", i, reuse), "B")
		}
	})
}

func TestSweepRefusalWaysOut(t *testing.T) {
	t.Parallel()
	eachHookedRepo(t, "each works", func(d *testkit.Dir) {
		d = d.As("ann")
		for _, way := range []func(testkit.Result) string{
			func(r testkit.Result) string { return hookHint(d, r, "by name: ") },
			func(r testkit.Result) string {
				return hookHint(d, r, "git add yours by name: ") + "; git add a; git commit -m mine"
			},
			func(testkit.Result) string { return "git commit -m mine -- a" },
			func(testkit.Result) string { return "git reset -q -- b; cotenant add a; git commit -m mine" },
		} {
			d.Edit("ann", "a", "echo A >>a")
			d.Sh(way(hookRefuses(d, "echo B >>b; git add -A; git commit -m all", "a (yours)")))
			d.Prints(filesOfLastCommit, "a")
		}
		d.Sh("git commit --no-verify -am all")
	})
	eachHookedRepo(t, "more files than a hint can list", func(d *testkit.Dir) {
		d.Sh(hookHint(d, hookRefuses(d, "touch $(seq 30); git add -A; git commit -m all"), "git add yours by name: "))
		d.Prints("git diff --cached --name-only", "")
	})
	eachHookedRepo(t, "the rule can be relaxed", func(d *testkit.Dir) {
		d.Write(".cotenant.toml", "[staging]\nsweep = 'warn'\n")
		d.Try("echo A >>a; git commit -am 1").Exits(0).Says("without naming")
		d.Write(".cotenant.toml", "[staging]\nsweep = 'allow'\n")
		d.Prints("git add -A; git commit -qm 2 2>&1", "")
	})
}

func TestPreCommitRefusals(t *testing.T) {
	t.Parallel()
	eachHookedRepo(t, "what another writer staged", func(d *testkit.Dir) {
		d.As("bob").Sh("echo B >>b; git add b")
		hookRefuses(d.As("ann"), "git commit -m theirs", "staged by bob")
		refusal := hookRefuses(d.As("ann"), "echo A >>a; git add a; git commit -m A", "b (staged by bob)")
		hookRefuses(d, "git commit -m both", "ann", "bob")
		d.As("ann").Sh(hookHint(d, refusal, "leaves theirs staged: "))
		d.Prints(filesOfLastCommit, "a")
		d.Prints("git commit -qm 'for bob'; "+filesOfLastCommit, "b")
	})
	eachHookedRepo(t, "what is staged while hooks run", func(d *testkit.Dir) {
		d.Write(".git/hooks/pre-commit", "#!/bin/sh\nunset GIT_INDEX_FILE COTENANT_INSIDE\necho B >>b; COTENANT_WRITER=bob git add b\n")
		hookRefuses(d.As("ann"), "cotenant install; echo A >>a; git add a; git commit -m A", "staged by bob")
	})
	eachHookedRepo(t, "another writer's lines in a named file", func(d *testkit.Dir) {
		d.Edit("bob", "a", "echo B >>a")
		d.Edit("ann", "a", "echo A >>a")
		d.As("ann").Sh(hookHint(d, hookRefuses(d.As("ann"), "git commit -m A -- a", "bob"), "your own lines: "))
		d.Prints("git show HEAD:a | xargs; xargs <a", "a1 a2 a3 A\na1 a2 a3 B A")
	})
	eachHookedRepo(t, "amending another writer's commit", func(d *testkit.Dir) {
		d.As("bob").Sh("echo B >>b; git commit -m B -- b")
		hookRefuses(d.As("ann"), "git commit --amend -m A2", "by bob")
		hookRefuses(d, "git commit --amen -m A2", "by bob")
		d.As("bob").Sh("git commit --amend -m B2")
	})
	eachHookedRepo(t, "a stale private index", func(d *testkit.Dir) {
		d.Sh("cp .git/index .git/iA; echo B >n; echo B >>b; git add n b; git commit -m B")
		private := d.With("GIT_INDEX_FILE=.git/iA")
		private.Sh(hookHint(d, hookRefuses(private, "echo A >>a; git add a; git commit -m A", "stale"), "commit again: "))
		private.Prints("git commit -qm A; "+filesOfLastCommit, "a")
	})
	eachHookedRepo(t, "a stale shared index", func(d *testkit.Dir) {
		d.Sh("cp .git/index ../old; echo B >>b; git add b; git commit -m B; cp ../old .git/index; echo A >>a; git add a")
		hookRefuses(d, "git commit --no-verify -m A", "stale")
		d.Try("cotenant doctor").Exits(3).Says("stale")
		d.Sh(hookHint(d, hookRefuses(d, "git commit -m A", "stale"), "commit again: "))
		d.Prints("git commit -qm A; "+filesOfLastCommit, "a")
	})
	eachHookedRepo(t, "a vanished index", func(d *testkit.Dir) {
		hookRefuses(d, "mv .git/index ../saved; git commit -m A", "still on disk")
	})
	eachHookedRepo(t, "ledgers and manifests", func(d *testkit.Dir) {
		d.Write(".cotenant.toml", "[files]\nledgers = ['a']\nmanifests = ['*.json']\n")
		d.Sh("echo a4 >>a; echo '{}' >m.json; git add a m.json; git commit -m 1; git revert HEAD; git revert HEAD")
		hookRefuses(d, "echo '{' >m.json; git commit -m 2 m.json", "not valid JSON")
		d.Sh(hookHint(d, hookRefuses(d, "echo a1 >a; git commit -m 2 a", "line 2"), "rotation, once you have read it: "))
	})
	eachHookedRepo(t, "none for damaged records or configuration", func(d *testkit.Dir) {
		d.As("ann").Sh("echo A >>a; git add a; git commit -m 1")
		d.Sh(`find .git/cotenant -name '*.json*' | while read -r f; do echo '{broken' >"$f"; done; echo '[' >.cotenant.toml`)
		d.As("ann").Prints("echo B >>b; git add b; git commit -qm 2; "+filesOfLastCommit, "b")
	})
}

func TestStashVeto(t *testing.T) {
	t.Parallel()
	eachHookedRepo(t, "only for others' work", func(d *testkit.Dir) {
		d.Edit("bob", "b", "echo B >>b")
		d.Edit("ann", "a", "echo A >>a")
		ann := d.As("ann")
		for _, stash := range []string{"git stash", "git stash -q", "git stash push -m x", "git stash save x", "git stash -- b", "echo n >n; git stash -u -- n"} {
			ann.Try(stash).Fails().Says("nothing was stashed")
			d.Prints("git stash list; tail -qn1 a b | xargs", "A B")
		}
		ann.Sh("git stash push -- a; git pack-refs --all; git gc -q; git stash pop; git stash store $(git stash create); git stash drop")
		ann.Sh("cotenant adopt n && git stash push -u -- n")
		d.Prints("tail -qn1 a b | xargs", "A B")
	})
}

func TestHooksInOtherFormats(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"--object-format=sha256", "--ref-format=reftable"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			d := hookedRepo(testkit.Sandbox(t).NewGit(), format)
			d.Sh("git init -q --bare " + format + " ../origin.git; git remote add origin ../origin.git; git push -u origin main; git push origin main:x; git push origin :x")
			hookRefuses(d, "echo A >>a; git commit -am all", "without naming")
			d.Try("git commit --no-verify --amend -m other a; git push -f").Fails().Says("nothing was pushed")
		})
	}
	t.Run("an unborn branch", func(t *testing.T) {
		t.Parallel()
		d := testkit.Sandbox(t)
		d.Try("git init -q; cotenant install; touch a b; git add .; git commit -m all").Fails().Says("without naming")
		d.Prints("git reset -q -- a b; git add a; git commit -qm one; git ls-files", "a")
	})
}

func TestHooksPassWhatWasCommittedBefore(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"a sweep that was then named": "echo more >>a; git add -A; cotenant commit -m draft a; git reset --soft HEAD~; git commit -m again",
		"an amended cherry-pick": `git switch -qc side; echo B >>b; cotenant --as bob commit -m B b; git switch -q main
			echo A >>a; git commit -m A a; git cherry-pick side; git commit --amend -m backport`,
		"a squashed ledger": `printf '[files]\nledgers = ["a"]\n' >.cotenant.toml; echo 'a merge=union' >.git/info/attributes
			git switch -qc side; echo side >>a; git commit -m side a; git switch -q main; echo main >>a; git commit -m main a
			git switch -q side; git merge --no-edit main; git switch -q main; git merge --squash side; git commit -m squashed`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.Repo(t).As("ann").Sh("cotenant install; " + script)
		})
	}
}

func TestHooksForgiveNoMoreThanWasCommittedBefore(t *testing.T) {
	t.Parallel()
	for words, script := range map[string]string{
		"swept": "echo B >>b; cotenant --as bob commit -m B b; git reset -q HEAD~; git add -A; git commit -m sweep",
		"by bob": `git switch -qc side; echo B >>b; cotenant --as bob commit -m B b; git switch -q main
			echo A >>a; git commit -m A a; COTENANT_WRITER=bob git cherry-pick side; git commit --amend -m mine`,
		"is a ledger": `printf '[files]\nledgers = ["a"]\n' >.cotenant.toml; git switch -qc side; echo side >>b; git commit -m side b
			git switch -q main; git merge --squash side; cotenant commit -m squashed b; echo a3 >a; git commit -m cut a`,
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			testkit.Repo(t).As("ann").Try("cotenant install; "+script).Fails().Says("cotenant: error", words)
		})
	}
}
