package copies

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

func TestOnlyOutputAndPassedStatesHaveABudget(t *testing.T) {
	t.Parallel()
	const third = 300 << 10 // so that three fit in the budget
	for name, test := range map[string]struct {
		path       string
		size       int
		like       journal.Copy
		wantedKept string
	}{
		"data that calls destroy again and again": {"design", 4 * third, journal.Copy{Discarded: true}, "kkkkkk"},
		"small output":                    {"dist/%d", 100, journal.Copy{Discarded: true, Made: true}, "kkkkkk"},
		"output with new names":           {"dist/%d", third * 3 / 4, journal.Copy{Discarded: true, Made: true}, "--kkkk"},
		"output larger than the budget":   {"dist/%d", 4 * third, journal.Copy{Discarded: true, Made: true}, "---kkk"},
		"a picture that is saved over":    {"photo", 100, journal.Copy{}, "kkkkkk"},
		"the states of a larger database": {"db", third, journal.Copy{}, "k-kkkk"},
		"results that a call made":        {"results/%d", 4 * third, journal.Copy{Discarded: true, Made: true}, "kkkkkk"},
		"a program built again and again": {"app", 4 * third, journal.Copy{Discarded: true, Made: true}, "k-kkkk"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, random := testkit.Repo(t), rand.NewChaCha8([32]byte{})
			d.Write(".cotenant.toml", "[backup]\nmax_mib = 1\n")
			d.Write("package.json", "{}")
			w := inprocess.Open(d, "ann")
			var versions []snapshot.Version
			for n := range len(test.wantedKept) {
				content := make([]byte, test.size)
				_, _ = random.Read(content) // it never fails
				file, saved := snapshot.NewFile(content, git.ModeFile), test.like
				saved.Path = strings.ReplaceAll(test.path, "%d", strconv.Itoa(n))
				saved.Time, saved.Version, saved.Lost = time.Now(), file.Version, true
				inprocess.Must(t, w.Store.Keep(file))
				inprocess.Must(t, w.Journal.AddCopies(saved))
				versions = append(versions, file.Version)
			}
			_, err := prune(t.Context(), w, false, true)
			inprocess.Must(t, err)
			got := ""
			for _, version := range versions {
				got += map[bool]string{true: "k", false: "-"}[w.Store.Has(version)]
			}
			if got != test.wantedKept {
				t.Errorf("%s are kept, want %s", got, test.wantedKept)
			}
		})
	}
}

func TestADatabaseOutlastsAPruneAfterACallHasMigratedIt(t *testing.T) {
	t.Parallel()
	d := storyRepo(t)
	d.Write(".cotenant.toml", "[backup]\nmax_mib = 1\n")
	// Files are dated by a coarse clock.
	const rewrite = "ann: sleep 0.05; head -c 1200000 /dev/urandom >data"
	play(d, "head -c 1200000 /dev/urandom >data", rewrite, "ann: rm data")
	if got := listed(d); got != "data:" {
		t.Errorf("listed %q, want the database", got)
	}
	w := inprocess.Open(d, "ann")
	both := w.Journal.Copies("data")
	for range 6 {
		play(d, rewrite)
	}
	play(d, "prune")
	if len(both) != 2 || !w.Store.Has(both[0].Version) || !w.Store.Has(both[1].Version) {
		t.Errorf("the states before and after the migration are not both kept: %+v", both)
	}
}
