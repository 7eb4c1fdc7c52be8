package safety_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/system/failpoint"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/workspace"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// A fixture is a repository that ignores all but its own files, with its net.
type fixture struct {
	*testkit.Dir
	w   *workspace.Workspace
	net *safety.Net
}

func newFixture(t *testing.T, script string) *fixture {
	d := testkit.Repo(t)
	d.Sh("echo '/*' >>.git/info/exclude; " + script)
	w := inprocess.Open(d, "ann")
	return &fixture{d, w, safety.Over(w, ".")}
}

func (f *fixture) tryCast(key string, unsaved ...string) (safety.Coverage, error) {
	status, err := f.w.Repo.Status(f.T.Context(), git.StatusOptions{IgnoredApart: true, Hidden: true})
	inprocess.Must(f.T, err)
	return f.net.Cast(f.T.Context(), safety.Call{Key: key}, safety.Known{Status: status, Unsaved: unsaved})
}

func (f *fixture) cast(key string) safety.Coverage {
	f.T.Helper()
	coverage, err := f.tryCast(key)
	inprocess.Must(f.T, err)
	return coverage
}

func (f *fixture) check(key string) safety.Losses {
	f.T.Helper()
	losses, err := f.net.Check(f.T.Context(), key, true)
	inprocess.Must(f.T, err)
	return losses
}

// call runs a script under the net.
func (f *fixture) call(script string) safety.Losses {
	f.T.Helper()
	f.cast("call")
	f.Sh(script)
	return f.check("call")
}

// holds checks which files outside git directories have a current copy.
func (f *fixture) holds(want string) {
	f.T.Helper()
	var paths []string
	for _, one := range f.net.Copies() {
		if !strings.Contains(one.Path, "/.git/") {
			paths = append(paths, one.Path)
		}
	}
	if slices.Sort(paths); strings.Join(paths, " ") != want {
		f.T.Fatalf("the net holds %q, want %q", paths, want)
	}
}

// kept checks the contents that are listed as a path's backups, oldest first.
func (f *fixture) kept(path string, want ...string) {
	f.T.Helper()
	var contents []string
	for _, saved := range f.w.Journal.Copies(path) {
		var content bytes.Buffer
		inprocess.Must(f.T, f.w.Store.CopyTo(&content, saved.Version))
		contents = append(contents, strings.TrimSpace(content.String()))
	}
	if !slices.Equal(contents, want) {
		f.T.Fatalf("the backups of %s are %q, want %q", path, contents, want)
	}
}

func TestOnlyWhatLeavesTheDiskDuringACallIsKept(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "for f in gone replaced same-size grown touched between; do echo $f >$f; done; ln -s a link")
	losses := f.call("rm gone; echo x >replaced; echo SAME-SIZE >same-size; echo more >>grown; touch touched; ln -sfn ab link")
	f.Sh("echo edited >between")
	f.cast("next")
	for path, want := range map[string][]string{
		"gone": {"gone"}, "replaced": {"replaced"}, "same-size": {"same-size"}, "link": {"a"},
		"grown": nil, "touched": nil, "between": nil,
	} {
		f.kept(path, want...)
	}
	if losses.Count != 4 {
		t.Errorf("told of %+v, want four files", losses)
	}
	f.Sh("rm between grown")
	f.check("next")
	f.kept("between", "edited")
	f.kept("grown", "grown\nmore")
}

func TestANeighboursHookKeepsWhatAnOpenCallDestroyed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo secret >.env; echo one >log")
	f.cast("slow")
	f.Sh("echo wiped >.env")
	f.call("echo two >>log")
	f.Sh("rm log")
	if losses := f.check("slow"); losses.Count != 2 {
		t.Errorf("the slow call is told of %+v, want .env and log", losses)
	}
	f.kept(".env", "secret")
	f.kept("log", "one")
}

