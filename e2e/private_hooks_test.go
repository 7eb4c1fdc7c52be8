package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// checkTask fails unless main.sh runs, and upper-cases the word "format" in the file part.
const checkTask = `#!/bin/sh -e
sh -e main.sh
sed s/format/FORMAT/ part >"$TMPDIR/part$$"
cmp -s part "$TMPDIR/part$$" || cat "$TMPDIR/part$$" >part
`

var privateManagers = append(slices.Clip(shieldManagers),
	shieldManager{"husky", ".husky/pre-commit", "lint-staged\n", `echo ./task >.husky/pre-push; echo '{"*": "./task"}' >.lintstagedrc.json; husky`},
	shieldManager{"sh", "hooks/pre-commit", "#!/bin/sh -e\ncd \"$(dirname \"$0\")/..\"\n./task\ngit add -u\n",
		`ln -s ../task hooks/pre-push; git config core.hooksPath "$PWD/hooks"; git add hooks; git commit -qnm link; git push -q --no-verify`},
)

// underEachManagerInPrivate gives a test the commands by which ann commits some files, and pushes.
func underEachManagerInPrivate(t *testing.T, test func(d *testkit.Dir, manager string, commit func(files string) string, push string)) {
	for _, manager := range privateManagers {
		for way, plain := range map[string]bool{"cotenant": false, "plain git": true} {
			t.Run(manager.program+"/"+way, func(t *testing.T) {
				t.Parallel()
				testkit.Need(t, manager.program)
				d := testkit.Repo(t)
				d.Write("task", checkTask)
				d.Write(manager.file, manager.config)
				d.Sh("echo : >lib.sh; echo '. ./lib.sh' >main.sh; seq 9 >part; git add .; git commit -qm setup")
				d.Remote()
				d.Sh(manager.install)
				commit, push := func(files string) string { return "cotenant commit -m ours --mine " + files }, "cotenant push"
				if plain {
					d.Sh("cotenant install")
					push = "git push"
					commit = func(files string) string {
						return "git reset -q; cotenant diff " + files + " | git apply --cached; git commit -m ours"
					}
				}
				test(d.As("ann"), manager.program, commit, push)
			})
		}
	}
}

func TestHooksJudgeTheCommitAndNotTheSharedTree(t *testing.T) {
	t.Parallel()
	underEachManagerInPrivate(t, func(d *testkit.Dir, _ string, commit func(string) string, push string) {
		d.Edit("bob", "lib.sh", "echo 'half( {' >>lib.sh")
		d.Edit("ann", "a", "echo ann >>a")
		d.Sh(commit("a") + "; " + push)

		d.Edit("bob", "lib.sh", "echo 'depth() { :; }' >lib.sh")
		d.Edit("ann", "main.sh", "echo depth >>main.sh")
		d.Sh("./task")
		hookRefuses(d, commit("main.sh"), "private tree of exactly the commit", "lib.sh (bob)")
		d.Sh("git commit -qnm unchecked main.sh")
		d.Try(push).Fails().Says("private tree of exactly what is pushed", "nothing was pushed")
		d.Prints("git log -1 --format=%s origin/main; cat lib.sh; git stash list", "ours\ndepth() { :; }")

		d.Sh("cotenant --as bob commit -m depth lib.sh; " + push)
		d.Prints("git log -1 --format=%s origin/main", "depth")
	})
}

func TestAFormattersChangeComesBackToAPartlyCommittedFile(t *testing.T) {
	t.Parallel()
	underEachManagerInPrivate(t, func(d *testkit.Dir, manager string, commit func(string) string, _ string) {
		d.Edit("ann", "part", "echo format ann >>part")
		d.Edit("bob", "part", "echo format bob >>part")
		if strings.HasPrefix(manager, "pre") { // these fail a hook that changes a file
			hookRefuses(d, commit("part"), "changed part")
		}
		d.Sh(commit("part"))
		d.Prints("git show HEAD:part | tail -n 2 | xargs; tail -n 3 part | xargs; git diff --cached", "9 FORMAT ann\n9 FORMAT ann format bob")
		wantOwner(d, "part", "other certain bob")
	})
}

func TestAFailingLintStagedKeepsALineAddedToACommittedFile(t *testing.T) {
	t.Parallel()
	for _, commit := range []string{"cotenant commit -m ours a", "cotenant install; git add a; git commit -m ours"} {
		t.Run(commit, func(t *testing.T) {
			t.Parallel()
			d := shieldManagers[3].repo(t)
			d.Write("task", "#!/bin/sh\necho neighbour >>\"$HOME/../work/a\"\nfalse\n")
			d.Sh("git rm -q .cotenant.toml; git commit -qnm task task .cotenant.toml")
			d.Edit("ann", "a", "echo ann >>a")
			hookRefuses(d.As("ann"), commit, "hook failed")
			d.Prints("tail -n 2 a | xargs", "ann neighbour")
		})
	}
}

