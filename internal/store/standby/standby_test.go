package standby

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/testkit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// follow returns a directory that stands in for git's, and a function that updates its standby.
func follow(t *testing.T) (d *testkit.Dir, kept Standby, update func(inUse bool)) {
	d = testkit.Sandbox(t)
	d.Sh("mkdir -p refs/empty objects/ab logs tmp; echo 1 | tee HEAD refs/main objects/ab/cd logs/HEAD tmp/x >index.lock")
	kept = Shelf(t.TempDir()).Of(d.Path, "mark")
	return d, kept, func(inUse bool) {
		t.Helper()
		time.Sleep(30 * time.Millisecond) // so that the folders' times can be trusted
		must(t, kept.Update(t.Context(), Source{Dir: d.Path, Passing: []string{"tmp"}, InUse: inUse}))
	}
}

func wantBack(t *testing.T, d *testkit.Dir, kept Standby, want string) {
	t.Helper()
	must(t, kept.PutBack(t.Context(), filepath.Join(d.Path, "../back")))
	d.Prints("cd ../back; { grep -r '' *; find * -type d -empty; } | sort | xargs; rm -r ../back", want)
}

func withoutLinks(t *testing.T) {
	hardLink = func(string, string) error { return errors.ErrUnsupported }
	t.Cleanup(func() { hardLink = os.Link })
}

func TestAStandbyFollowsEachKindOfChange(t *testing.T) {
	for _, method := range []string{"links", "copies"} {
		t.Run(method, func(t *testing.T) {
			if method == "copies" {
				withoutLinks(t)
			}
			d, kept, update := follow(t)
			update(false)
			wantBack(t, d, kept, "HEAD:1 logs/HEAD:1 objects/ab/cd:1 refs/empty refs/main:1")
			d.Sh("echo 2 >>logs/HEAD; echo 2 >new; mv new HEAD; rm refs/main objects/ab/cd; mkdir refs/main; echo 2 >refs/main/x")
			update(false)
			wantBack(t, d, kept, "HEAD:2 logs/HEAD:1 logs/HEAD:2 objects/ab/cd:1 refs/empty refs/main/x:2")
		})
	}
}

func TestAnUpdateDuringARemovalTakesNothingAway(t *testing.T) {
	d, kept, update := follow(t)
	update(false)
	d.Sh("rm -r refs HEAD")
	update(true)
	update(true)
	wantBack(t, d, kept, "HEAD:1 logs/HEAD:1 objects/ab/cd:1 refs/empty refs/main:1")

	known, _, err := record.Load[state](kept.stateFile())
	known.Folders["."].Gone["refs"] = time.Now().Add(-removalDelay)
	must(t, errors.Join(err, record.Save(kept.stateFile(), known)))
	update(true)
	wantBack(t, d, kept, "HEAD:1 logs/HEAD:1 objects/ab/cd:1")
}

func TestObjectsGoOnlyOnceTheRepositoryIsKnownToBeWhole(t *testing.T) {
	d, kept, update := follow(t)
	update(false)
	d.Sh("rm -r objects/ab")
	known, _, err := record.Load[state](kept.stateFile())
	known.Swept = time.Now().Add(-Lifetime)
	must(t, errors.Join(err, record.Save(kept.stateFile(), known)))
	update(false)
	wantBack(t, d, kept, "HEAD:1 logs/HEAD:1 objects/ab/cd:1 refs/empty refs/main:1")
	if !kept.HoldsDroppedObjects(d.Path) {
		t.Error("no check of the repository would be due")
	}
	must(t, kept.Update(t.Context(), Source{Dir: d.Path, Passing: []string{"tmp"}, IsWhole: true}))
	wantBack(t, d, kept, "HEAD:1 logs/HEAD:1 objects refs/empty refs/main:1")
	if kept.HoldsDroppedObjects(d.Path) {
		t.Error("a check of the repository would still be due")
	}
}

func TestOnlyObjectsGetASecondLink(t *testing.T) {
	d, kept, update := follow(t)
	update(false)
	must(t, kept.PutBack(t.Context(), filepath.Join(d.Path, "../back")))
	d.Prints("find . ../back -type f -links +1 | xargs", "./objects/ab/cd ../back/objects/ab/cd")
}

func TestADamagedObjectDoesNotReplaceItsCopy(t *testing.T) {
	d, kept, update := follow(t)
	update(false)
	d.Sh("sed -i s/1/damaged/ objects/ab/cd")
	update(false)
	wantBack(t, d, kept, "HEAD:1 logs/HEAD:1 objects/ab/cd:1 refs/empty refs/main:1")
}

func TestAnUpdateThatOnlyAddsTakesNothingAway(t *testing.T) {
	d, kept, update := follow(t)
	update(false)
	d.Sh("rm -r refs tmp; echo 2 >new")
	must(t, kept.Update(t.Context(), Source{Dir: d.Path, OnlyAdds: true}))
	wantBack(t, d, kept, "HEAD:1 logs/HEAD:1 new:2 objects/ab/cd:1 refs/empty refs/main:1")
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	withoutLinks(t)
	d, kept, update := follow(t)
	d.Write("objects/pack", "")
	must(t, os.Truncate(filepath.Join(d.Path, "objects/pack"), largestCopy+1))
	late, cancel := context.WithCancel(t.Context())
	u := &updater{Source: Source{Dir: d.Path}, to: kept.Dir(), next: state{Folders: map[string]folder{}}}
	cancel()
	u.visit(late, ".")
	must(t, record.Save(kept.stateFile(), u.next))
	if got := kept.Missing(); !slices.Contains(got, "refs/main") {
		t.Errorf("with no time left, got %v", got)
	}
	update(false)
	if got := kept.Missing(); !slices.Equal(got, []string{"objects/pack"}) {
		t.Errorf("got %v", got)
	}
}

func TestAStandbyExpires(t *testing.T) {
	shelf, dir := Shelf(t.TempDir()), t.TempDir()
	old, recent := shelf.Of("root", "old"), shelf.Of("root", "recent")
	must(t, errors.Join(old.Update(t.Context(), Source{Dir: dir}), recent.Update(t.Context(), Source{Dir: dir})))
	must(t, errors.Join(os.Chtimes(old.dir, time.Time{}, time.Now().Add(-Lifetime)), shelf.RemoveExpired()))
	if got := shelf.At("root"); !slices.Equal(got, []Standby{recent}) {
		t.Errorf("got %v", got)
	}
}
