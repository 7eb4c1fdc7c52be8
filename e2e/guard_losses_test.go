package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestGuardKeepsANestedRepositorysOnlyCommits(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	const create = "git init -q $R; git -C $R commit -q --allow-empty -m unpushed"
	d.Sh("R=vendor/lib; " + create + "; git clone -q . copies/ref")
	for _, command := range []string{"rm -rf vendor/lib", "rm -rf vendor/lib/.git", "rm -rf vendor"} {
		one.denied(one.shellCall(command), "vendor/lib", "ask the person")
	}
	one.run("rm -rf copies")
	one.run("R=scratch/own; " + create + "; R=joint; " + create)
	one.run("rm -rf scratch")
	two.run("git -C joint commit -q --allow-empty -m two")
	one.denied(one.shellCall("rm -rf joint"), "codex-two")
}

func TestGuardSavesWhatNoRoutineSnapshotHolds(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("echo .env >.git/info/exclude; echo secret >.env")
	one.run("find . -name .env -delete")
	d.Prints("cotenant backup restore .env >/dev/null; cat .env", "secret")

	sum := d.Sh("dd if=/dev/null of=big bs=1 seek=34000000 2>/dev/null; echo end >>big; cksum <big")
	const restore = "cotenant backup restore big $(cotenant backup list big | awk '/before %s/ { print $1 }') >/dev/null; cksum <big"
	one.reads("big")
	one.writes("big", "small\n")
	d.Prints(fmt.Sprintf(restore, "Write"), sum)

	sum = d.Sh("echo more >>big; cksum <big")
	one.run("tail -c 3 big >t && mv t big")
	d.Prints(fmt.Sprintf(restore, "mv"), sum)
}

func TestGuardTakesARewriteThroughATemporaryFileForAnEdit(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	two.run("echo two >>a")
	for _, fill := range []string{"sort b >t", "git show HEAD:a >t", "cp a ../saved; echo a >t", "diff a b; sort <b >t"} {
		one.denied(one.shellCall(fill+"; mv t a"), "not yours")
	}
	one.begin(one.shellCall("cat a | sort >../t && cp ../t a"))
	one.begin(one.shellCall(`cat a | sed "s/a1/$(date)/" >../t && cp ../t a`))
	one.prompted()
	one.run("sed s/a1/one/ a >t && mv t a")
	wantLines(d, "a", "-a1 claude-one; +one claude-one; +two codex-two")
}

func TestAgentReadBeforeASlowCommandGoesStale(t *testing.T) {
	t.Parallel()
	_, one, two := twoAgents(t)
	call := one.begin(one.shellCall("cat a; make test"))
	two.run("echo two >>a")
	one.finish(call)
	one.denied(one.writeCall("a", "stale\n"), "since you read it")
	one.begin(one.shellCall("cat a; make test")) // the person declines it
	one.denied(one.writeCall("a", "stale\n"), "since you read it")
}

func TestAgentCommandIsSureOnlyOfWhatItWasSeenToWrite(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	call := one.begin(one.shellCall("echo one >>a && make test"))
	d.Write("a", "person\na1\na2\na3\none\n")
	one.finish(call)
	one.terminal().Prints("cotenant commit -m mine --mine >/dev/null; git diff -U0 | tail -1; git show HEAD:a | tail -1", "+person\none")

	one.run("echo one >>b && sed s/b1/too/ b >t && mv t b")
	wantOwner(d, "b", "other certain claude-one")
}

func TestGuardKnowsOnlyTheRepositoryThatAnAgentMade(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	one.run("git clone -q ../nowhere failed 2>/dev/null || true")
	one.run("git init -q again")
	one.run("rm -rf again")
	for _, name := range []string{"failed", "again"} {
		d.Sh("git init -q " + name + "; git -C " + name + " commit -q --allow-empty -m unpushed")
		one.denied(one.shellCall("rm -rf "+name), "ask the person")
	}
	d.Sh("git clone -q --bare . ../dep.git")
	one.run("git clone -q ../dep.git")
	one.run("echo debug >>dep/a")
	d.Sh("cp -R dep copy; git -C copy commit -q --allow-empty -m person")
	one.denied(one.shellCall("rm -rf copy"), "ask the person")
	one.run("rm -rf dep")

	// The event after this call comes from inside the new repository.
	d.Sh("mkdir inside")
	one.dir = d.In("inside")
	one.run("git init -q && git commit -q --allow-empty -m own")
	one.dir = d
	one.begin(one.shellCall("rm -rf inside"))
	one.prompted()
	one.run("rm -rf inside")
}

