package ui

import (
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/provenance"
)

func TestATreeThatHasNotChangedIsNotSentAgainAndGetsALongPause(t *testing.T) {
	d := testkit.Repo(t)
	inprocess.Edit(d, "ann", "a", "ann\n")
	inprocess.Edit(d, "bob", "a", "bob\n")
	w := newWatcher(provenance.Caller{Dir: d.Path})
	first := w.lookOnce(t.Context(), reading{})
	if first.problem != "" {
		t.Fatal(first.problem)
	}

	began := time.Now()
	second := w.lookOnce(t.Context(), first)
	if pause := second.due.Sub(began); second.view != first.view || pause < 3*time.Second {
		t.Errorf("the view went from %s to %s, and the next look is due after %s", first.view.Version, second.view.Version, pause)
	}
	d.Write("b", "changed\n")
	if third := w.lookOnce(t.Context(), second); third.view.Version == second.view.Version {
		t.Error("a change left the version as it was")
	}
}