// No hook ends until all have begun, so the commits can be made only if their hooks run side by side.
func TestHooksOfSeveralWritersRunSideBySide(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "[files]\nledgers = ['log']\n")
	d.Sh("touch log; git add .; git commit -qm log")
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\ntouch ~/began-$COTENANT_WRITER\nuntil [ $(ls ~/began-* | wc -l) -eq 5 ]; do sleep 0.05; done\n")
	for _, writer := range []string{"w1", "w2", "w3", "w4", "w5"} {
		d.Edit(writer, "a "+writer, "echo "+writer+" | tee -a a >"+writer)
		d.As(writer).Sh("cotenant append log " + writer)
	}
	d.Sh("for w in w1 w2 w3 w4 w5; do cotenant --as $w commit -m $w --mine & pids=\"$pids $!\"; done; for pid in $pids; do wait $pid; done")
	d.Prints("git status --short; git show HEAD:log | xargs", "w1 w2 w3 w4 w5")
	d.Prints(`for c in $(git rev-list -n 5 HEAD); do git show --format=%s -U0 $c -- a | grep '^+*w' | xargs; done | sort | xargs`, "w1 +w1 w2 +w2 w3 +w3 w4 +w4 w5 +w5")
}

// Each hook begins before any ends, so all start from the same git directory and the same ledger.
func TestHooksThatWriteTheSameFilesAtOnceLoseNothing(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "[files]\nledgers = ['log']\n")
	d.Sh("echo 0 >log; git add .; git commit -qm log; echo 0 | tee .git/runs >.git/last; printf 'w1\\n-\\n-\\nw2\\n-\\n-\\nw3\\n' >.git/table")
	d.Write(".git/hooks/pre-commit", `#!/bin/sh -e
me=$COTENANT_WRITER
touch ~/began-$me
until [ $(ls ~/began-* | wc -l) -eq 3 ]; do sleep 0.05; done
echo $me >>.git/runs
echo $me >.git/last
sed "s/$me/ok/" .git/table >.git/next; mv .git/next .git/table
echo by-$me >>log; git add log
`)
	for _, writer := range []string{"w1", "w2", "w3"} {
		d.Edit(writer, writer, "touch "+writer)
		d.As(writer).Sh("cotenant append log " + writer)
	}
	d.Sh("for w in w1 w2 w3; do cotenant --as $w commit -m $w $w log & pids=\"$pids $!\"; done; for pid in $pids; do wait $pid; done")
	d.Prints("sort .git/runs | xargs; xargs <.git/table", "0 w1 w2 w3\nok - - ok - - ok")
	d.Sh(`test "$(cat .git/last)" = "$(git log -1 --format=%s)"`)
	d.Prints("git status --short; git show HEAD:log | sort | xargs", "0 by-w1 by-w2 by-w3 w1 w2 w3")
}

func TestPlainGitIsToldThatAConfigHookSeesANeighboursWork(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t).NewGit().Init()
	d.Sh("git config hook.lint.event pre-commit; git config hook.lint.command true; cotenant install")
	d.Edit("bob", "b", "echo bob >>b")
	d.Edit("ann", "a", "echo ann >>a")
	d.As("ann").Try("git commit -m x a").Exits(0).Says("config hooks in the shared tree", "use cotenant commit")
}

func TestAFormatterLeavesAWritersStagingTheirs(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\necho formatted >k; echo made >generated; git add k generated\n")
	d.Sh("cotenant install")
	d.Edit("ann", "k m", "echo ann | tee k >m")
	d.Edit("bob", "b", "echo bob >>b")
	d.Sh("cotenant add --as ann k m; git commit -m k")
	d.Prints(tipFiles+"; git show HEAD:k", "generated\nk\nm\nformatted")
}

func TestAHooksChangeKeepsTheLineEndsOnDisk(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\nsed s/ann/ANN/ n >../n; cat ../n >n; git add n\n")
	d.Sh("seq 5 >n; git add n; git commit -qnm n; git config core.autocrlf true")
	d.Edit("ann", "n", "echo ann >>n")
	d.Edit("bob", "b", "echo bob >>b")
	d.Sh("cotenant commit --as ann -m n n")
	d.Prints("tr '\\r\\n' 'R ' <n", "1 2 3 4 5 ANN ")
}
