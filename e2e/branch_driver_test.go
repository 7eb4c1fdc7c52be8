package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// An update is a merge of the base into the branch, so a driver's current side is the branch.
func TestBranchUpdateGivesADriverItsSidesAsGitMergeDoes(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Sh("seq 9 >a; echo 'a merge=ours' >.gitattributes; git add .; git commit -qm base; git config merge.ours.driver true")
	d.Remote()
	d.Sh("cotenant branch fix; cotenant run a -- sed -i.x s/2/two/ a; rm a.x; cotenant commit -m two a")
	d.Sh("cd ../peer; sed -i.x s/8/eight/ a; git commit -qam eight; git push -q")
	d.Sh("cotenant branch --update")
	d.Prints("git show fix:a | xargs; xargs <a", "1 two 3 4 5 6 7 8 9\n1 two 3 4 5 6 7 8 9")
}
