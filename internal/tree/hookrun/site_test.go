package hookrun_test

import (
	"os"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/internal/testkit/inprocess"
	"github.com/cotenant/cotenant/internal/tree/hookrun"
)

func TestMain(m *testing.M) { os.Exit(testkit.InProcess(m)) }

// A neighbour's commit may land between a push's pull and its hooks, and leave the checkout clean but ahead.
func TestPrePushLeavesACleanCheckoutOnlyIfThatIsNotWhatIsSent(t *testing.T) {
	d := testkit.Repo(t)
	d.Sh("echo later >>a; git commit -qam later")
	d.Write(".git/hooks/pre-push", "#!/bin/sh\nmake test\n")
	w := inprocess.Open(d, "ann")
	settings, err := w.Repo.Settings(t.Context())
	inprocess.Must(t, err)
	for sent, private := range map[string]bool{"HEAD": false, "HEAD^": true} {
		call := hookrun.Call{Event: hookrun.PrePush, Sends: d.Sh("git rev-parse " + sent)}
		site, err := hookrun.New(w, settings).Choose(t.Context(), call, w.Repo)
		inprocess.Must(t, err)
		if site.IsPrivate() != private {
			t.Errorf("sending %s: private is %v", sent, site.IsPrivate())
		}
	}
}
