package landing_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/tree/landing"
)

// A pull lists ledgers first and a hook's edits list them last. Taken in those orders, the locks could deadlock.
func TestHoldTakesLocksInOneOrder(t *testing.T) {
	t.Parallel()
	w := inprocess.Open(testkit.Repo(t), "ann")
	release, err := landing.Hold(t.Context(), w, []string{"a", "b"})
	inprocess.Must(t, err)
	defer release()
	w.Console.Timeout = 10 * time.Millisecond
	for _, paths := range [][]string{{"a", "b"}, {"b", "a"}} {
		if _, err := landing.Hold(t.Context(), w, paths); err == nil || !strings.Contains(err.Error(), "lock on a;") {
			t.Errorf("holding %v: want a wait for a, got %v", paths, err)
		}
	}
}
