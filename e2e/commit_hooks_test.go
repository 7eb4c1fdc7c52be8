package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// asNeighbour makes the rest of a hook script act as another process in the tree would.
const asNeighbour = "#!/bin/sh -e\nunset GIT_INDEX_FILE COTENANT_INSIDE COTENANT_WRITER\n"

func TestCommitRunsHooksAsGitDoes(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, d *testkit.Dir) {
		d.Init().Sh("echo B >>b; git add b; mkdir s")
		for _, event := range []string{"pre-commit", "prepare-commit-msg", "commit-msg"} {
			d.Write(".git/hooks/"+event, "#!/bin/sh\necho ${0##*/} $# $2 $GIT_EDITOR $GIT_AUTHOR_NAME ${PWD##*/} $(git diff --cached --name-only -- '[ab]') >>../calls\n")
		}
		d.Write(".git/hooks/post-commit", "#!/bin/sh\ngit log -1 --format=%s >>../calls; exit 1\n")
		d.In("s").Sh("echo A >>../a; cotenant commit -m one ../a; echo A >>../a; cotenant commit -nm two ../a; echo A >>../a; cotenant commit --dry-run ../a")
		d.Prints("cat ../calls", "pre-commit 0 : Test work a\nprepare-commit-msg 2 message : Test work a\ncommit-msg 1 : Test work a\none\n"+
			"prepare-commit-msg 2 message : Test work a\ntwo")
	})
}

func TestCommitRunsConfigHooks(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t).NewGit().Init()
	d.Sh("git config hook.lint.event pre-commit; git config hook.lint.command 'echo linted; false'; echo A >>a")
	commitChangesNothing(d, "cotenant commit -m x a", 1).Says("linted")
}

func TestCommitFailingHookChangesNothing(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo A >>a; echo B >>b; git add b; echo n >n")
	for _, event := range []string{"pre-commit", "prepare-commit-msg", "commit-msg", "reference-transaction"} {
		d.Write(".git/hooks/"+event, "#!/bin/sh\necho objection >&2; exit 7\n")
		commitChangesNothing(d, "cotenant commit -m x a n", 1).Says("objection", "nothing was")
		d.Sh("rm .git/hooks/" + event)
	}
	d.Write(".git/hooks/commit-msg", "#!/bin/sh\n: >\"$1\"\n")
	commitChangesNothing(d, "cotenant commit -m x a", 1).Says("empty")
}

func TestCommitKeepsAHooksMessageAndOneTrailer(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Write(".git/hooks/commit-msg", "#!/bin/sh\nprintf '\\nChange-Id: I1\\n' >>\"$1\"\n")
	d.Sh("echo A >>a; cotenant commit -m subject a")
	d.Prints(tipMessage, "subject\n\nChange-Id: I1\nCotenant-Writer: ann\n")
}

func TestCommitCarriesBackWhatHooksStage(t *testing.T) {
	t.Parallel()
	for _, commit := range []string{"cotenant commit -m x a", "cotenant install; cotenant commit -m x a", "cotenant install; git add a; git commit -m x"} {
		t.Run(commit, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh("echo old >gen; git add gen; git commit -qm gen; echo A >>a; echo B >>b")
			d.Write(".git/hooks/pre-commit", "#!/bin/sh -e\necho formatted >a; echo new >gen; ! git diff --quiet gen || exit 1; git add a gen; echo n >n; cotenant add n; git add -u\n")
			d.Sh(commit)
			d.Prints(tipFiles+"; git show HEAD:a; "+shortState, "a\ngen\nn\nformatted\n M b")
		})
	}
}

func TestCommitRefusesAnotherWritersFileThatAHookStaged(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("bob", "theirs", "echo bob >theirs")
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\ngit add theirs\n")
	d.Sh("echo A >>a")
	commitChangesNothing(d.As("ann"), "cotenant commit -m x a", 1).Says("theirs (bob)")
	d.Write(".cotenant.toml", "[hooks]\ntree = 'shared'\n")
	commitChangesNothing(d.As("ann"), "cotenant commit -m x a", 3).Says("theirs", "bob")
}

func TestCommitRefusesALineThatAHookRestagedForANeighbour(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "a", "echo ann >>a")
	d.Write(".git/hooks/pre-commit", "#!/bin/sh -e\nenv -u GIT_INDEX_FILE -u COTENANT_INSIDE cotenant --as bob run a -- sh -c 'echo bob >>a'; git add a\n")
	d.As("ann").Try("cotenant commit -m x a").Exits(3).Says("bob")
	d.Prints("git log --format=%s; tail -2 a", "first\nann\nbob")
}

func TestCommitThatAFormatterEmptiesIsNotMade(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\ngit show HEAD:a >a; git add a\n")
	d.Try("echo >>a; cotenant commit -m x a").Exits(0).Says("nothing to commit")
	d.Prints("git log --format=%s", "first")
}

func TestCommitNamesTheHiddenFileThatAHookCouldNotStage(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\necho generated >>b; git add b\n")
	d.Try("echo A >>a; echo B >>b; cotenant commit -m x a").Exits(1).Says("hooks cannot stage", ": b")
	d.Sh("cotenant commit -m x a b")
	d.Prints(tipFiles+"; "+shortState, "a\nb")
}

func TestCommitLetsAPostCommitHookPush(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote().Sh("echo p >p; git add p; git commit -qm peer; git push -q")
	d.Write(".git/hooks/post-commit", "#!/bin/sh\ncotenant push\n")
	d.Sh("echo A >>a; echo B >>b; cotenant commit -m pushed a")
	d.Prints("git log --format=%s origin/main; "+shortState, "pushed\npeer\nfirst\n M b")
}

func TestCommitFromACommitsOwnHookIsRefusedNotDeadlocked(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\ncotenant commit -m inner a\n")
	d.Sh("echo A >>a")
	commitChangesNothing(d, "cotenant commit -m x a", 1).Says("cannot run from a hook")
}

func TestCommitFollowsAPlainCommitThatLandsMeanwhile(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, d *testkit.Dir) {
		d.Init().Write(".git/hooks/pre-commit", asNeighbour+"test ! -e n || exit 0\necho n >n; git add n; git commit -qnm plain; echo B >>b; git add b\n")
		d.Sh("echo A >>a; cotenant commit -m ours a")
		d.Prints("git log --format=%s; "+tipFiles+"; git show HEAD:n; "+shortState, "ours\nplain\nfirst\na\nn\nM  b")
	})
}

func TestCommitStopsAtWhatItCannotFollow(t *testing.T) {
	t.Parallel()
	for name, race := range map[string]struct{ flags, meanwhile, options, log string }{
		"the same file":      {"", "echo B >>a; git commit -qnm plain a", "", "plain\nfirst"},
		"an amend":           {"", "git commit -qnm plain --allow-empty", "--amend", "plain\nfirst"},
		"a switch":           {"", "git switch -qc other", "", "first"},
		"a switch, reftable": {"--ref-format=reftable", "git switch -qc other", "", "first"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Sandbox(t)
			if race.flags != "" {
				d = d.NewGit()
			}
			d.Init(race.flags).Write(".git/hooks/pre-commit", asNeighbour+race.meanwhile+"\n")
			d.Try("echo A >>a; cotenant commit -m ours a " + race.options).Exits(4).Says("nothing was committed")
			d.Prints("git log --all --format=%s; grep A a; git diff --cached --name-only; test ! -e .git/index.lock", race.log+"\nA")
		})
	}
}
