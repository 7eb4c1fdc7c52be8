package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
)

// gate starts a hook. It logs which writers' files the run sees, and waits until the test lets that run go on.
const gate = `#!/bin/sh -e
w=$COTENANT_WRITER
echo $(ls ann bob cat 2>/dev/null) $(cat b | grep plain) >>~/runs-$w
n=$(($(wc -l <~/runs-$w)))
touch ~/began-$w-$n
until [ -e ~/go-$w-$n ] || [ -e ~/go-$w ] || [ -e ~/go ] || [ ! -d ~ ]; do sleep 0.02; done
`

// A race is a repository whose pre-commit hook waits at the gate. ann, bob and cat have each made a file of their name.
type race struct {
	*testkit.Dir
	home    string
	running map[string]*racer
}

type racer struct {
	cmd   *exec.Cmd
	ended chan struct{}
}

func newRace(t *testing.T, check string) *race {
	t.Parallel()
	d := testkit.Repo(t)
	r := &race{d, d.Sh("echo ~"), map[string]*racer{}}
	d.Write(".git/hooks/pre-commit", gate+check+"\n")
	for _, writer := range []string{"ann", "bob", "cat", "eve"} { // eve's work stays, so hooks always get a private tree
		d.Edit(writer, writer, "echo "+writer+" >"+writer)
	}
	t.Cleanup(func() {
		r.open("")
		for _, racer := range r.running {
			<-racer.ended
		}
	})
	return r
}

// start begins a writer's cotenant commit, and returns once its hook has begun.
func (r *race) start(writer string, flags ...string) {
	r.T.Helper()
	r.begin(writer, "cotenant commit -m "+writer+" "+writer+" "+strings.Join(flags, " "))
	r.await("began-" + writer + "-1")
}

func (r *race) begin(writer, command string) {
	r.T.Helper()
	racer := &racer{r.As(writer).Command("sh", "-c", "exec "+command+" >~/said-"+writer+" 2>&1"), make(chan struct{})}
	if err := racer.cmd.Start(); err != nil {
		r.T.Fatal(err)
	}
	r.running[writer] = racer
	go func() {
		_ = racer.cmd.Wait() // ends checks the status
		close(racer.ended)
	}()
}

func (r *race) await(signal string) {
	r.T.Helper()
	r.until(signal, func() bool {
		_, err := os.Stat(filepath.Join(r.home, signal))
		return err == nil
	})
}

func (r *race) until(what string, holds func() bool) {
	r.T.Helper()
	for giveUp := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			r.T.Fatalf("never: %s\n%s", what, r.Try("tail ~/said-* ~/runs-*"))
		}
	}
}

// awaitWaiting returns once a writer's hooks have ended, and its commit says that it waits.
func (r *race) awaitWaiting(writer string) {
	r.T.Helper()
	r.until(writer+" waits", func() bool { return strings.Contains(r.said(writer), "waiting for") })
}

func (r *race) said(writer string) string {
	said, _ := os.ReadFile(filepath.Join(r.home, "said-"+writer))
	return string(said)
}

// open lets one run go on, as "ann-1", or all of a writer's, or with "" everybody's.
func (r *race) open(runs string) { r.Sh("touch ~/" + strings.TrimSuffix("go-"+runs, "-")) }

// ends waits for a writer's command, and checks its status and what each run of its hook saw.
func (r *race) ends(writer string, status int, runs string) string {
	r.T.Helper()
	racer := r.running[writer]
	<-racer.ended
	if got := racer.cmd.ProcessState.ExitCode(); got != status {
		r.T.Fatalf("%s: exit %d, want %d\n%s", writer, got, status, r.said(writer))
	}
	r.Prints("paste -sd';' ~/runs-"+writer, runs)
	return r.said(writer)
}

func (r *race) wantLog(subjects string) {
	r.T.Helper()
	r.Prints("git log --reverse --format=%s | xargs", "first "+subjects)
}

func TestLineupRunsEachHookOnceOnTopOfThoseAhead(t *testing.T) {
	r := newRace(t, "echo checked $w")
	r.start("ann")
	r.start("bob")
	r.start("cat")
	r.open("")
	r.ends("ann", 0, "ann")
	r.ends("bob", 0, "ann bob")
	if said := r.ends("cat", 0, "ann bob cat"); !strings.Contains(said, "checked cat") {
		t.Errorf("the hook's output is missing from:\n%s", said)
	}
	r.wantLog("ann bob cat")
	r.Prints("git status --short; ls .git/cotenant/lineup", "?? eve")
}

func TestLineupRefusesTheLaterOfTwoCommitsThatBreakTogether(t *testing.T) {
	r := newRace(t, "if [ -e ann ] && [ -e bob ]; then echo not both; exit 1; fi")
	r.start("ann")
	r.start("bob")
	r.start("cat")
	r.open("")
	r.ends("ann", 0, "ann")
	said := r.ends("bob", 1, "ann bob;ann bob")
	if strings.Count(said, "not both") != 1 {
		t.Errorf("the failure is not shown once:\n%s", said)
	}
	if !strings.Contains(said, "just been committed to ann") || strings.Contains(said, "ann (ann)") {
		t.Errorf("ann's file is not shown as committed:\n%s", said)
	}
	r.ends("cat", 0, "ann bob cat;ann cat")
	r.wantLog("ann cat")
}

