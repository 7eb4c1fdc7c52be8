package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestADiscardGivesBackLinesThatWereSavedBeforeTheHistoryBegan(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ later, want string }{
		"as the last writer": {":", "1 2 saved 3 4 5"},
		"before a neighbour": {"cotenant run --as bob a -- sh -c 'echo bob >>a'", "1 2 saved 3 4 5 bob"},
		"past other commits": {"git commit -qm other --allow-empty", "1 2 saved 3 4 5"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh("seq 5 >a; git commit -qam five; sed -i '2a saved' a")
			d.Edit("ann", "a", "sed -i '/saved/d; 1i ann' a")
			d.Sh(c.later + "; cotenant discard --as ann a")
			d.Prints("xargs <a", c.want)
		})
	}
}
