package recorder_test

import (
	"testing"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

func TestALittleBuildOutputIsCopiedBeforeItsRemoval(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`printf 'build\ndist\nnode_modules\n' >.git/info/exclude; mkdir -p build web/build dist node_modules
		echo {} | tee package.json web/package.json build/key build/secret web/build/key dist/named dist/stays
		truncate -s 2M build/large; for i in $(seq 201); do echo $i >node_modules/$i; done
		printf '[backup]\nskip = ["secret"]\n' >.cotenant.toml`)
	w := inprocess.Open(d, "ann")
	_, err := recorder.BeginCovered(t.Context(), w, journal.Call{ID: "rm", Kind: journal.Shell, Note: "rm"},
		recorder.Cover{Roots: []string{"."}, Removes: []string{"build", "web", "dist/named", "node_modules"}})
	inprocess.Must(t, err)
	for path, want := range map[string]int{
		"build/key": 1, "web/build/key": 1, "dist/named": 1,
		"dist/stays": 0, "build/secret": 0, "build/large": 0, "node_modules/1": 0,
	} {
		if got := len(w.Journal.Copies(path)); got != want {
			t.Errorf("%s has %d copies, want %d", path, got, want)
		}
	}
}
