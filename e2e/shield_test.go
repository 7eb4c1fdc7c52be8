package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
)

// shieldTask is what each manager runs. It lasts until the neighbour has appended a few times, and fails on request.
const shieldTask = `#!/bin/sh
echo ran >>../ran
echo ran >../running
while [ -e ../neighbour ] && [ -e ../running ]; do sleep 0.02; done
[ ! -e ../format ] || echo formatted >a
[ ! -e ../fail ]
`

const shieldFrameworkConfig = `repos:
- repo: local
  hooks:
  - {id: task, name: task, entry: ./task, language: system, always_run: true, pass_filenames: false, stages: [pre-commit, pre-push]}
`

type shieldManager struct{ program, file, config, install string }

var shieldManagers = []shieldManager{
	{"pre-commit", ".pre-commit-config.yaml", shieldFrameworkConfig, "pre-commit install -t pre-commit -t pre-push"},
	{"prek", ".pre-commit-config.yaml", shieldFrameworkConfig, "prek install -t pre-commit -t pre-push -t commit-msg -t post-commit"},
	{"lefthook", "lefthook.yml", "pre-commit:\n  jobs:\n  - run: ./task {staged_files}\n    stage_fixed: true\npre-push:\n  jobs:\n  - run: ./task\n", "lefthook install"},
	{"lint-staged", ".lintstagedrc.json", `{"*": "./task"}`, `printf '#!/bin/sh\nlint-staged\n' >.git/hooks/pre-commit; cp task .git/hooks/pre-push; chmod +x .git/hooks/pre-commit`},
}

// underEachManager runs a test in a repository with a remote, for each manager, with cotenant's commands and with git's.
func underEachManager(t *testing.T, test func(d *testkit.Dir, manager string, plain bool)) {
	for _, manager := range shieldManagers {
		for way, plain := range map[string]bool{"cotenant": false, "plain git": true} {
			t.Run(manager.program+"/"+way, func(t *testing.T) {
				t.Parallel()
				d := manager.repo(t)
				if plain {
					d.Sh("cotenant install")
				}
				test(d, manager.program, plain)
			})
		}
	}
}

func (m shieldManager) repo(t *testing.T) *testkit.Dir {
	testkit.Need(t, m.program)
	d := testkit.Repo(t)
	d.Write("task", shieldTask)
	d.Write(m.file, m.config)
	d.Write(".cotenant.toml", "[files]\nledgers = [\"log\"]\n[hooks]\ntree = \"shared\"\n")
	d.Sh("seq 20 >part; echo clean >clean; echo log >log; git add .; git commit -qm setup")
	d.Remote()
	d.Sh(m.install)
	return d
}

// besideANeighbour runs a script while lines are appended to the busy files throughout, and to the
// late ones from when the task first runs. No line may be lost, nor be off the disk at any look.
func besideANeighbour(d *testkit.Dir, script string, busy, late []string) testkit.Result {
	d.T.Helper()
	d.Sh("rm -f ../running; touch ../neighbour")
	want := map[string]string{}
	add := func(name string) {
		path := filepath.Join(d.Path, name)
		content, _ := os.ReadFile(path)
		if expected, known := want[name]; known && string(content) != expected && !d.T.Failed() {
			d.T.Errorf("%s has %d bytes on disk, want %d", name, len(content), len(expected))
		}
		line := fmt.Sprintln("neighbour", len(content))
		file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
		if err == nil {
			_, err = file.WriteString(line)
			_ = file.Close()
		}
		if want[name] = string(content) + line; err != nil {
			d.T.Error(err)
		}
	}
	round := func() {
		running := filepath.Join(d.Path, "../running")
		_, err := os.Stat(running)
		if err == nil {
			busy, late = append(busy, late...), nil
			defer os.Remove(running)
		}
		for _, name := range busy {
			add(name)
		}
	}
	round()
	ended := make(chan testkit.Result)
	go func() { ended <- d.Try(script) }()
	for {
		select {
		case result := <-ended:
			round()
			if d.Sh("rm ../neighbour"); len(late) > 0 || d.T.Failed() {
				d.T.Fatalf("files that still wait for the task: %q\n%s", late, result)
			}
			return result
		case <-time.After(10 * time.Millisecond):
			round()
		}
	}
}

