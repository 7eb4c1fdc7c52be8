package e2e

import (
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/tree/files"
)

func holdGate(d *testkit.Dir, script string) *lockHolder {
	d.T.Helper()
	return startLockHolder(d, "cotenant", "lock", "job", "--file", "gate", "--every", "1h", "--", "sh", "-c", script)
}

// dueGate returns a sandbox whose file "gate" last let a run through two hours ago.
func dueGate(t *testing.T) (*testkit.Dir, time.Time) {
	d := testkit.Sandbox(t)
	d.Write("gate", "")
	return d, ageFile(d, "gate", 2*time.Hour)
}

func wantGateDated(d *testkit.Dir, want time.Time) {
	d.T.Helper()
	if got := fileModTime(d, "gate"); !got.Equal(want) {
		d.T.Fatalf("the gate is dated %v, want %v", got, want)
	}
}

func TestLockRunsOnlyWhenDue(t *testing.T) {
	t.Parallel()
	inAndOutOfRepository(t, func(_ *testing.T, d *testkit.Dir, _ string) {
		d.Try("cotenant lock a/b").Exits(0).Says("free", "never run")
		d.Try("cotenant lock a/b --every 1h -- sh -c 'exit 42'").Exits(42)
		d.Try("cotenant lock a/b --every 1h -- no-such-program").Exits(127)
		d.Prints("echo input | cotenant lock a/b --every 1h -- cat", "input")
		for _, result := range runCopiesAtOnce(d, 20, "cotenant lock a/b --every 1h -- false") {
			result.Exits(0).Says("not due")
		}
		d.Prints("cotenant lock a/b -- cotenant lock other --every 1h -- echo ran", "ran")
		d.Prints("git status --porcelain --ignored 2>/dev/null || ls -A", "")
	})
}

func TestTheGateFileNamesItsHolderAndDatesTheLastSuccess(t *testing.T) {
	t.Parallel()
	d, lastRun := dueGate(t)
	d.Try("cotenant lock job --file gate -- false").Exits(1)
	wantGateDated(d, lastRun)
	holder := holdGate(d, "touch during; echo held; cat")
	pid := fmt.Sprint(holder.Process.Pid)
	d.Prints("head -1 gate", pid)
	d.Try("cotenant lock job --file gate -- true").Exits(5).Says(pid)
	if status := testkit.JSON[files.GateStatus](d, "cotenant lock job --file gate --json"); !status.Held || !status.LastRun.Equal(lastRun) {
		t.Fatalf("status while held: %+v", status)
	}
	ended := time.Now()
	holder.finish()
	if dated := fileModTime(d, "gate"); !dated.After(lastRun) || dated.After(ended) {
		t.Fatalf("the gate is dated %v, want the start of the run", dated)
	}
	d.Try("cotenant lock job --file gate -- false").Exits(1)
	ageFile(d, "gate", 2*time.Hour)
	d.Prints("cotenant lock job --file gate --every 1h -- echo ran", "ran")
}

func TestTwentyContendersForAnAbandonedLockNeverOverlap(t *testing.T) {
	t.Parallel()
	d, _ := dueGate(t)
	abandon := func() {
		ageFile(d, "gate", 2*time.Hour)
		holder := holdGate(d, "echo held; cat")
		_ = holder.Process.Kill()
		holder.finish()
	}
	abandon()
	for _, result := range runCopiesAtOnce(d, 20, "cotenant lock job --file gate --timeout 10m -- sh -c 'echo in >>turns; sleep 0.02; echo out >>turns'") {
		result.Exits(0)
	}
	wantFileContent(d, "turns", strings.Repeat("in\nout\n", 20))
	abandon()
	for _, result := range runCopiesAtOnce(d, 20, "cotenant lock job --file gate --timeout 10m --every 1h -- sh -c 'echo ran >>runs'") {
		result.Exits(0)
	}
	wantFileContent(d, "runs", "ran\n")
}

func TestSignalsReachTheLockedCommandAndRollTheGateBack(t *testing.T) {
	t.Parallel()
	for name, sig := range map[string]syscall.Signal{"TERM": syscall.SIGTERM, "INT": syscall.SIGINT, "HUP": syscall.SIGHUP} {
		if signal.Ignored(sig) { // as when the tests run in the background; a caught signal is not passed on as ignored
			signal.Notify(make(chan os.Signal, 1), sig)
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, lastRun := dueGate(t)
			holder := holdGate(d, "trap 'echo caught; exit 0' "+name+"; echo held; while :; do sleep 0.05; done")
			_ = holder.Process.Signal(sig)
			if status, output := holder.finish(); status != 128+int(sig) || output != "caught\n" {
				t.Fatalf("exit %d with output %q", status, output)
			}
			wantGateDated(d, lastRun)
			d.Prints("cotenant lock job --file gate --every 1h -- echo ran", "ran")
		})
	}
}