func TestOnlyEvidenceMakesADirectoryRebuildable(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `put() { for f; do mkdir -p "$(dirname "$f")"; echo x >"$f"; done; }
		put web/package.json web/.next/x web/build/key web/node_modules/x env/pyvenv.cfg env/lib/x c/a.c c/a.o c/b.o
		put build/thesis target/x vendor/x cache/x fake/CACHEDIR.TAG
		echo 'Signature: 8a477f597d28d172789f06886806bc55' >cache/CACHEDIR.TAG
		put skipped/x; printf '[backup]\nskip = ["skipped/", ".cotenant.toml"]' >.cotenant.toml`)
	f.cast("call")
	f.holds("build/thesis c/a.c c/b.o fake/CACHEDIR.TAG target/x vendor/x web/build/key web/package.json")
}

func TestNestedRepositoriesAndWorktreesAreCovered(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `git clone -q . deep/clone; echo changed >deep/clone/a
		git worktree add -q node_modules/tree; echo new >node_modules/tree/new
		git clone -q . lib; git add -f lib 2>/dev/null; git commit -qm lib; echo .env >lib/.git/info/exclude; echo key >lib/.env
		mkdir broken; echo 'gitdir: nowhere' >broken/.git; echo x >broken/x`)
	f.cast("call")
	f.holds("broken/.git broken/x deep/clone/a lib/.env node_modules/tree/new")
	f.Sh("rm -rf deep")
	f.check("call")
	f.kept("deep/clone/a", "changed")
	f.kept("deep/clone/.git/HEAD", "ref: refs/heads/main")
}

func TestFilesPastTheSizeLimitsAreLinked(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "seq 50000 >big; echo x >small")
	f.net.Limits.FileBytes = 1000
	coverage := f.cast("call")
	if linked := f.Sh("find big -links 2"); linked == "" {
		t.Log("this file system clones")
	} else if coverage.Allows(nil, []string{"big"}) == nil {
		t.Error("a linked file may be overwritten")
	}
	inprocess.Must(t, coverage.Allows([]string{"big"}, []string{"small"}))
	want := f.Sh("cat big; rm big")
	f.check("call")
	f.kept("big", want)
}

func TestFilesThatWereLinkedForWantOfTimeAreCopiedLater(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo data >db")
	usual := f.net.Limits
	f.net.Limits.CopyTime = -1
	f.call("test $(find db -links 2)")
	f.net.Limits = usual
	f.call("test $(find db -links 1); echo x >db")
	f.kept("db", "data")
}

func TestTooManyIgnoredFilesAreNamedAndTheRestIsKept(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `mkdir -p data/images/a data/images/b other; echo x | tee .env data/db
		for i in $(seq 15); do : >data/images/a/$i; : >data/images/b/$i; done; for i in $(seq 19); do : >other/$i; done`)
	f.net.Limits.Files = 20
	for range 2 { // the second cast goes by what the first has counted
		coverage := f.cast("call")
		f.holds(".env data/db")
		for path, allowed := range map[string]bool{
			"data": false, "data/images/a": false, "other/1": false, "data/db": true, "a": true,
		} {
			if err := coverage.Allows([]string{path}, nil); (err == nil) != allowed {
				t.Errorf("removing %s: %v", path, err)
			}
		}
	}
}

func TestAFewFilesAreKeptAmongTooManyThatAPatternIgnores(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `printf '*.tmp\n*.iso\n.*\n*.db\n' >.git/info/exclude; printf '[backup]\nskip = ["*.iso"]' >.cotenant.toml
		mkdir many skipped; echo x | tee .env many/app.db skipped/one.tmp
		for i in $(seq 50); do : >$i.tmp; : >many/$i.tmp; : >skipped/$i.iso; done`)
	f.net.Limits.Files = 40
	coverage := f.cast("call")
	f.holds(".cotenant.toml .env many/app.db skipped/one.tmp")
	if len(coverage.Gaps) != 2 || coverage.Allows([]string{"many"}, nil) == nil || coverage.Allows([]string{".env"}, nil) != nil {
		t.Errorf("the gaps are %+v, want the root and many", coverage.Gaps)
	}
}

func TestADirectoryThatWasNotReachedInTimeKeepsItsCopiesAndIsTriedAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "mkdir data; echo x >data/old")
	f.call("echo x >data/new")
	usual := f.net.Limits
	f.net.Limits.CountTime = -1
	if f.cast("call").Allows([]string{"data"}, nil) == nil {
		t.Error("a directory that was not looked at may be removed")
	}
	f.holds("data/old")
	f.net.Limits = usual
	f.cast("call")
	f.holds("data/new data/old")
}

