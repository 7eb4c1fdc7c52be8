package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// withAllKindsOfWork has an unpushed commit, a stash, a writer's uncommitted line, a new file and an ignored one.
func withAllKindsOfWork(t *testing.T) *testkit.Dir {
	d := testkit.Repo(t)
	d.Sh("echo .env >.gitignore; git add .; git commit -qm unpushed; echo stashed >>b; git stash -q")
	d.Edit("bob", "a", "echo bob >>a")
	d.Sh("echo secret >.env; chmod 600 .env; echo saved >new")
	return d
}

func wantAllKindsOfWork(d *testkit.Dir) {
	d.T.Helper()
	d.Sh("cotenant backup restore --vanished; git fsck --no-dangling")
	d.Prints("{ git log -1 --format=%s; git show stash:b | tail -1; tail -1 a; cat .env new; stat -c %a .env; } | xargs",
		"unpushed stashed bob secret saved 600")
	d.Try("cotenant who a").Says("bob")
}

func TestAScriptThatRemovesTheGitDirectoryLosesNothing(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"with some files":     "rm -rf .git .env new a",
		"for a fresh start":   "rm -rf .git .env new; git init -q; git add b; git commit -qm fresh",
		"with all but itself": "find . -mindepth 1 -delete",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := withAllKindsOfWork(t)
			notice := newAgent(d, "claude", "one").runsScript(script)
			if !strings.Contains(notice, "git directory") {
				t.Fatalf("the agent was told %q", notice)
			}
			followAll(d, notice)
			wantAllKindsOfWork(d)
		})
	}
}

func TestTheGitDirectoryComesBackAfterARun(t *testing.T) {
	t.Parallel()
	d := withAllKindsOfWork(t)
	d.Try("cotenant backup restore .git").Exits(1).Says(".git is whole")
	d.Try("cotenant run --as ann b -- rm -rf .git .env new").Exits(0).Says("brings it back: cotenant backup restore")
	d.Sh("git init -q; git add b; git commit -qm fresh; cotenant run --as ann b -- true")
	d.Try("cotenant backup restore --vanished").Says("another repository was here")
	d.Try("cotenant backup restore .git").Exits(4).Says("a working repository")
	d.Try("cotenant backup restore .git 2>&1 | sed -n 's/.*set it aside.*: //p' | sh").Exits(0).Says("is kept as")
	wantAllKindsOfWork(d)
	d.Prints("cotenant backup purge --all >/dev/null; git --git-dir .git/former-git/* log --format=%s", "fresh")
}

func TestObjectsThatAScriptTookComeBackAfterLaterCalls(t *testing.T) {
	t.Parallel()
	d := withAllKindsOfWork(t)
	d.Sh(`object=.git/objects/$(git rev-parse stash:b | sed 's,..,&/,')
		cotenant run --as ann b -- rm -f $object; cotenant run --as ann b -- true; cotenant backup restore .git`)
	wantAllKindsOfWork(d)
}

func TestAPurgeReachesTheStandby(t *testing.T) {
	t.Parallel()
	d := withAllKindsOfWork(t)
	const holders = "grep -rl secret ~ | wc -l"
	d.Prints("cotenant run --as ann b -- true; "+holders, "1")
	d.Prints("mv $PWD ../moved; cd ../moved; cotenant run --as ann b -- true; rm .env; cotenant backup purge .env >/dev/null; "+holders, "0")
}

func TestARemovedCheckoutComesBackWholeOrIsPurged(t *testing.T) {
	t.Parallel()
	d := withAllKindsOfWork(t)
	d.Sh(`root=$PWD; cotenant run --as ann b -- true; cd ..; rm -rf $root; mkdir $root`)
	d.Try("cotenant status").Exits(1).Says("bring back the one that was here")
	d.Sh("cotenant backup restore .git; test -f b")
	wantAllKindsOfWork(d)
	d.Prints(`root=$PWD; cd ..; rm -rf $root; cotenant backup purge $root >/dev/null; grep -rl secret ~ | wc -l`, "0")
}

func TestACallInALinkedWorktreeKeepsTheStandby(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("git worktree add -q ../side; cd ../side; echo work >a; git commit -qam unpushed")
	d.Try(`root=$PWD; cd ../side; cotenant run --as ann b -- rm -rf $root/.git`).Says("brings it back")
	d.Prints("cotenant backup restore .git >/dev/null; git -C ../side log -1 --format=%s", "unpushed")
}

