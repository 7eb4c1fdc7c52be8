package systems

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

// connect gives cmd an input that stays open until the test ends. It returns a function that reads the next
// process to print its PID.
func connect(t *testing.T, cmd *exec.Cmd) (next func() proc.Process) {
	t.Helper()
	input, feed, err := os.Pipe()
	must(t, err)
	printed, output, err := os.Pipe()
	must(t, err)
	cmd.Stdin, cmd.Stdout = input, output
	var seen []proc.Process
	t.Cleanup(func() {
		must(t, errors.Join(feed.Close(), input.Close(), output.Close(), printed.Close()))
		for _, process := range seen { // or Windows would keep the test's directories
			awaitEnd(t, process)
		}
	})
	return func() proc.Process {
		var pid int
		_, err := fmt.Fscanln(printed, &pid)
		must(t, err)
		process, alive := proc.Find(pid)
		if !alive {
			t.Fatalf("process %d is not found", pid)
		}
		seen = append(seen, process)
		return process
	}
}

func awaitEnd(t *testing.T, process proc.Process) {
	t.Helper()
	for start := time.Now(); !proc.Ended(process.Key(), proc.Space()); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("%+v is still running", process)
		}
	}
}

func TestProcessIsDescribedUntilItEnds(t *testing.T) {
	t.Parallel()
	d := withTools(testkit.Sandbox(t))
	cmd := d.Command("stay", "stay")
	next := connect(t, cmd)
	must(t, cmd.Start())
	parent, child := next(), next()
	if child.Name != "stay" || child.Parent != parent.PID || parent.Parent != os.Getpid() {
		t.Errorf("the parent is %+v, and the child %+v", parent, child)
	}
	if args := proc.Args(parent.PID); len(args) != 2 || filepath.Base(args[0]) != "stay" || args[1] != "stay" {
		t.Errorf("the arguments are %q", args)
	}
	if dir := proc.Directory(child.PID); dir != d.Path {
		t.Errorf("the directory is %q, want %q", dir, d.Path)
	}
	if proc.Ended(child.Key(), proc.Space()) || !proc.Ended(strconv.Itoa(child.PID)+"@1", proc.Space()) {
		t.Error("a process is not told from an earlier one with its PID")
	}
	if !slices.ContainsFunc(proc.All(), func(one proc.Process) bool { return one.Key() == child.Key() }) {
		t.Error("the child is not listed")
	}
	must(t, cmd.Process.Kill())
	awaitEnd(t, parent) // though nobody has waited for it
}

func TestCancellingEndsACommandWithItsChildren(t *testing.T) {
	t.Parallel()
	cmd := withTools(testkit.Sandbox(t)).Command("stay", "stay", "stay")
	next := connect(t, cmd)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- proc.Wrap(ctx, cmd) }()
	family := []proc.Process{next(), next(), next()}
	cancel()
	for _, process := range family {
		awaitEnd(t, process)
	}
	if err := <-done; !errors.Is(err, proc.ErrInterrupted) {
		t.Fatal(err)
	}
}

func TestLockShowsItsHolderAndDoesNotOutliveAKilledOne(t *testing.T) {
	t.Parallel()
	d := repo(t)
	cmd := d.Command("cotenant", "lock", "job", "--", "stay")
	next := connect(t, cmd)
	must(t, cmd.Start())
	job := next()
	d.Cotenant("lock", "job").Says("held by cotenant")
	must(t, cmd.Process.Kill())
	if runtime.GOOS == "darwin" { // where the job goes on, and holds the lock itself
		return
	}
	awaitEnd(t, job)
	d.Cotenant("lock", "job", "--", "show", "a").Exits(0)
}

func TestOnlyThisRepositorysGitCountsAsRunning(t *testing.T) {
	t.Parallel()
	busy, quiet := repo(t), testkit.Repo(t)
	cmd := busy.Command("git", "stay")
	busy.Git("config", "alias.stay", "!stay")
	next := connect(t, cmd)
	must(t, cmd.Start())
	next()
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	if !attribution.GitIsRunning(inprocess.Open(busy, "alice")) || attribution.GitIsRunning(inprocess.Open(quiet, "alice")) {
		t.Fatal("the two repositories are not told apart")
	}
}

func TestWritersWithTheirOwnTemporaryDirectoriesTakeTurns(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	const writers = 6
	var all sync.WaitGroup
	results := make([]testkit.Result, writers)
	for i := range writers {
		temp := t.TempDir()
		all.Go(func() {
			results[i] = d.With("TMP="+temp, "TEMP="+temp).Cotenant("set", "state.json", fmt.Sprint("key", i), "done")
		})
	}
	all.Wait()
	for i, result := range results {
		result.Exits(0)
		if state := d.Read("state.json"); !strings.Contains(state, fmt.Sprint("key", i)) {
			t.Errorf("writer %d is missing from %s", i, state)
		}
	}
}
