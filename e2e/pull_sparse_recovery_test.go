package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestPullRecoveryKeepsASparseCheckout(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("mkdir in out && echo 1 >in/x && echo 1 >out/x && git add in out && git commit -qm dirs")
	d.Remote().Sh("echo 2 >>out/x && echo 2 >>in/x && git commit -qam peer && git push -q")
	d.Sh("git sparse-checkout set in")
	d.With("COTENANT_FAILPOINT=kill:land.index").Try("cotenant pull").Fails().Says("failpoint reached")
	d.Prints("cotenant status >/dev/null; git status --short; git log -1 --format=%s; cat in/x", "peer\n1\n2")
}