func TestARestoredGitDirectoryHasNothingOutdated(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`git rev-parse HEAD >.git/MERGE_HEAD
		cotenant run --as bob a -- sh -c 'rm .git/MERGE_HEAD; echo 2 >a; git commit -qam packed; git gc -q
			cotenant run --as ann b -- sh -c "git commit -qm late --allow-empty; rm -rf .git"'
		cotenant backup restore .git; git fsck; git gc -q; test ! -e .git/MERGE_HEAD`)
	d.Prints("git log -1 --format=%s", "packed")
}

func TestARunTellsWhatOfOthersItTookOffTheDisk(t *testing.T) {
	t.Parallel()
	d := withAllKindsOfWork(t)
	d.Try("cotenant run --as ann b -- sh -c 'rm .env; git show HEAD:a >a'").Says(".env left the disk", "work by bob left a")
}

func TestShreddingTheCacheLeavesTheRepositoryWhole(t *testing.T) {
	t.Parallel()
	d := withAllKindsOfWork(t)
	d.Sh("cotenant run --as ann b -- true; mkdir -p ~/.cache; find ~/.cache -type f -exec chmod u+w {} + -exec truncate -s 0 {} +")
	wantAllKindsOfWork(d)
}

const removeCheckout = `root=$PWD; cd ..; rm -rf $root; mkdir $root; cd $root; `

func TestWorkOfTheLastCallComesBackWithTheCheckout(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`sleep 1.1; cotenant run --as ann a b new -- sh -c 'echo ann >>a; mv b moved; echo ann >new'`)
	agent := newAgent(d, "claude", "one")
	write := agent.writeCall("written", "agent\n")
	agent.begin(write)
	d.Write("written", "agent\n")
	agent.finish(write)
	d.Sh(removeCheckout + "cotenant backup restore .git; cotenant backup restore --vanished")
	d.Prints("{ tail -qn1 a new written; ls b moved 2>/dev/null; } | xargs", "ann ann agent moved")
}

func TestAFileWhoseRemovalWasRevertedComesBackWithTheCheckout(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Sh("cotenant run b -- rm b; cotenant commit -m removed b; git revert --no-edit HEAD; cotenant run a -- true")
	d.Prints(removeCheckout+"cotenant backup restore .git >/dev/null; git status --short", "")
}

func TestEditsThatTheStandbyNeverGotAreNamed(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`cotenant run --as ann a -- sh -c 'echo ann >>a'; sleep 0.05
		for file in a b; do cotenant update --as bob $file -- sed '$a late'; done; echo late | cotenant write --as bob new`)
	d.Try(removeCheckout + "cotenant backup restore .git").Exits(4).Says("the last edits to a, b, new")
	d.Prints("{ tail -1 a; git status --short; } | xargs", "ann M a")
}

func TestARemovedCheckoutIsFoundFromAnywhere(t *testing.T) {
	t.Parallel()
	d := withAllKindsOfWork(t)
	d.Prints(`root=$PWD; cotenant run --as ann b -- rm -rf $root
		(cd /; cotenant backup restore $root/.env 2>&1 | grep -c 'bring back the repository')
		cotenant backup restore $root/.git >/dev/null`, "1")
	wantAllKindsOfWork(d)
}

func TestAPurgeOfARemovedCheckoutReachesItsEarlierPlaces(t *testing.T) {
	t.Parallel()
	d := withAllKindsOfWork(t)
	d.Prints(`cotenant run --as ann b -- true; mv $PWD ../moved; cd ../moved; cotenant run --as ann b -- true
		cd ..; rm -rf moved; cotenant backup purge moved >/dev/null; grep -rl secret ~ | wc -l`, "0")
}

func TestADamagedIndexInTheStandbyIsMadeAgain(t *testing.T) {
	t.Parallel()
	d := withAllKindsOfWork(t)
	d.Sh("cotenant run --as ann b -- sh -c 'truncate -s -1 .git/index; rm -rf .git'")
	d.Try("cotenant backup restore .git").Exits(0).Says("its index was damaged")
	wantAllKindsOfWork(d)
}

func TestARestoreSaysThatObjectsAreMissing(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`git switch -qc side; echo side >a; git commit -qam side; git switch -q -
		rm -f .git/objects/$(git rev-parse side:a | sed 's,..,&/,'); cotenant run --as ann b -- rm -rf .git`)
	d.Try("cotenant backup restore .git").Exits(4).Says("git misses some of its objects")
}
