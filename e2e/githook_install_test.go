package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// hooksGuard checks that a sweep and a force push are stopped, and that a named commit and its push are not.
func hooksGuard(d *testkit.Dir) {
	d.T.Helper()
	pushIsStopped(d, "git push -f origin $(git commit-tree -m unrelated HEAD^{tree}):refs/heads/main")
	hookRefuses(d, "echo A >>a; git add -A; git commit -m all", "without naming")
	d.Prints("git reset -q; git add a; git commit -qm named >&2; git push -q origin HEAD:main >&2; "+filesOfLastCommit, "a")
}

const hookSetup = `cat .git/config .git/info/exclude; git status --porcelain --ignored; find . -path ./.git/cotenant -prune -o -path '*hooks/*' -type f -exec cksum {} + | sort`

func TestInstallAndUninstall(t *testing.T) {
	t.Parallel()
	const own = "#!/bin/sh\necho ran >>../log\n"
	for name, prepare := range map[string]func(d *testkit.Dir){
		"an existing hook":       func(d *testkit.Dir) { d.Write(".git/hooks/pre-commit", own) },
		"a hook with no #! line": func(d *testkit.Dir) { d.Sh("cd .git/hooks; echo 'echo ran >>../log' >pre-commit; chmod +x pre-commit") },
		"a linked hook": func(d *testkit.Dir) {
			d.Write("tools/check", own)
			d.Sh("git add tools; git commit -m tools; ln -s ../../tools/check .git/hooks/pre-commit")
		},
		"a hook that goes by its name": func(d *testkit.Dir) {
			d.Write(".git/hooks/pre-commit", "#!/bin/sh\ncase $0 in */pre-commit) echo ran >>../log ;; esac\n")
		},
		"core.hooksPath at the default": func(d *testkit.Dir) {
			d.Write(".git/hooks/pre-commit", own)
			d.Sh("git config core.hooksPath .git/hooks")
		},
		"core.hooksPath outside": func(d *testkit.Dir) {
			d.Write("../other/pre-commit", own)
			d.Sh("git config core.hooksPath ../other")
		},
		"tracked hooks": func(d *testkit.Dir) {
			d.Write("githooks/pre-commit", own)
			d.Sh("git add githooks; git commit -m hooks; git config core.hooksPath githooks")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Sandbox(t)
			if name == "tracked hooks" { // once with config hooks to add and remove as well
				d = d.NewGit()
			}
			d.Init().Remote()
			prepare(d)
			before := d.Sh(hookSetup)
			d.Try("cotenant doctor").Exits(3).Says("not installed")
			d.Prints("cotenant install >&2; cotenant install; cotenant doctor >&2", "already installed")
			hooksGuard(d)
			d.Prints("cat ../log", "ran")
			d.Prints("cotenant uninstall >&2; cotenant uninstall", "nothing was installed")
			d.Prints(hookSetup, before)
			d.Prints("echo A >>a; git commit -qam all; xargs <../log", "ran ran")
		})
	}
}

func TestExistingHooksKeepArgumentsInputAndStatus(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Remote()
		for _, event := range []string{"pre-push", "reference-transaction", "post-index-change"} {
			d.Write(".git/hooks/"+event, "#!/bin/sh\n{ echo "+event+` "$@"; cat; } >>"$HOME/log"`+"\n")
		}
		d.Write(".git/hooks/pre-commit", "#!/bin/sh\necho no thanks; exit 7\n")
		const work = `: >~/log; echo $$ >>a; git add a; git push -q origin main:x main:y; git push -q origin :x :y; git tag t; git tag -d t >&2; cat ~/log`
		want := d.Sh(work)
		d.Sh("cotenant install")
		d.Prints(work, want)
		d.Try("git hook run pre-commit").Says("no thanks").Fails()
		d.Try(".git/hooks/pre-commit").Exits(7)
	})
}

