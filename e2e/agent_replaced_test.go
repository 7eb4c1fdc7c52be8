package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestAgentIsToldOnceThatItsChangeWasReplaced(t *testing.T) {
	t.Parallel()
	const rewrite, asBob = "printf 'a1\\nbetter words\\na3\\n' >a", "cotenant --as bob run a -- sh -c "
	for _, row := range []struct {
		name, script string
		gone         bool
	}{
		{"rewritten by hand", rewrite, true},
		{"rewritten and committed", rewrite + "; git commit -qam better", true},
		{"replaced by a neighbour", asBob + `"` + rewrite + `"`, true},
		{"taken back by a neighbour", asBob + "'git show HEAD:a >a'", true},
		{"deleted by a neighbour", asBob + "'rm a'", true},
		{"discarded by the person", "cotenant discard --take a", true},
		{"reset", "git reset -q --hard", true},
		{"added to", "echo typed >>a", false},
		{"touched up", "sed -i.x 's/mine/mine too/' a", false},
		{"renamed", "git mv a moved", false},
		{"committed, and then rewritten", "git commit -qam mine; " + rewrite, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			a := newAgent(d, "claude", "one")
			a.prompted()
			a.writes("a", "a1\nmine\na3\n")
			a.prompted() // the change is then older than the last turn
			d.Sh(row.script)
			for _, due := range []bool{row.gone, false} {
				notice := a.notice()
				if times := strings.Count(notice, "change to a is gone"); times > 1 || due != (times == 1) {
					t.Fatalf("want word of the loss: %v, got %q", due, notice)
				}
			}
		})
	}
}