func TestALockedCommandUnderNohupOutlivesAHangup(t *testing.T) {
	t.Parallel()
	testkit.Sandbox(t).Prints(`trap '' HUP; cotenant lock job -- sh -c 'kill -HUP $PPID $$; echo survived'`, "survived")
}

func TestKillingTheLockWrapperNeverLetsASecondHolderIn(t *testing.T) {
	t.Parallel()
	d, lastRun := dueGate(t)
	// The script ignores the request to stop, and uses every descriptor that a shell can name.
	holder := holdGate(d, "trap '' TERM; exec 3>&1 4>&1 5>&1 6>&1 7>&1 8>&1 9>&1; echo held; cat")
	_ = holder.Process.Kill()
	_ = holder.Wait()
	d.Try("cotenant lock job --file gate -- true").Exits(5)
	d.Try("cotenant lock job --file gate").Exits(0).Says("held")
	holder.finish()
	d.Try("cotenant lock job --file gate --every 3h --timeout 1m -- false").Exits(0).Says("not due")
	wantGateDated(d, lastRun)
	d.Prints("cotenant lock job --file gate --every 1h -- echo ran", "ran")
}

func TestALockedCommandKeepsTheCallersDescriptors(t *testing.T) {
	t.Parallel()
	testkit.Sandbox(t).Prints(`cotenant lock job -- sh -c 'echo three >&3; echo nine >&9' 3>three 9>nine; cat three nine`, "three\nnine")
}

func TestADaemonLeftByASuccessfulRunDoesNotKeepTheLock(t *testing.T) {
	t.Parallel()
	d, _ := dueGate(t)
	if err := holdGate(d, "exec 4<&0; cat <&4 & echo started").Wait(); err != nil {
		t.Fatal(err)
	}
	d.Prints("cotenant lock job --file gate -- echo ran", "ran")
}

func TestAFaultWhileDatingTheGateIsNotARun(t *testing.T) {
	t.Parallel()
	d, lastRun := dueGate(t)
	for _, fault := range []string{"kill:gate.date:1", "fail:gate.date:1", "kill:gate.date:2", "fail:gate.date:2"} {
		tryWithFault(d, fault, "cotenant lock job --file gate -- false").Fails()
		d.Try("cotenant lock job --file gate --every 3h -- false").Exits(0).Says("not due")
		wantGateDated(d, lastRun)
	}
}

func TestAFullDiskAtTheGateIsNotARun(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "prlimit")
	d, lastRun := dueGate(t)
	d.Try("prlimit --fsize=12 cotenant lock job --file gate -- true").Exits(1).Says("file too large")
	wantGateDated(d, lastRun)
	d.Prints("cotenant lock job --file gate --every 1h -- echo ran", "ran")
}

func TestABarePIDHoldsTheGateOnlyWhileItIsThatProcess(t *testing.T) {
	t.Parallel()
	d := testkit.Sandbox(t)
	d.Write("gate", fmt.Sprintln(os.Getpid()))
	d.Try("cotenant lock job --file gate -- true").Exits(5).Says(fmt.Sprint(os.Getpid()))
	ageFile(d, "gate", 24*time.Hour) // the number has been reused since
	d.Prints("cotenant lock job --file gate -- echo ran", "ran")
	d.Prints("sh -c 'echo $$' >gate; cotenant lock job --file gate -- echo ran", "ran")
}

func TestLockLeavesAnotherKindOfFileAlone(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Try("cotenant lock job --file a -- true").Exits(6)
	d.Prints("git status --porcelain", "")
}

func TestTheLockHoldsAcrossPIDNamespaces(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "unshare")
	d, _ := dueGate(t)
	const contained = "unshare --user --map-root-user --pid --fork --mount-proc "
	if d.Try(contained+"true").Status != 0 {
		t.Skip("this system does not allow user namespaces")
	}
	holdGate(d, "echo held; cat")
	d.Try(contained + "cotenant lock job --file gate -- true").Exits(5)
	d.Try(contained + "cotenant lock job --file gate").Exits(0).Says("held")
}

func TestNothingRunsUnlockedWhereLocksFail(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "strace")
	d := testkit.Sandbox(t)
	d.Write("m.toml", "k = 1\n")
	for _, command := range []string{"set m.toml k 2", "append m.toml x", "lock job -- rm m.toml"} {
		d.Try("strace -f -o /dev/null -e trace=flock -e inject=flock:error=ENOLCK cotenant " + command).Exits(1).Says("may not support locks")
	}
	wantFileContent(d, "m.toml", "k = 1\n")
}
