package vanished_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

func TestFind(t *testing.T) {
	const bobEdits = "bob edits"
	for _, row := range []struct {
		name  string
		steps []string // after ann has changed line 2
		lost  bool
	}{
		{"nothing", nil, false},
		{"a reset", []string{"git reset -q --hard"}, true},
		{"a reset, then a neighbour's edit", []string{"git reset -q --hard", bobEdits}, true},
		{"a stale editor buffer", []string{"seq 9 | sed s/5/typed/ >f"}, true},
		{"the same, then a neighbour's edit", []string{"seq 9 | sed s/5/typed/ >f", bobEdits}, true},
		{"a buffer that has only the neighbour's edit", []string{bobEdits, "sed -i 's/ann/2/; s/5/typed/' f"}, true},
		{"an editor's save elsewhere", []string{"sed -i s/5/typed/ f"}, false},
		{"the line rewritten by hand", []string{"sed -i s/ann/better/ f"}, false},
		{"a commit, and then the line changed back", []string{"git commit -qam f", "seq 9 >f"}, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh("seq 9 >f; git add f; git commit -qm f")
			inprocess.Edit(d, "ann", "f", strings.Replace(d.Read("f"), "2", "ann", 1))
			for _, step := range row.steps {
				if step == bobEdits {
					inprocess.Edit(d, "bob", "f", d.Read("f")+"bob\n")
				} else {
					d.Sh(step)
				}
			}
			w := inprocess.Open(d, "ann")
			_, uncommitted, err := attribution.InspectPaths(t.Context(), w, nil)
			inprocess.Must(t, err)
			losses, err := vanished.Find(t.Context(), w, uncommitted, vanished.Few)
			inprocess.Must(t, err)
			losses = slices.DeleteFunc(losses, vanished.Loss.MayBeMeant)
			if lost := len(losses) > 0; lost != row.lost {
				t.Fatalf("got %+v", losses)
			}
			if row.lost && !slices.Equal(losses[0].Writers, []string{"ann"}) {
				t.Errorf("want a loss of ann's alone, got %+v", losses)
			}
		})
	}
}