func TestShieldKeepsANeighboursLinesOnDisk(t *testing.T) {
	t.Parallel()
	underEachManager(t, func(d *testkit.Dir, _ string, plain bool) {
		commit, push := "cotenant commit -m ours a", "cotenant push"
		if plain {
			commit, push = "git add a; git commit -m ours", "git push"
		}
		busy := []string{"b", "untracked"}
		d.Sh("echo A >>a; touch ../fail")
		besideANeighbour(d, commit, busy, []string{"clean"}).Fails()
		d.Prints("git log -1 --format=%s; tail -1 a; git stash list; rm ../fail; git checkout -q clean", "setup\nA")
		besideANeighbour(d, commit, busy, []string{"clean"}).Exits(0)
		d.Prints(tipFiles+"; git checkout -q clean", "a")
		besideANeighbour(d, push, busy, []string{"clean"}).Exits(0)
		d.Prints("git log -1 --format=%s origin/main; git stash list; git ls-files -v | sed /^H/d; "+shortState, "ours\n M b\n M clean\n?? untracked")
	})
}

func TestShieldKeepsPartlyCommittedFilesOnDisk(t *testing.T) {
	t.Parallel()
	underEachManager(t, func(d *testkit.Dir, _ string, plain bool) {
		d.Edit("ann", "a part log", "echo A >>a; { echo ann; seq 20; } >part; echo entry >>log")
		commit := "cotenant --as ann commit -m ours --mine a part log"
		if plain {
			d.Sh("git add a part log")
			commit = "git commit -m ours"
		}
		d.Sh("touch ../fail")
		besideANeighbour(d, commit, []string{"b", "part"}, []string{"log"}).Fails()
		d.Sh("rm ../fail")
		besideANeighbour(d, commit, []string{"b", "part"}, []string{"log"}).Exits(0).Says("changed while the hooks ran")
		d.Prints("git show --format= --numstat HEAD -- a part; git show HEAD:log | head -2; git ls-files -v | sed /^H/d; git diff --cached", "1\t0\ta\n1\t0\tpart\nlog\nentry")
	})
}

func TestShieldKeepsALedgerThatIsCommittedWhole(t *testing.T) {
	t.Parallel()
	underEachManager(t, func(d *testkit.Dir, _ string, plain bool) {
		commit := "cotenant commit -m ours log"
		if plain {
			commit = "git commit -m ours log"
		}
		d.Sh("echo entry >>log; touch -t 200101010000 log; touch ../fail")
		const identity = "ls -i log; find log -newer task; cat log"
		before := d.Sh(identity)
		d.Try(commit).Fails()
		d.Prints(identity+"; rm ../fail", before)
		besideANeighbour(d, commit, nil, []string{"log"}).Exits(0)
		d.Prints("git show HEAD:log", "log\nentry")
	})
}

func TestShieldLetsAFormatterWork(t *testing.T) {
	t.Parallel()
	underEachManager(t, func(d *testkit.Dir, manager string, plain bool) {
		commit := "cotenant commit -m ours a"
		if plain {
			commit = "git add a; git commit -m ours"
		}
		d.Sh("echo A >>a; echo B >>b; rm clean; echo new >new; git add -N new; touch ../format")
		if strings.HasPrefix(manager, "pre") { // these fail a hook that changes a file
			d.Try(commit).Fails()
		}
		d.Sh(commit)
		d.Prints("git show HEAD:a; "+tipFiles+"; "+shortState, "formatted\na\n M b\n D clean\n A new")
	})
}

