package landing_test

import (
	"errors"
	"os"
	"testing"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failpoint"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// land has ann move the branch on to a commit that changes a and deletes b, failing at a step's nth time.
func land(d *testkit.Dir, step string, nth int) error {
	w, ctx := inprocess.Open(d, "ann"), d.T.Context()
	old, next := d.Sh("git rev-parse main"), d.Sh("git rev-parse next")
	queue, err := landing.Join(ctx, w)
	inprocess.Must(d.T, err)
	defer queue.Leave()
	changes, _ := w.Repo.Diff(ctx, old, next)
	plan := landing.Plan{What: "pull", Move: landing.Move{Branch: "main", Old: old, New: next, Reflog: "test"}, Entries: changes}
	files := landing.NewDraft(w, "before a test")
	for _, change := range changes {
		before, _ := w.CheckedOut(ctx, change.Path, change.Old)
		after, _ := w.CheckedOut(ctx, change.Path, change.New)
		files.Replace(before, after, journal.Event{Kind: journal.Pull, Path: change.Path})
	}
	draft, err := queue.DraftIndex(ctx)
	inprocess.Must(d.T, err)
	inprocess.Must(d.T, draft.SetEntries(ctx, changes))
	failpoint.Handler = func(reached string) error {
		if reached == step {
			nth--
		}
		if reached == step && nth == 0 {
			return errors.New("injected")
		}
		return nil
	}
	defer func() { failpoint.Handler = nil }()
	return files.Land(ctx, queue, plan, draft)
}

func TestALandingIsUndoneOrFinished(t *testing.T) {
	const before, after = "first a1 a2 a3 b1 b2 b3", "next new a2 a3"
	for _, c := range []struct {
		step      string
		nth       int
		meanwhile string // between the failure and the recovery
		want      string // the last commit, the files, and git status
		events    int    // for a
	}{
		{"none", 1, "", after, 1},
		{"land.plan", 1, "", before, 0},
		{"land.prepared", 1, "", before, 0},
		{"land.begun", 1, "", after, 1},
		{"land.file", 2, "", after, 1},
		{"land.index", 1, "", after, 1},
		{"land.ref", 1, "", after, 1},
		{"land.record", 1, "", after, 1},
		{"land.begun", 1, "echo late >>a", after + " late M a", 1},
		{"land.begun", 1, "echo clash >a", "next clash M a", 0},
		{"land.begun", 1, "echo late >>b", after + " b1 b2 b3 late ?? b", 1},
		{"land.begun", 1, "git commit -q --allow-empty -m other", "other a1 a2 a3 b1 b2 b3", 0},
	} {
		t.Run(c.step+" "+c.meanwhile, func(t *testing.T) {
			d := testkit.Repo(t)
			d.Sh("git switch -qc next; printf 'new\\na2\\na3\\n' >a; rm b; git commit -qam next; git switch -q main")
			if err := land(d, c.step, c.nth); (err == nil) != (c.step == "none") {
				t.Fatalf("got %v", err)
			}
			d.Sh(c.meanwhile)
			w := inprocess.Open(d, "bob")
			inprocess.Must(t, landing.Recover(t.Context(), w))
			d.Prints("{ git log -1 --format=%s; cat ?; git status --short; } | xargs", c.want)
			events := w.Journal.History("a")
			if len(events) != c.events || len(events) > 0 && events[0].Writer != "ann" {
				t.Errorf("want %d events by ann, got %+v", c.events, events)
			}
		})
	}
}

func TestALandingChangesNothingIfAFileHasChanged(t *testing.T) {
	d := testkit.Repo(t)
	d.Sh("git switch -qc next; echo new >a; rm b; git commit -qam next; git switch -q main; echo late >a")
	if err := land(d, "none", 1); !failure.Is(err, failure.Conflict) {
		t.Errorf("got %v", err)
	}
	d.Prints("{ git log -1 --format=%s; cat ?; } | xargs", "first late b1 b2 b3")
}