func TestLineupNeverBlamesACommitForOneAheadThatDoesNotLand(t *testing.T) {
	for name, status := range map[string]int{"fails": 1, "is killed": -1} {
		t.Run(name, func(t *testing.T) {
			r := newRace(t, "if [ -e ann ]; then echo broken; echo $w >>a; git tag seen-$w; exit 1; fi")
			r.start("ann")
			r.start("bob")
			r.open("bob")
			r.awaitWaiting("bob")
			if status == 1 {
				r.open("ann")
			} else if err := r.running["ann"].cmd.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			r.ends("ann", status, "ann")
			if said := r.ends("bob", 0, "ann bob;bob"); strings.Contains(said, "broken") {
				t.Errorf("bob was shown ann's failure:\n%s", said)
			}
			r.wantLog("bob")
			r.Prints("{ cat a; git tag; } | grep -c bob || :", "0")
		})
	}
}

func TestLineupDoesNotLandWhatPassedOnlyOnACommitThatFailed(t *testing.T) {
	r := newRace(t, "[ $w = bob ]; [ -e ann ]")
	r.start("ann")
	r.start("bob")
	r.open("")
	r.ends("ann", 1, "ann")
	r.ends("bob", 1, "ann bob;bob")
	r.Prints("git log --format=%s", "first")
}

func TestWhatHooksBuiltOnACommitThatFailedIsNotUsedAgain(t *testing.T) {
	r := newRace(t, "[ $w = bob ]; [ -e built.js ] || cp ann built.js")
	r.Sh("echo built.js >>.git/info/exclude; cotenant --as ann try -- true")
	r.start("ann")
	r.start("bob")
	r.open("bob")
	r.awaitWaiting("bob")
	r.open("")
	r.ends("ann", 1, "ann")
	r.ends("bob", 1, "ann bob;bob")
}

// The gate holds each second run until all have begun, which shows that they too run side by side.
func TestLineupTakesTwoRoundsWhenEveryHookFormatsAndGenerates(t *testing.T) {
	r := newRace(t, "echo $w | tr a-z A-Z >$w; cat ann bob cat 2>/dev/null | tr a-z A-Z >all; git add $w all")
	for _, writer := range []string{"ann", "bob", "cat"} {
		r.start(writer)
	}
	for _, run := range []string{"cat-1", "bob-1", "ann-1"} {
		r.open(run)
	}
	r.await("began-bob-2")
	r.await("began-cat-2")
	r.open("")
	r.ends("ann", 0, "ann")
	r.ends("bob", 0, "ann bob;ann bob")
	r.ends("cat", 0, "ann bob cat;ann bob cat")
	r.Prints("git show HEAD~2:all HEAD~1:all HEAD:all | xargs; cat ann bob cat | xargs; git status --short", "ANN ANN BOB ANN BOB CAT\nANN BOB CAT\n?? eve")
}

func TestLineupLetsNoHookRecordACommitThatOnlyStoodIn(t *testing.T) {
	for name, c := range map[string]struct{ hook, recorded string }{
		"a tag":  {"git tag $w-saw", "git rev-parse bob-saw"},
		"a file": {"[ $w = ann ] || { git rev-parse HEAD >version; git add version; }", "git show HEAD:version"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRace(t, c.hook)
			r.start("ann")
			r.start("bob")
			r.open("")
			r.ends("bob", 0, "ann bob;ann bob")
			r.Prints(c.recorded, r.Sh("git rev-parse HEAD^"))
		})
	}
}

func TestHooksRunAgainWhenTheBranchMovesByAnotherWay(t *testing.T) {
	for name, move := range map[string]string{
		"plain git":   "echo plain >>b; git commit -qnm other b",
		"--no-verify": "echo plain >>b; cotenant commit -nm other b",
		"a pull":      "(cd ../peer; echo plain >>b; git commit -qam other; git push -q); cotenant pull",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRace(t, "! grep plain b")
			r.Remote()
			r.start("ann")
			r.Sh(move)
			r.open("")
			r.ends("ann", 1, "ann;ann plain")
			r.wantLog("other")
		})
	}
}

func TestHooksInTheSharedTreeRunAgainAfterAPlainCommit(t *testing.T) {
	r := newRace(t, "[ $n = 1 ] || ! grep plain b")
	r.Write(".cotenant.toml", "[hooks]\ntree = 'shared'\n")
	r.start("ann")
	r.Sh("echo plain >>b; git commit -qnm other b")
	r.open("")
	r.ends("ann", 1, "ann bob cat;ann bob cat plain")
	r.wantLog("other")
}

