package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestPullKilledAtEveryStep(t *testing.T) {
	t.Parallel()
	steps := []string{"plan", "prepared", "file:1", "file:2", "file:3", "file:4", "file:5", "index", "ref", "record"}
	next := []string{"status", "who a", "log", "add b", "commit --dry-run -m x b", "checkpoint", "pull --carry", "push --carry", "backup list", "read b"}
	for i, step := range steps {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			d, peer := pullClones(testkit.Sandbox(t), "")
			pullPublish(peer, "rm a; mkdir d; echo x >d/x; echo y >y; echo u >>log.md; (echo top; seq 9) >n")
			pullCommit(d, "ours", "echo c >>log.md")
			d.Sh("echo e >>log.md; echo 10 >>n; echo dirty >>b; git add b")
			neighbour := pullFiles(d, "b")
			d.With("COTENANT_FAILPOINT=kill:land." + step).Try("cotenant pull --carry").Fails().Says("failpoint reached")
			d.Sh("echo late >>log.md; cotenant " + next[i])
			const state = "test ! -e .git/index.lock; git status --porcelain; git log --format=%s -2 | xargs; xargs <log.md"
			const status = "M  b\n M log.md\n M n\n"
			if i < 2 {
				d.Prints(state, status+"ours setup\n1 2 c e late")
				d.Sh("cotenant pull --carry")
			}
			d.Prints(state, status+"ours theirs\n1 2 u c e late")
			d.Prints("cat n d/x y | xargs", "top 1 2 3 4 5 6 7 8 9 10 x y")
			if pullFiles(d, "b") != neighbour {
				t.Fatal("b was touched")
			}
		})
	}
}

func TestResolveContinueKilledIsFinished(t *testing.T) {
	t.Parallel()
	d, scratch := pullConflict(testkit.Sandbox(t))
	scratch.Write("a", "both\n")
	d.With("COTENANT_FAILPOINT=kill:land.index").Try("cotenant pull --continue").Fails().Says("failpoint reached")
	d.Prints("cotenant pull --continue >&2; cat a; git status --porcelain; git worktree list | grep -c .", "both\n M b\n1")
}
