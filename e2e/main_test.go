// Package e2e tests cotenant as it is used: the real binary, real git and real processes.
package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	_ "github.com/cotenant/cotenant/commands" // so that a change in the product invalidates cached results
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// who returns the verdict on one path, as the directory's writer sees it.
func who(d *testkit.Dir, path string) provenance.Verdict {
	d.T.Helper()
	return testkit.JSON[provenance.Verdicts](d, "cotenant who --json --lines --probe 0s -- "+text.ScriptQuote(path)).Paths[0]
}

// wantOwner checks a verdict, written as "owner confidence writer,writer", and " maybe writer,writer" if it may be a save.
func wantOwner(d *testkit.Dir, path, want string) {
	d.T.Helper()
	verdict := who(d, path)
	got := strings.TrimSpace(fmt.Sprintf("%s %s %s", verdict.Owner, verdict.Confidence, strings.Join(verdict.Writers, ",")))
	if len(verdict.Maybe) > 0 {
		got += " maybe " + strings.Join(verdict.Maybe, ",")
	}
	if got != want {
		d.T.Fatalf("who %q: got %q, want %q\n%+v", path, got, want, verdict)
	}
}
