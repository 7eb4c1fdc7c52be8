package attribution_test

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// record journals a change that adds a line to the file a.
func record(d *testkit.Dir, name string, event journal.Event) {
	w, old := inprocess.Open(d, name), d.Read("a")
	event.Path = "a"
	if event.Kind == journal.Append {
		event.Entry = journal.Entry{Offset: int64(len(old)), Length: int64(len(name) + 1)}
	} else {
		before, after := snapshot.NewFile([]byte(old), git.ModeFile), snapshot.NewFile([]byte(old+name+"\n"), git.ModeFile)
		inprocess.Must(d.T, errors.Join(w.Store.Put(before), w.Store.Put(after)))
		event.Before, event.After = before.Version, after.Version
	}
	write := func() error { d.Write("a", old+name+"\n"); return nil }
	publish, err := recorder.Change(d.T.Context(), w, event, write)
	inprocess.Must(d.T, err)
	publish()
}

func TestSince(t *testing.T) {
	type change func(*testkit.Dir)
	by := func(name string, event journal.Event) change { return func(d *testkit.Dir) { record(d, name, event) } }
	edit, entry := journal.Event{Kind: journal.Edit}, journal.Event{Kind: journal.Append}
	typed := func(d *testkit.Dir) { d.Sh("echo typed >>a") }
	for _, row := range []struct {
		name    string
		changes []change
		want    string // who ann is told has changed the file
	}{
		{"an own edit", []change{by("ann", edit)}, "ann"},
		{"many own edits", slices.Repeat([]change{by("ann", edit)}, 30), "ann"},
		{"own entries around an own edit", []change{by("ann", entry), by("ann", edit), by("ann", entry)}, "ann"},
		{"a neighbour's edit, then an own", []change{by("bob", edit), by("ann", edit)}, "bob"},
		{"an editor's save, then an own edit", []change{typed, by("ann", edit)}, "an unknown writer"},
		{"an own edit, then an editor's save", []change{by("ann", edit), typed}, "an unknown writer"},
		{"a neighbour's edit, then an own entry", []change{by("bob", edit), by("ann", entry)}, "bob"},
		{"a neighbour's entry, then an own", []change{by("bob", entry), by("ann", entry)}, "bob"},
		{"an editor's save, then an own entry", []change{typed, by("ann", entry)}, "an unknown writer"},
		{"an own pull", []change{by("ann", journal.Event{Kind: journal.Pull})}, "a pull"},
		{
			"a change during an own background command",
			[]change{by("ann", journal.Event{Kind: journal.Shell, Likely: true, Unsure: true})}, "an unknown writer",
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			record(d, "earlier", edit)
			seen := snapshot.NewFile([]byte(d.Read("a")), git.ModeFile)
			for _, change := range row.changes {
				change(d)
			}
			now := snapshot.NewFile([]byte(d.Read("a")), git.ModeFile)
			got := attribution.Since(inprocess.Open(d, "ann"), "a", seen.Version, now)
			if got.Describe("ann") != row.want || got.OnlyBy("ann") != (row.want == "ann") {
				t.Errorf("got %+v, described as %q; want %q", got, got.Describe("ann"), row.want)
			}
		})
	}
}