func TestACommitThatIsOvertakenAgainAndAgainHoldsOthersOff(t *testing.T) {
	r := newRace(t, "")
	r.start("ann")
	for run := 1; run <= 3; run++ {
		if run == 3 {
			r.Try("cotenant commit --timeout 10ms -nm late bob").Exits(5).Says("the commit queue")
		}
		r.Sh("echo more >>a; git commit -qnm other a")
		r.open(fmt.Sprint("ann-", run))
		r.await(fmt.Sprint("began-ann-", run+1))
	}
	r.Sh("echo more >>a; git commit -qnm late a") // plain git never meets a lock of ours while hooks run
	r.open("")
	r.ends("ann", 0, "ann;ann;ann;ann;ann")
	r.wantLog("other other other late ann")
}

func TestLineupPassesACommitThatHangs(t *testing.T) {
	r := newRace(t, "")
	r.start("ann")
	r.open("bob")
	r.As("bob").Try("cotenant commit --timeout 10ms -m bob bob").Exits(5).Says("the commit by ann", "passed over")
	r.Sh("touch -t $(($(date +%Y) - 1))01010000 .git/cotenant/lineup/*")
	r.As("bob").Try("cotenant commit -m bob bob").Exits(0).Says("going ahead of the commit by ann")
	r.open("")
	r.ends("ann", 0, "ann;ann bob")
	r.wantLog("bob ann")
}

func TestAnOpenEditorHoldsNobodyUpAndOpensOnce(t *testing.T) {
	r := newRace(t, "")
	r.Write(".git/editor", "#!/bin/sh\necho typed >>\"$1\"; echo editor >>~/asked; touch ~/editing\nuntil [ -e ~/saved ] || [ ! -d ~ ]; do sleep 0.02; done\n")
	r.Write(".git/hooks/prepare-commit-msg", "#!/bin/sh\n[ $COTENANT_WRITER = bob ] || { echo prepare >>~/asked; echo prepared >>\"$1\"; }\n")
	r.Write(".git/hooks/commit-msg", "#!/bin/sh\necho checked >>\"$1\"\n")
	t.Cleanup(func() { r.Sh("touch ~/saved") })
	r.open("")
	r.begin("ann", "env GIT_EDITOR=.git/editor cotenant commit -e -m ann ann")
	r.await("editing")
	r.start("bob")
	r.ends("bob", 0, "bob")
	r.Sh("touch ~/saved")
	r.ends("ann", 0, "ann;ann bob")
	r.Prints("xargs <~/asked; git log -1 --format=%B | xargs", "prepare editor\nann prepared typed checked Cotenant-Writer: ann")
}

func TestLineupDoesNotMakeAHooksOwnCommitWaitForIt(t *testing.T) {
	r := newRace(t, "[ $w = bob ] || [ -e bob ] || { cd ~/../work; env -u GIT_INDEX_FILE cotenant commit --as bob --timeout 1s -m bob bob; }")
	r.open("")
	r.start("ann")
	r.ends("ann", 0, "ann;ann bob")
	r.wantLog("bob ann")
}

func TestTwoCommitsToAWritersBranchAreJudgedOneOnTheOther(t *testing.T) {
	r := newRace(t, "")
	r.As("ann").Sh("cotenant branch fix")
	r.Edit("ann", "second", "echo 2 >second")
	r.start("ann")
	r.begin("again", "cotenant commit --as ann -m again second")
	r.awaitWaiting("again")
	r.Write(".git/hooks/pre-commit.next", "#!/bin/sh\nls ann second >~/runs-again\n")
	r.Sh("mv .git/hooks/pre-commit.next .git/hooks/pre-commit")
	r.open("")
	r.ends("again", 0, "ann;second")
	r.Prints("git log --reverse --format=%s fix | xargs", "first ann again")
}

// git reads HEAD before it runs the hooks, and moves the branch only from there.
func TestAPlainCommitDoesNotLandOnAHeadThatMovedUnderItsHooks(t *testing.T) {
	for name, move := range map[string]string{
		"cotenant":        "cotenant commit --as bob -m bob bob",
		"an empty commit": "git update-ref HEAD $(git commit-tree -p HEAD -m bob HEAD^{tree})",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRace(t, "")
			r.As("ann").Sh("cotenant install; git add ann")
			r.begin("ann", "git commit -m ann")
			r.await("began-ann-1")
			r.open("bob")
			r.Sh(move)
			r.open("")
			if said := r.ends("ann", 1, "ann"); !strings.Contains(said, "the branch moved while the hooks ran") {
				t.Errorf("the cause is missing from:\n%s", said)
			}
			r.wantLog("bob")
			r.As("ann").Sh("git commit -m ann")
			r.Prints(tipFiles, "ann")
		})
	}
}

func TestPrePushJudgesWhatIsSentAfterALostRace(t *testing.T) {
	r := newRace(t, "")
	peer := r.Remote()
	r.Write(".git/hooks/pre-push", gate+"[ ! -e ann ] || ! grep plain b\n")
	r.Sh("cotenant commit --as ann -nm ann ann")
	r.begin("ann", "cotenant push")
	r.await("began-ann-1")
	peer.Sh("echo plain >>b; git commit -qam peer; git push -q")
	r.open("")
	r.ends("ann", 1, "ann;ann plain")
	r.Prints("git -C ../origin.git log -1 --format=%s main", "peer")
}
