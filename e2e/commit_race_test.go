package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// commitInParallel has each writer commit one more line of its own file, rounds times, with no retry.
func commitInParallel(d *testkit.Dir, writers, rounds int) {
	var running sync.WaitGroup
	for n := range writers {
		running.Go(func() {
			for round := range rounds {
				script := fmt.Sprintf("echo %d >>w%[2]d; cotenant --as w%[2]d commit --timeout 10m -m w%[2]d w%[2]d", round, n)
				if result := d.Try(script); result.Status != 0 {
					d.T.Error(result)
				}
			}
		})
	}
	running.Wait()
}

// wantOnlyAppends checks that each writer's commit adds one line to its own file, and that no commit removes a line.
func wantOnlyAppends(d *testkit.Dir, want int) {
	d.T.Helper()
	landed := 0
	for entry := range strings.SplitSeq(d.Sh("git log --min-parents=1 --no-renames --numstat --format=@%s")[1:], "\n@") {
		subject, stats, _ := strings.Cut(entry, "\n\n")
		if subject != "plain" {
			if landed++; stats != "1\t0\t"+subject {
				d.T.Errorf("a commit by %s holds %q", subject, stats)
			}
		}
		for line := range strings.Lines(stats) {
			if fields := strings.Fields(line); fields[1] != "0" {
				d.T.Errorf("a commit by %s reverts %s", subject, fields[2])
			}
		}
	}
	if landed != want {
		d.T.Errorf("%d commits landed, want %d", landed, want)
	}
}

func TestCommitTenWritersTenTimes(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	commitInParallel(d, 10, 10)
	wantOnlyAppends(d, 100)
	d.Prints(shortState, "")
}

func TestCommitRacingPlainGitRevertsNothing(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Sh("cotenant install")
		var done atomic.Bool
		var plain sync.WaitGroup
		for n := range 3 {
			plain.Go(func() {
				// Plain git loses most races, so these only try; the last names its file.
				script := fmt.Sprintf("echo line >>p%d; sleep 0.05; git add p%[1]d; git commit -qm plain %s", n, []string{"", "", "p2"}[n])
				for !done.Load() {
					d.Try(script)
				}
			})
		}
		commitInParallel(d, 4, 5)
		done.Store(true)
		plain.Wait()
		t.Logf("%s plain commits landed", d.Sh("git rev-list --count --grep plain HEAD"))
		d.Sh("echo line >>p0; cotenant add p0 p1 p2; git commit -qm plain")
		wantOnlyAppends(d, 20)
		d.Prints(shortState, "")
	})
}