func TestGuardSavesANestedRepositoryThatItLetsGo(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	one.run("git init -q proto")
	one.run("echo draft >proto/wip")
	d.Sh(`cd proto; echo only >f; git add f; git commit -qm only
		git clone -q .. ../ref; cd ../ref; git checkout -q --detach; git commit -q --allow-empty -m tagged; git tag v1; git checkout -q main`)
	one.run("rm -rf proto ref")
	d.Sh("cotenant backup restore proto; cotenant backup restore ref")
	d.Prints("cat proto/f proto/wip; git -C proto status -s", "only\ndraft\n?? wip")
	d.Prints("git -C ref log -1 --format=%s v1", "tagged")
}

func TestAgentReadCountsWhenTheRestOfTheCommandFails(t *testing.T) {
	t.Parallel()
	_, one, two := twoAgents(t)
	one.send("PostToolUseFailure", one.begin(one.shellCall("cat a; make test")))
	two.run("echo two >>a")
	one.denied(one.writeCall("a", "stale\n"), "since you read it")
	one.send("PostToolUseFailure", one.begin(one.shellCall("grep -q nothing b && cat a && make test"))) // it may not have come to that
	one.denied(one.writeCall("a", "stale\n"), "since you read it")
}

func TestAgentAmendsItsOwnCherryPickWithoutGitHooks(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	d.Sh("git switch -qc side; echo B >>b; cotenant --as bob commit -m B b; git switch -q main; git commit -q --allow-empty -m on")
	one.run("git cherry-pick side")
	two.denied(two.shellCall("git commit --amend -m theirs"), "nothing was amended")
	one.run("git commit --amend -m better")

	call := one.begin(one.shellCall("git cherry-pick --allow-empty --keep-redundant-commits side"))
	d.Sh("git cherry-pick --keep-redundant-commits side; git commit -q --allow-empty -m person")
	one.finish(call)
	d.Try("grep $(git rev-parse HEAD) .git/cotenant/journal/landings.jsonl").Exits(1)
}

func TestTheWayBackToAVanishedChangeKeepsANeighboursNewerOne(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	one.run("echo one >>a")
	d.Sh("git reset -q --hard")
	two.run("sed s/a1/two/ a >../t && cp ../t a")
	notice := strings.NewReplacer(`\n`, "\n", `"`, "\n").Replace(one.prompted())
	one.run(offered(t, notice, "cotenant backup restore"))
	wantContent(d, "a", "two\na2\na3\none\n")
	wantLines(d, "a", "-a1 codex-two; +two codex-two; +one claude-one")
}

func TestAMergingRestoreKeepsCommitsThatCameInTheSameSecond(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("git switch -qc up; printf 'up\\na2\\na3\\n' >a; git commit -qam up; git switch -q main; echo mine >>a")
	d.Sh("id=$(git hash-object a); cotenant checkpoint; git reset -q --hard up; cotenant backup restore --merge a $id")
	wantContent(d, "a", "up\na2\na3\nmine\n")
}

func TestARestoreThatDoesNotMergeChangesNothing(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo old >>a; cotenant discard --take a; echo new >>a")
	d.Try("cotenant backup restore --merge a $(cotenant backup list a | awk '/before a discard/ { print $1 }')").Exits(4).Says("+old", "+new")
	wantContent(d, "a", "a1\na2\na3\nnew\n")
}

func TestTheOfferedWorktreeLiesOutsideTheTree(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("mkdir sub")
	one.dir = d.In("sub")
	one.run(offered(t, one.denied(one.shellCall("git switch -c topic")), "git worktree add"))
	d.Prints("git status --short; git -C ../own branch --show-current", "own")
}
