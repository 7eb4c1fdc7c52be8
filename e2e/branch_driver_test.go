package e2e

import (
	"strings"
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

// An update leaves HEAD behind. The pull that follows must give the disk the driver's result, not a merge of its own.
func TestPullAfterAnUpdatePutsTheDriversResultOnDisk(t *testing.T) {
	t.Parallel()
	for driver, c := range map[string]struct{ incoming, onBranch, upstream string }{
		"union": {"echo peer >>a", "1 2 3 4 5 ann peer", "1 2 3 4 5 peer"},
		"ours":  {"sed -i.x s/1/peer/ a", "1 2 3 4 5 ann", "peer 2 3 4 5"},
	} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t).As("ann")
			d.Write(".gitattributes", "a merge="+driver+"\n")
			d.Sh("seq 5 >a; git add .; git commit -qm base; git config merge.ours.driver true")
			d.Remote()
			d.Sh("cotenant branch fix; cotenant run a -- sh -c 'echo ann >>a'; cotenant commit -m ann a")
			d.Edit("bob", "a", "sed -i.x s/3/bob/ a; rm a.x")
			d.Sh("cd ../peer; " + c.incoming + "; git commit -qam peer; git push -q")
			d.Sh("cotenant branch --update; cotenant pull")
			withBob := strings.Replace(c.onBranch, "3", "bob", 1)
			d.Prints("git show fix:a | xargs; xargs <a", c.onBranch+"\n"+withBob)
			d.Sh("cotenant --as bob discard a; cotenant branch --leave")
			d.Prints("xargs <a; git status -s", c.upstream)
		})
	}
}
