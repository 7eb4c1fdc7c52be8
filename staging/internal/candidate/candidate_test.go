package candidate_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/staging/internal/candidate"
	"github.com/cotenant/cotenant/staging/internal/share"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// shared returns a repository in which ann and bob have each changed a line of a, and bob has staged b.
func shared(t *testing.T) *testkit.Dir {
	d := testkit.Repo(t)
	inprocess.Edit(d, "ann", "a", "ann\na2\na3\n")
	inprocess.Edit(d, "bob", "a", "ann\na2\nbob\n")
	inprocess.Edit(d, "bob", "b", "bob\n")
	d.Sh("git add b")
	return d
}

func buildMine(d *testkit.Dir) (*workspace.Workspace, *candidate.Candidate) {
	w := inprocess.Open(d, "ann")
	settings, err := w.Repo.Settings(d.T.Context())
	inprocess.Must(d.T, err)
	c, err := candidate.Build(d.T.Context(), w, candidate.Request{Request: share.Request{Mine: true, Settings: settings}, Wording: candidate.Wording{Message: "subject"}}, filepath.Join(d.T.TempDir(), "index"))
	inprocess.Must(d.T, err)
	return w, c
}

func TestBuildNeedsNoQueueAndChangesNothingShared(t *testing.T) {
	d := shared(t)
	queue, err := landing.Join(t.Context(), inprocess.Open(d, "bob"))
	inprocess.Must(t, err)
	defer queue.Leave()
	const state = "git rev-parse HEAD; cksum .git/index a b"
	before := d.Sh(state)
	_, c := buildMine(d)
	tree, err := c.Index.WriteTree(t.Context())
	inprocess.Must(t, err)
	d.Prints("git show "+tree+":a "+tree+":b | xargs", "ann a2 a3 b1 b2 b3")
	d.Prints(state, before)
	if !slices.Equal(c.Share.Left, []string{"a", "b"}) {
		t.Errorf("left %q", c.Share.Left)
	}
}

func TestVerify(t *testing.T) {
	const stageAsA = "| git hash-object -w --stdin | xargs -I ID git update-index --cacheinfo 100644,ID,a"
	for name, c := range map[string]struct {
		event, script string
		noVerify      bool
		want          string // the paths and the subject, or words of the error
	}{
		"a hook that passes":           {"pre-commit", "true", false, "[a] subject"},
		"a hook that fails":            {"pre-commit", "false", false, "hook failed"},
		"the same, skipped":            {"pre-commit", "false", true, "[a] subject"},
		"a hook that adds a file":      {"pre-commit", "echo n >n; git add n", false, "[a n] subject"},
		"a hook that edits a message":  {"commit-msg", `echo other >"$1"`, false, "[a] other"},
		"a hook that formats the blob": {"pre-commit", "git show :a | sed s/a2/A2/" + stageAsA, false, "[a] subject"},
		"a hook that stages the disk":  {"pre-commit", "cat a" + stageAsA, false, "not yours"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := shared(t)
			d.Write(".git/hooks/"+c.event, "#!/bin/sh\n"+c.script+"\n")
			w, built := buildMine(d)
			settings, err := w.Repo.Settings(t.Context())
			inprocess.Must(t, err)
			how := candidate.Verification{NoVerify: c.noVerify, Site: hookrun.New(w, settings).Shared(built.Index)}
			message, err := candidate.Verify(t.Context(), built, how)
			got := fmt.Sprint(git.ChangedPaths(built.Changes), " ", message)
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			d.Prints("git log --format=%s; git diff --cached --name-only", "first\nb")
		})
	}
}

func TestLand(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile string
		lands     bool
		want      string // the commits, a in HEAD, and what is staged
	}{
		"on its parent":               {"", true, "mine first ann a2 a3 b"},
		"after another file's commit": {"git commit -qm other", true, "mine other first ann a2 a3"},
		"after the same file's":       {"git commit -qm other a", false, "other first ann a2 bob b"},
		"after a switch of branch":    {"git switch -qc side", false, "first a1 a2 a3 b"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := shared(t)
			w, built := buildMine(d)
			d.Sh(c.meanwhile)
			queue, err := landing.Join(t.Context(), w)
			inprocess.Must(t, err)
			_, err = candidate.Land(t.Context(), queue, built, "main", "mine\n")
			queue.Leave()
			if c.lands && err != nil || !c.lands && !failure.Is(err, failure.Conflict) {
				t.Errorf("got %v", err)
			}
			d.Prints("{ git log --format=%s; git show HEAD:a; git diff --cached --name-only; } | xargs", c.want)
			d.Prints("cat a b | xargs", "ann a2 bob bob")
		})
	}
}

// Bob commits a move while ann's commit is under way, and moves the block on. Ann's lines were never after it.
func TestFollowKeepsTheOrderOnDisk(t *testing.T) {
	file := func(names string) (text string) {
		for name := range strings.FieldsSeq(names) {
			text += fmt.Sprintf("func %s() {\n\tprint(%[1]q)\n}\n\n", name)
		}
		return text
	}
	d := testkit.Repo(t)
	d.Write("a", file("m b c d"))
	d.Sh("git commit -qam functions")
	inprocess.Edit(d, "bob", "a", file("b c m d"))
	d.Sh("git add a")
	inprocess.Edit(d, "ann", "a", file("b c ann m d"))
	_, built := buildMine(d)
	d.Sh("git commit -qm moved")
	inprocess.Edit(d, "bob", "a", file("m b c ann d"))
	err := built.Follow(t.Context(), "main")
	if errors.Is(err, candidate.ErrOutdated) {
		_, built = buildMine(d)
	} else {
		inprocess.Must(t, err)
	}
	d.Prints("git show "+built.Changes[0].New.ID+` | sed -n 's/func \(.*\)().*/\1/p' | xargs`, "b c ann m d")
}
