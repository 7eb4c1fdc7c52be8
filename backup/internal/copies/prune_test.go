package copies

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// save is an editor's save of the file a, which the snapshot at a prompt then sees.
func save(d *testkit.Dir, content string) {
	d.Write("a", content)
	_, err := recorder.Scan(d.T.Context(), inprocess.Open(d, "cat"), nil, "at a checkpoint")
	inprocess.Must(d.T, err)
}

func backdate(d *testkit.Dir, days int) {
	inprocess.Must(d.T, inprocess.Open(d, "").Journal.RewriteHistory("a", func(all []journal.Event) []journal.Event {
		for i := range all {
			all[i].Time = all[i].Time.Add(-time.Duration(days) * 24 * time.Hour)
		}
		return all
	}))
}

func TestPruneKeepsTheLastCopyOfUncommittedWork(t *testing.T) {
	const work, binary = "a1\nprecious\n", "\x00precious"
	edit := func(d *testkit.Dir) { inprocess.Edit(d, "ann", "a", work) }
	reset := func(d *testkit.Dir) { d.Sh("git reset -q --hard") }
	for name, c := range map[string]struct {
		content string
		kept    bool
		story   func(d *testkit.Dir)
	}{
		"still on disk":    {work, true, edit},
		"wiped by a reset": {work, true, func(d *testkit.Dir) { edit(d); reset(d) }},
		"wiped, and edited again": {work, true, func(d *testkit.Dir) {
			edit(d)
			reset(d)
			inprocess.Edit(d, "ann", "a", "a1\nprecious too\n")
		}},
		"wiped, and the history compacted": {work, true, func(d *testkit.Dir) {
			edit(d)
			reset(d)
			for i := range 450 {
				inprocess.Edit(d, "bob", "a", fmt.Sprintln(i))
			}
			if events := inprocess.Open(d, "").Journal.History("a"); events[0].Writer == "ann" {
				d.T.Fatalf("the history of %d events was not compacted", len(events))
			}
		}},
		"a deletion of lines, wiped": {"a1\n", true, func(d *testkit.Dir) {
			inprocess.Edit(d, "ann", "a", "a1\n")
			reset(d)
			inprocess.Edit(d, "bob", "a", "other\n")
		}},
		"added to, then overwritten, by a neighbour": {work, true, func(d *testkit.Dir) {
			edit(d)
			inprocess.Edit(d, "bob", "a", work+"bob\n")
			inprocess.Edit(d, "bob", "a", "other\n")
		}},
		"overwritten by a neighbour":  {work, true, func(d *testkit.Dir) { edit(d); inprocess.Edit(d, "bob", "a", "other\n") }},
		"overwritten by a stale save": {work, true, func(d *testkit.Dir) { edit(d); save(d, "stale\n") }},
		"a save, wiped, then another": {work, true, func(d *testkit.Dir) { save(d, work); reset(d); save(d, "later\n") }},
		"a binary file, wiped":        {binary, true, func(d *testkit.Dir) { save(d, binary); reset(d) }},
		"old work, wiped just now":    {work, true, func(d *testkit.Dir) { edit(d); backdate(d, 40); reset(d) }},

		"wiped long ago": {work, false, func(d *testkit.Dir) {
			edit(d)
			reset(d)
			inprocess.Edit(d, "bob", "a", "other\n")
			d.Sh("git commit -qam other")
			backdate(d, 8)
		}},
		"committed":              {work, false, func(d *testkit.Dir) { edit(d); d.Sh("git commit -qam work") }},
		"revised by its writer":  {work, false, func(d *testkit.Dir) { edit(d); inprocess.Edit(d, "ann", "a", "better\n") }},
		"a log that grew":        {work, false, func(d *testkit.Dir) { save(d, work); save(d, work+"more\n") }},
		"a database that ran on": {binary, false, func(d *testkit.Dir) { save(d, binary); save(d, "\x00later") }},
	} {
		t.Run(strings.ReplaceAll(name, ",", ""), func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			c.story(d)
			w, version := inprocess.Open(d, ""), snapshot.NewFile([]byte(c.content), git.ModeFile).Version
			if !w.Store.Has(version) {
				t.Fatal("the story stored no copy")
			}
			_, err := prune(t.Context(), w, false, true)
			inprocess.Must(t, err)
			listed := false
			for _, copied := range snapshots(w, "a", "a") {
				listed = listed || copied.version == version
			}
			if listed != c.kept {
				t.Fatalf("the copy is listed: %v, want %v", listed, c.kept)
			}
		})
	}
}
