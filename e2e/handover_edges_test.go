package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// commitAs commits what a script does to some files as a writer's work, under the writer's name.
func commitAs(d *testkit.Dir, name, files, script string) {
	d.T.Helper()
	d.Edit(name, files, script)
	d.As(name).Sh("cotenant commit -m " + name + " --mine")
}

// pushedStack gives ann the pushed branch low, which adds the files x and y, and bob the empty branch high on top of it.
func pushedStack(t *testing.T) (d, peer *testkit.Dir) {
	d = testkit.Repo(t)
	peer = d.Remote()
	d.As("ann").Sh("cotenant branch low")
	commitAs(d, "ann", "x y", "echo x >x; echo y >y")
	d.As("ann").Sh("cotenant push")
	d.As("bob").Sh("cotenant branch high --from low")
	return d, peer
}

func TestACommitThatDeletesANeighboursLineStandsOnIt(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	commitAs(d, "bob", "a", "echo bob >>a")
	commitAs(d, "ann", "a", "sed -i -e /bob/d -e s/a1/ann/ a")
	d.As("ann").Try("cotenant push --mine").Exits(4).Says("(bob)")
	d.As("bob").Try("cotenant commit --undo").Exits(4).Says("(ann)")
	commitAs(d, "bob", "b", "echo bob >>b")
	d.As("bob").Try("cotenant branch own").Exits(0).Says("(bob)\ncotenant: note: left on main")
	d.Prints("xargs <a; git log --format=%s | xargs", "ann a2 a3\nann bob first")
}

func TestAStackedBranchThatOnlyDeletesIsNotTakenForMerged(t *testing.T) {
	t.Parallel()
	d, peer := pushedStack(t)
	commitAs(d, "bob", "x", "rm x")
	d.As("bob").Sh("cotenant push")
	peer.Sh("echo peer >>b; git commit -qam peer; git push -q")
	d.Prints("cotenant pull >&2; ls | xargs; git log -1 --format=%s high", "a b y\nbob")
	wantWords(t, sessionIn(d, "bob"), "pushed")
}

func TestAStackedBranchThatOnlyDeletesOutlivesTheSquashUnderIt(t *testing.T) {
	t.Parallel()
	d, peer := pushedStack(t)
	commitAs(d, "ann", "a", "echo ann >>a")
	d.Sh("cotenant push --as ann; cotenant branch --as bob --update")
	commitAs(d, "bob", "a", "sed -i /ann/d a")
	d.As("bob").Sh("cotenant push")
	peer.Sh("sed -i s/a1/peer/ a; git commit -qam peer; git pull -q; git merge -q --squash origin/low; git commit -qm squash; git push -q")
	d.Prints("cotenant pull >&2; xargs <a; git log -1 --format=%s high", "peer a2 a3\nbob")
}

func TestPushedCommitsOutliveAnUpdate(t *testing.T) {
	t.Parallel()
	d, peer := pushedStack(t)
	bob := d.As("bob")
	commitAs(d, "bob", "b", "echo bob >>b")
	bob.Sh("cotenant push")
	peer.Sh("git fetch -q; git switch -q high; echo review >c; git add c; git -c user.email=r@example.com commit -qm review; git push -q")
	commitAs(d, "ann", "y", "echo more >>y")
	bob.Sh("cotenant pull; cotenant branch --update")
	bob.Try("cotenant commit --undo").Exits(3).Says("has been pushed")
	bob.Try("git branch -f high high~; cotenant branch high; cotenant push").Exits(3).Says("does not force")
	d.Prints("git log -1 --format=%s origin/high", "review")
}

func TestAResolutionIsContinuedByWhoeverTookItsBranchOver(t *testing.T) {
	t.Parallel()
	d, peer := pushedStack(t)
	commitAs(d, "bob", "b", "echo bob >b")
	peer.Sh("echo peer >b; git commit -qam peer; git push -q")
	d.As("bob").Sh(`dir=$(cotenant branch --update --resolve --from origin/main); echo both >"$dir/b"`)
	d.Sh("touch -d '2 days ago' .git/cotenant/journal/writers/*")
	d.As("cat").Prints("(cotenant branch high; cotenant pull --continue) >&2; cat b; cotenant branch | grep -o '.*: high'", "both\ncat: high")
}

func TestAParkedBranchWhoseCommitsWerePrunedHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer := d.Remote()
	onBranch(d).terminal().Sh("cotenant park")
	peer.Sh("echo peer >>b; git commit -qam peer; git push -q")
	d.Sh("git branch -f fix main; git reflog expire --expire=now --all; git gc -q --prune=now; cotenant pull")
}

func TestAWriterIsToldThatItsBranchWasGivenUpForIt(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	terminal := onBranch(d).terminal()
	d.Sh("cotenant branch --leave --writer one")
	terminal.Try("echo more >>b; cotenant commit -m more b").Exits(3).Says("was given up for you")
}

func TestAPullParksForAWriterWhoseRecordIsLost(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer := d.Remote()
	onBranch(d)
	peer.Sh("sed -i s/a2/peer/ a; git commit -qam peer; git push -q")
	d.Sh("rm .git/cotenant/journal/writers/*")
	d.Edit("claude-one-more", "b", "echo more >>b")
	d.Prints("timeout 60 cotenant pull >&2; xargs <a; xargs <b", "a1 peer a3\nb1 b2 b3 more")
}

func TestABranchFromAnOlderLocalOneKeepsItAsItsBase(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	d.Sh("git branch release; git commit -q --allow-empty -m newer; git push -q")
	d.As("ann").Sh("cotenant branch hot --from release")
	commitAs(d, "ann", "a", "echo hot >>a")
	d.As("ann").Prints("cotenant branch --update >&2; cotenant push | grep -o 'base .*'; git log --format=%s hot | xargs", "base release\nann first")
}

func TestAnActiveSessionsWorkIsNotMovedByASubagentOrANeighbour(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	parent := newAgent(d, "claude", "one")
	parent.prompted()
	parent.run("echo parent >>a")
	parent.run("cotenant commit -m parent a")
	parent.run("echo more >>a")
	left, right := parent.spawn("left"), parent.spawn("right")
	left.runs("echo left >>b")
	left.stops()
	d.As("bob").Try("cotenant discard --writer claude-one/left").Exits(3).Says("claude-one, who is still active")
	right.runs("cotenant discard --writer claude-one || exit").Exits(3).Says("still active")
	right.runs("cotenant branch own").Exits(0)
	d.Prints("git log -1 --format=%s main; git log -1 --format=%s own", "parent\nfirst")
}

func TestParkNamesAVersionThatStaysStaged(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Sh("echo 1 >f; git add f; git commit -qm f")
	d.Edit("ann", "f", "echo 2 >>f; git add f; echo 3 >>f")
	d.Sh(d.Sh("cotenant park 2>&1 | sed -n 's/.*to unstage it: //p'"))
	d.Prints("git status --porcelain; git show parked/ann:f | xargs", "1 2 3")
}