func TestHooksInWorktreesAndSubmodules(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, d *testkit.Dir) {
		d.Init().Remote()
		d.Sh("git worktree add -q ../linked; cd ../linked; cotenant install; cotenant doctor; git worktree add -q ../later")
		hooksGuard(d.In("../linked"))
		hookRefuses(d.In("../later"), "echo A >>a; git add .; git commit -m all", "without naming")
		d.Try("git submodule add -q ../origin.git sub; git commit -m submodule; cotenant doctor").Exits(0).Says("cotenant install -C sub")
		d.Sh("cotenant install -C sub; cd sub; cotenant doctor")
		hooksGuard(d.In("sub"))
		d.Prints("git add sub; git commit -qm bump; "+filesOfLastCommit, "sub")
	})
}

func TestInstallLeavesUnusableHookDirectoriesAlone(t *testing.T) {
	t.Parallel()
	for name, setting := range map[string]string{"empty": "core.hooksPath ''", "global": "--global core.hooksPath ~/shared"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testkit.EachGit(t, func(_ *testing.T, d *testkit.Dir) {
				d.Init().Remote()
				d.Sh("mkdir ~/shared; git config " + setting)
				if install := d.Try("cotenant install"); install.Status != 0 {
					d.Sh("git config core.hooksPath " + hookHint(d, install.Exits(3), "git config core.hooksPath ") + "; cotenant install")
				} else {
					install.Says("only config hooks")
				}
				d.Prints("cotenant doctor >&2; ls ~/shared", "")
				hooksGuard(d)
			})
		})
	}
}

func TestConfigHooks(t *testing.T) {
	t.Parallel()
	d := hookedRepo(testkit.Sandbox(t).NewGit())
	d.Remote()
	blanked := d.With("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.hooksPath", "GIT_CONFIG_VALUE_0=")
	hooksGuard(blanked)
	d.Edit("bob", "b", "echo B >>b")
	blanked.Try("git stash").Fails().Says("nothing was stashed")

	d.Write(".cotenant.toml", "[staging]\nsweep = 'warn'\n")
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\n")
	for _, prepare := range []string{":", "cotenant install"} {
		for _, shell := range []*testkit.Dir{d, blanked} {
			if result := shell.Try(prepare + "; echo A >>a; git commit -am all").Exits(0); strings.Count(result.Stderr, "without naming") != 1 {
				t.Fatalf("want one warning from %s", result)
			}
		}
	}
}

func TestHooksFindTheBinary(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Remote()
		odd := filepath.Join(d.Path, "..", `it's "my" $bin \n`, "cotenant")
		d.Run("", "sh", "-ec", `mkdir "${1%/*}"; cp "$2" "$1"; "$1" install`, "sh", odd, testkit.Binary).Exits(0)
		short := d.With("PATH=" + filepath.Dir(d.Sh("command -v git")) + ":/usr/bin:/bin")
		hooksGuard(short)
		if err := os.Remove(odd); err != nil {
			t.Fatal(err)
		}
		hookRefuses(short, "echo A >>a; git add a; git switch -c still-works; git commit -m A", "cannot find the cotenant program", "cotenant install")
		hooksGuard(d) // now from PATH
	})
}

func TestInstallOptions(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, d *testkit.Dir) {
		d.Init().Sh("echo A >>a; git add a; cotenant install; cotenant install --no-reference-transaction; git commit -m 'staged before'")
		d.Edit("bob", "b", "echo B >>b")
		d.Try("git stash; git stash pop; cotenant doctor").Exits(0).Says("git stash is not guarded")
		d.Try("cotenant uninstall >/dev/null; cotenant backup list b").Exits(0).Says("bob")
		d.Sh("cotenant uninstall --purge; test ! -e .git/cotenant")
	})
}