func TestSpecialFilesAndGrowingFilesDoNotHoldACastUp(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "perl")
	f := newFixture(t, "mkdir data; mkfifo data/pipe pipe; ln -s /dev/zero data/zero; seq 100000 >data/log; echo x >data/swapped")
	f.Sh(`perl -MIO::Socket::UNIX -e 'IO::Socket::UNIX->new(Local => "data/socket") or die'`)
	f.Try("mknod data/device c 1 5") // as /dev/zero; only root may
	log, err := os.OpenFile(f.Path+"/data/log", os.O_WRONLY|os.O_APPEND, 0)
	inprocess.Must(t, err)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for err := error(nil); err == nil; {
			_, err = fmt.Fprintln(log, "more")
		}
	}()
	losses := f.call("rm data/swapped; mkfifo data/swapped")
	inprocess.Must(t, log.Close())
	<-stopped
	f.holds("data/log data/zero")
	if losses.Count != 1 {
		t.Errorf("told of %+v, want only the file that became a FIFO", losses)
	}
	whole := f.Sh("cat data/log")
	f.call("rm data/log")
	f.kept("data/log", whole)
}

// This test is not parallel, as the failpoint is the whole process's.
func TestOnAFullDiskOnlyUncommittedWorkStopsACall(t *testing.T) {
	f := newFixture(t, "echo x >.env; ln -s a link; echo x >work")
	failpoint.Handler = func(string) error { return syscall.ENOSPC }
	defer func() { failpoint.Handler = nil }()
	coverage := f.cast("call")
	f.holds(".env work") // as links, which a symlink cannot have
	if coverage.Allows([]string{"link"}, nil) == nil {
		t.Error("a file without a copy may be removed")
	}
	f.Sh("echo y >new")
	var uncopied *safety.UncopiedError
	if _, err := f.tryCast("call", "new"); !errors.As(err, &uncopied) || uncopied.Path != "new" || !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v, want the file and the cause", err)
	}
}

func TestADamagedIndexIsMadeAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo secret >.env")
	f.call(":")
	f.Sh("echo nonsense >$(echo .git/cotenant/net/*/index)")
	f.call("rm .env")
	f.kept(".env", "secret")
}

func TestACopyIsNoMoreReadableThanItsOriginal(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `git config core.sharedRepository group; chmod g+ws .git
		mkdir -m 700 closed; echo x | tee open secret closed/inside; chmod 640 open; chmod 600 secret`)
	f.cast("call")
	f.holds("closed/inside open secret")
	for _, one := range f.net.Copies() {
		info, err := os.Stat(one.File)
		inprocess.Must(t, err)
		if others := info.Mode() & 0o044; others != map[string]os.FileMode{"open": 0o040}[one.Path] {
			t.Errorf("the copy of %s has mode %v", one.Path, info.Mode())
		}
	}
}

func TestBranchesAndStashesOutliveTheirRemoval(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Sh(`git branch merged; git switch -qc side; echo side >a; git commit -qam side; git switch -q main
			echo stashed >b; git stash -q`)
		w := inprocess.Open(d, "ann")
		f := &fixture{d, w, safety.Over(w, ".")}
		losses := f.call("git branch -qD side merged; git stash clear; git reflog expire --expire=now --all; git gc -q --prune=now")
		if len(losses.Tips) != 2 {
			t.Fatalf("told of %+v, want the branch and the stash", losses.Tips)
		}
		d.Sh("git gc -q --prune=now; git fsck")
		d.Prints(fmt.Sprintf("git show %s:a %s:b", losses.Tips[0].ID, losses.Tips[1].ID), "side\nstashed")
		d.Prints("git log --all --format=%s; git reflog --format=%gs "+safety.KeptRef+" | cut -d' ' -f1", "first\nrefs/stash\nside")
	})
}

func TestFilesThatWereLinkedForWantOfSpaceAreCopiedLater(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "seq 50000 >db")
	usual, want := f.net.Limits, f.Sh("cat db")
	f.net.Limits.SpareBytes = 1 << 60
	f.call(":")
	f.net.Limits = usual
	f.call("echo x >db")
	f.kept("db", want)
}
