package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestAWipedEntryComesBackThoughTheNextResemblesIt(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo '# log' >log.md; git add log.md; git commit -qm log")
	d.As("ann").Sh("cotenant append log.md step-562-done; cotenant checkpoint")
	d.Sh("git reset -q --hard")
	d.As("ann").Sh("cotenant append log.md step-566-done; cotenant checkpoint")
	d.Sh("cotenant backup restore --vanished")
	d.Prints("grep step log.md | sort | xargs", "step-562-done step-566-done")
}

func TestALongEntryComesBackAndCanBePurged(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.As("ann").Sh("cotenant append a \"hunter2 $(seq 60 | xargs)\"; cp a ../whole")
	d.Sh("git reset -q --hard; cotenant backup restore --vanished; cmp a ../whole; cotenant backup purge a")
	d.Prints("find .git/cotenant/objects -type f ! -name growth; grep -rl hunter2 .git/cotenant || true", "")
}