func TestDoctorFixesWork(t *testing.T) {
	t.Parallel()
	d := hookedRepo(testkit.Sandbox(t))
	for _, c := range []struct {
		hazard, says, before string
		status               int
	}{
		{"git config rebase.autoStash true", "autostash", "fix: ", 3},
		{"git config core.hooksPath ../elsewhere", "displaced", "fix: ", 3},
		{"chmod -x ../elsewhere/pre-push", "pre-push hook was displaced", "fix: ", 3},
		{"mkdir -p ~/.cache/pre-commit; echo B >>b; git diff >~/.cache/pre-commit/patch1-1; git checkout b", "not in the tree", "are wanted: ", 0},
	} {
		_, rest, _ := strings.Cut(d.Try(c.hazard+"; cotenant doctor").Exits(c.status).Says(c.says).Stdout, c.before)
		fix, _, _ := strings.Cut(rest, "\n")
		d.Prints(fix+" >&2; cotenant doctor | grep -v ^ok || :", "")
	}
	d.Write("package.json", `{"lint-staged": {}}`)
	d.Try("touch -t 200101010000 .git/index.lock; echo 'x = 1' >.cotenant.toml; cotenant doctor --json").Exits(3).
		Says("index.lock has been there", "stash stack", `"config"`)
}

func TestLinesAddedToOurHookAreKept(t *testing.T) {
	t.Parallel()
	for _, next := range []string{"cotenant install", "cotenant uninstall", "true"} {
		d := testkit.Repo(t)
		d.Sh("cotenant install; echo 'echo own check; exit 1' >>.git/hooks/pre-commit; " + next + "; echo more >>a; git add a")
		d.Try("git commit -m more").Fails().Says("own check")
	}
	d := testkit.Repo(t)
	d.Sh("cotenant install")
	d.Write(".git/hooks/pre-commit", strings.Replace(d.Read(".git/hooks/pre-commit"), "\ncotenant=", "\necho inserted\ncotenant=", 1))
	d.Try("cotenant uninstall; grep inserted .git/hooks/pre-commit.edited-*").Exits(0).Says("kept a copy")
}

func TestAnExistingHookKeepsItsNameAndItsNeighbours(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write("../dispatch", "#!/bin/sh\n: \"$(readlink \"$0\")\"\nexec \"$(dirname \"$0\")/$(basename \"$0\").own\"\n")
	d.Write(".git/hooks/pre-commit.own", "#!/bin/sh\necho own check\n")
	d.Sh("ln -s ../../../dispatch .git/hooks/pre-commit; cotenant install")
	d.Try("git commit --allow-empty -m more").Exits(0).Says("own check")
	d.Prints("cotenant uninstall >/dev/null; ls -d .git/hooks*", ".git/hooks")
}

func TestInstallLeavesATrackedProgramAlone(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".githooks/pre-commit", "#!/usr/bin/env perl\n")
	d.Sh("git add .githooks; git commit -qm hooks; git config core.hooksPath .githooks")
	d.Try("cotenant install").Exits(0).Says("left alone")
	d.Prints("git status --porcelain", "")
}

func TestALinkedHookFindsItsHomeAndOutlastsAppendedLines(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write("scripts/lint", "#!/bin/sh\necho linted\n")
	d.Write("scripts/hook", "#!/bin/sh\nexec \"$(dirname \"$0\")/$(dirname \"$(readlink \"$0\")\")/lint\"\n")
	d.Sh("ln -s ../../scripts/hook .git/hooks/pre-commit; cotenant install")
	d.Try("git commit --allow-empty -m one").Exits(0).Says("linted")
	d.Try("echo true >>.git/hooks/pre-commit; cotenant uninstall; git commit --allow-empty -m two").Exits(0).Says("no longer runs", "linted")
}

func TestInstallReplacesTheScriptsOfAnotherVersion(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	d.Sh(`cotenant install; sed -i 's/^cotenant=/: as another version had it\n&/' .git/hooks/pre-commit .git/cotenant/hooks/pre-commit`)
	d.Try("cotenant doctor").Says("another version", "cotenant install")
	d.Prints("cotenant install >&2; cotenant doctor | sed /^ok/d; ls .git/hooks | grep pre-commit | grep -v sample", "pre-commit")
	hooksGuard(d)
}