func TestShieldLetsAScriptRestageAPartlyCommittedFile(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\ngit add $(git diff --cached --name-only)\n")
	d.Sh("cotenant install; echo staged >>a; git add a; echo unstaged >>a; git commit -m ours")
	d.Prints("git show HEAD:a | tail -1; tail -1 a", "staged\nunstaged")
}

func TestShieldHoldsAgainstAScriptThatChecksOut(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\ngit checkout -- .; git add -u\n")
	d.Sh("echo n >n; git add n; cotenant install; echo staged >>a; git add a; echo unstaged >>a; echo B >>b; git commit -m ours")
	d.Prints("tail -1 a; tail -1 b", "unstaged\nB")
}

func TestShieldFindsLintStagedBehindAPackageScript(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "npm")
	manager := shieldManagers[3]
	manager.install = `printf '#!/bin/sh\nnpm --offline --no-update-notifier run check\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`
	d := manager.repo(t)
	d.Write("package.json", `{"scripts": {"check": "lint-staged"}}`)
	d.Sh("echo A >>a; touch ../fail")
	besideANeighbour(d, "cotenant commit -m ours a", []string{"b"}, []string{"clean"}).Exits(1)
}

func TestShieldRefusesWhereSparseCheckoutCancelsIt(t *testing.T) {
	t.Parallel()
	for i, wayOut := range map[int]struct{ says, script string }{
		1: {"sparse.expectFilesOutsideOfPatterns true", "git config sparse.expectFilesOutsideOfPatterns true"},
		3: {"lint-staged --no-stash", `printf '#!/bin/sh\nlint-staged --no-stash\n' >.git/hooks/pre-commit`},
	} {
		t.Run(shieldManagers[i].program, func(t *testing.T) {
			t.Parallel()
			d := shieldManagers[i].repo(t)
			d.Sh("git sparse-checkout set in; echo A >>a; echo B >>b")
			commitChangesNothing(d, "cotenant commit -m ours a", 3).Says(wayOut.says)
			d.Sh(wayOut.script + "; touch ../fail")
			besideANeighbour(d, "cotenant commit -m ours a", []string{"b"}, []string{"clean"}).Exits(1)
			d.Sh("rm ../fail")
			besideANeighbour(d, "cotenant commit -m ours a", []string{"b"}, []string{"clean"}).Exits(0)
		})
	}
}

func TestShieldKeepsWhatIsStagedWhileHooksRun(t *testing.T) {
	t.Parallel()
	d := shieldManagers[0].repo(t)
	d.Sh(`echo A >>a; echo B >>b; touch ../neighbour; cotenant commit -m ours a & committer=$!
		until [ -e ../running ] || ! kill -0 $committer; do sleep 0.02; done
		echo C >b; git add b; rm ../neighbour; wait $committer`)
	d.Prints(tipFiles+"; cat b; "+shortState, "a\nC\nM  b")
}

func TestShieldSavesDirtyFilesBeforeHooksRun(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\necho clobbered >b\n")
	d.Try("echo A >>a; echo B >b; cotenant commit -m ours a").Exits(0).Says("changed while the hooks ran")
	d.Prints("cotenant backup restore b >&2; cat b", "B")
}

func TestShieldKeepsWorktreesApartUnderLintStaged(t *testing.T) {
	t.Parallel()
	d := shieldManagers[3].repo(t)
	d.Sh("git worktree add -q ../other/tree; cotenant install")
	other := d.In("../other/tree")
	d.Sh("echo one >>a; git add a; echo first >>a")
	other.Sh("echo two >>a; git add a; echo second >>a")
	d.Sh(`touch ../neighbour; git commit -m one & committer=$!
		until [ -e ../running ] || ! kill -0 $committer; do sleep 0.02; done
		git -C ../other/tree commit -m two || true; rm ../neighbour; wait $committer`)
	d.Prints("git show HEAD:a | tail -1; tail -1 a; git stash list", "one\nfirst")
	other.Prints("git show HEAD:a | tail -1; tail -1 a", "two\nsecond")
}
