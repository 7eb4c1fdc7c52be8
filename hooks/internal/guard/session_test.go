package guard

import (
	"os"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/hooks/internal/effects"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

func sessionIn(dir string) *Session {
	return NewSession(workspace.NewCaller(writer.Identity{Name: "me"}, dir, console.New(console.Request{})), nil)
}

// Judging any text neither panics nor changes the tree, and each refusal has a way out.
func FuzzJudge(f *testing.F) {
	for _, seed := range []string{
		"git checkout -f main -- a", "git stash push -- b && git stash drop 1", "git -C . -c alias.x='!rm a' x", "git push -f o +:", "git clean -fdx -e a",
		"cp -rt . a; mv a b; ln -sf a", "find . -name a -exec rm {} +", "sed -i -e x a | tee -a b >a", "apply_patch '*** Update File: a\n@@\n-a1'",
		"git reset --hard HEAD~; git worktree remove -f x", "git update-ref -d HEAD; dd of=a; uniq a b",
	} {
		f.Add(seed)
	}
	d := testkit.Repo(f)
	d.Sh("echo typed >a")
	for _, variable := range d.Env {
		name, value, _ := strings.Cut(variable, "=")
		f.Setenv(name, value)
	}
	f.Fuzz(func(t *testing.T, script string) {
		if strings.Contains(script, "/") || strings.Contains(script, "..") { // stay in the sandbox
			return
		}
		session := sessionIn(d.Path)
		if _, err := session.Judge(t.Context(), effects.Of(t.Context(), script, d.Path).Effects); err != nil && (!failure.Is(err, failure.Refused) || len(failure.From(err).Fixes) == 0) {
			t.Errorf("want a pass, or a refusal with a way out: %v", err)
		}
		if got := (&testkit.Dir{T: t, Path: d.Path}).Read("a"); got != "typed\n" {
			t.Errorf("judging left %q", got)
		}
	})
}

// The shell turns * into more names than Repo.Status gives git as paths, and they start at the subdirectory.
func TestRestoreOfManyFilesInASubdirectory(t *testing.T) {
	d := testkit.Repo(t)
	d.Sh("mkdir src; for i in $(seq 1001); do echo 1 >src/f$i; done; git add src; git commit -qm src; echo typed >>src/f7")
	dir := d.In("src").Path
	session := sessionIn(dir)
	_, err := session.Judge(t.Context(), effects.Of(t.Context(), "git restore *", dir).Effects)
	if !failure.Is(err, failure.Refused) || !strings.Contains(failure.From(err).Explain(), "f7") {
		t.Errorf("want a refusal that names f7, got %v", err)
	}
}

// An edit of the caller's own must not hide an earlier change that it has not seen.
func TestStaleWriteAfterAnOwnEdit(t *testing.T) {
	d := testkit.Repo(t)
	w := inprocess.Open(d, "me")
	seen, err := snapshot.Read(w.Repo.Abs("a"))
	inprocess.Must(t, err)
	recorder.NoteReading(t.Context(), w, "a", seen)
	d.Sh("echo theirs >>a; git commit -qam theirs")
	inprocess.Edit(d, "me", "a", "mine\na2\na3\ntheirs\n")
	stale := func(string) (string, bool) { return "mine\nmore\na3\n", true }
	_, err = sessionIn(d.Path).Judge(t.Context(), []effects.Effect{effects.Edit{File: w.Repo.Abs("a"), Whole: true, Result: stale}})
	if !failure.Is(err, failure.Refused) || !strings.Contains(err.Error(), "changed by an unknown writer since you read it") {
		t.Errorf("want a refusal, got %v", err)
	}
}
