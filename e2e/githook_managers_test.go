package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// A hookManager is a real program that writes git hooks. Its one job logs each commit.
type hookManager struct{ program, file, config, install string }

const loggingFrameworkConfig = `default_install_hook_types: [pre-commit, pre-push]
repos:
- repo: local
  hooks:
  - {id: log, name: log, entry: sh -c 'echo ran >>../log', language: system, always_run: true, stages: [pre-commit]}
`

var (
	managerHusky     = hookManager{"husky", ".husky/pre-commit", "echo ran >>../log\n", "husky"}
	managerFramework = hookManager{"pre-commit", ".pre-commit-config.yaml", loggingFrameworkConfig, "pre-commit install"}
	managerLefthook  = hookManager{"lefthook", "lefthook.yml",
		"pre-commit:\n  jobs:\n  - run: echo ran >>../log\npre-push:\n  jobs:\n  - run: 'true'\n", "lefthook install"}
)

func (m hookManager) repo(d *testkit.Dir) *testkit.Dir {
	testkit.Need(d.T, m.program)
	d.Init().Write(m.file, m.config)
	d.Sh("git add " + m.file + "; git commit -m configure")
	d.Remote()
	return d
}

func TestHookManagersBeforeAndAfter(t *testing.T) {
	t.Parallel()
	for _, m := range []hookManager{managerHusky, managerFramework, managerLefthook} {
		t.Run(m.program+" before, and again", func(t *testing.T) {
			t.Parallel()
			testkit.EachGit(t, func(_ *testing.T, d *testkit.Dir) {
				m.repo(d).Sh(m.install + "; cotenant install; cotenant doctor; " + m.install)
				hooksGuard(d)
				d.Prints("cotenant doctor >&2; cat ../log", "ran")
				d.Prints("cotenant uninstall >&2; git status --porcelain; echo A >>a; git commit -qam all >&2; xargs <../log", "ran ran")
			})
		})
		t.Run(m.program+" after", func(t *testing.T) {
			t.Parallel()
			testkit.EachGit(t, func(_ *testing.T, d *testkit.Dir) {
				m.repo(d).Sh("cotenant install; " + m.install)
				if m == managerHusky && d.Sh("git config hook.cotenant-pre-push.event || :") == "" { // git now looks elsewhere
					d.Try("cotenant doctor").Exits(3).Says("displaced", "cotenant install")
					d.Sh("cotenant install")
				}
				hooksGuard(d)
				d.Prints("cotenant doctor >&2; uniq ../log", "ran") // git runs a hook file even after a config hook has refused
			})
		})
	}
}

func TestReinstallingAManagerKeepsTheHookThatItSetAside(t *testing.T) {
	t.Parallel()
	for _, m := range []hookManager{managerFramework, managerLefthook} {
		t.Run(m.program, func(t *testing.T) {
			t.Parallel()
			d := m.repo(testkit.Sandbox(t))
			d.Write(".git/hooks/pre-commit", "#!/bin/sh\necho by hand >>../log\n")
			const commit = "; : >../log; echo A >>a; git commit -qm A a >&2; cat ../log"
			want, files := d.Sh(m.install+" >&2"+commit), d.Sh("grep -l 'by hand' .git/hooks/*")
			d.Prints("cotenant install >&2; "+m.install+" >&2; git status >&2"+commit, want)
			d.Prints("cotenant uninstall >&2; grep -l 'by hand' .git/hooks/*", files)
		})
	}
}

func TestSwitchingAManagerOffLeavesTheConfigHooksOn(t *testing.T) {
	t.Parallel()
	d := managerHusky.repo(testkit.Sandbox(t).NewGit())
	d.Sh("husky; cotenant install")
	hooksGuard(d.With("HUSKY=0"))
}

func TestLefthookSettingsAreLeftAsFound(t *testing.T) {
	t.Parallel()
	for _, local := range []string{"colors: false", "rc: ../own.rc\n"} {
		d := managerLefthook.repo(testkit.Sandbox(t))
		d.Write("lefthook-local.yml", local)
		d.Sh("lefthook install; cotenant install; lefthook validate; cotenant uninstall")
		if got := d.Read("lefthook-local.yml"); got != local {
			t.Errorf("got %q, want %q", got, local)
		}
	}
}

func TestLargeFilesStillReachTheRemote(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git-lfs")
	for name, install := range map[string]string{
		"before": "git lfs install; cotenant install; git lfs install || :",
		"after":  "cotenant install; git lfs install || :",
		"forced": "cotenant install; git lfs install --force",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Remote()
			d.Sh(`git remote set-url origin "file://$PWD/../origin.git"; ` + install)
			d.Sh("git lfs track big; echo large >big; git add .gitattributes big; git commit -m big")
			hooksGuard(d)
			d.Prints("find ../origin.git/lfs/objects -type f -exec cat {} +", "large")
		})
	}
}

func TestFrameworkBuildsOurHooks(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "pre-commit", "go")
	host := &testkit.Dir{T: t, Path: testkit.ProjectRoot()}
	d := testkit.Repo(t)
	d.Sh("git config cotenant.selfInstall false") // so that each check is made by the framework's hook
	for _, name := range []string{"GOMODCACHE", "GOCACHE", "GOFLAGS", "GOPROXY"} {
		d = d.With(name + "=" + host.Sh("go env "+name))
	}
	// A copy of the checkout, so that uncommitted changes are tested too.
	d.With("SOURCE=" + host.Path).Sh(`mkdir ../source; (cd "$SOURCE"; tar cf - go.mod go.sum .pre-commit-hooks.yaml $(find . -name '*.go' -o -name '*.py' -o -name '*.js' -o -name 'page.*')) | tar xf - -C ../source
		cd ../source; git init -q; git add -A; git commit -qm source`)
	d.Write(".pre-commit-config.yaml", strings.Join([]string{
		"repos:", "- repo: file://" + d.In("../source").Path, "  rev: " + d.Sh("git -C ../source rev-parse HEAD"),
		"  hooks: [{id: cotenant-commit}, {id: cotenant-push}]\n",
	}, "\n"))
	d.Sh("git add .pre-commit-config.yaml; git commit -m configure")
	peer := d.Remote()
	d.Sh("pre-commit install -t pre-commit -t pre-push --install-hooks; find ~/.cache/pre-commit -path '*/bin/cotenant' | grep .")

	d.Edit("ann", "a", "echo A >>a")
	d.Edit("bob", "b", "echo B >>b")
	hookRefuses(d, "git commit -am all", "without naming")
	hookRefuses(d, "git add -A; git commit -m all", "mix the work of ann and bob")
	d.Sh("git commit -m A a; git push; git commit -m B b")
	peer.Sh("git pull; git commit --allow-empty -m 'by the peer'; git push")
	pushIsStopped(d, "git push -f", "not fetched")
	pushIsStopped(d, "git fetch; git push -f", "by the peer")
}
