package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// prepareMerge makes a branch topic that conflicts in a, adds the file feature, and appends to the ledger as main does.
func prepareMerge(d *testkit.Dir) {
	d.Write(".cotenant.toml", "[files]\nledgers = ['log.md']\n")
	d.Sh(`echo first >log.md; git add .; git commit -qm ledger
		git switch -qc topic; echo T >>a; echo x >feature; echo t >>log.md; git add .; git commit -qm topic
		git switch -q main; echo M >>a; echo m >>log.md; git commit -qam main`)
}

func TestDiscardLeavesWhatAMergeBroughtIn(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	prepareMerge(d)
	one.run("git merge topic || true")
	two.writes("b", "two\n")
	one.terminal().Try("cotenant discard a feature").Exits(3).Says("git merge --abort", "--take")
	reason := one.denied(one.shellCall("git reset --hard"))
	if strings.Contains(reason, "only your own changes") {
		t.Errorf("it offers a discard that is refused: %s", reason)
	}
	one.run(offered(t, reason, "git merge --abort"))
	d.Prints("git status --short; cat b", " M b\ntwo")
}

func TestGuardSparesAnothersEditsInAMerge(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"merge", "cherry-pick"} {
		d, one, two := twoAgents(t)
		prepareMerge(d)
		one.run("git " + operation + " topic || true")
		two.run("git checkout -q --theirs log.md") // conflict markers are nobody's work
		one.begin(one.shellCall("git " + operation + " --abort"))
		one.prompted()
		two.reads("a")
		two.writes("a", "settled\n")
		for _, command := range []string{"git checkout --theirs a", "git restore --ours a", "git checkout HEAD -- a", "git " + operation + " --abort", "git reset --merge"} {
			one.denied(one.shellCall(command), "codex-two")
		}
	}
}

func TestGuardJudgesAResetOfWhatIsStaged(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	d.Sh("echo unknown >>b")
	one.run("git reset -q --merge")
	d.Sh("git add b")
	one.denied(one.shellCall("git reset --merge"), "not yours")
}

func TestTheWayOutOfALongSweepKeepsAMerge(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	prepareMerge(d)
	d.Sh(`cotenant install; git merge topic || true; git checkout -q --theirs a; printf 'first\nm\nt\n' >log.md; git add a log.md
		mkdir 'o ut'; for i in $(seq 30); do echo $i >"o ut/[$i]"; done; git add -A`)
	inside := d.In("o ut")
	inside.Sh(offered(t, inside.Try("git commit --no-edit").Fails().Says("swept 30 files").Stderr, "git reset"))
	d.Prints("git commit -q --no-edit; git ls-files | xargs; git log -1 --format=%p | wc -w | xargs", ".cotenant.toml a b feature log.md\n2")
}

func TestAMergeKeepsBothSidesLedgerEntries(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	prepareMerge(d)
	d.Sh("cotenant install; git merge topic || true; git checkout -q --theirs a; git add a")
	for _, settle := range []string{`printf 'first\nt\n'`, `printf 'first\nm\n'`, "true"} {
		d.Try(settle + " >log.md; git add log.md; git commit --no-edit").Fails().Says("log.md is a ledger")
	}
	d.Sh(`printf 'first\r\nt\r\nm' >log.md; git add log.md; git commit -q --no-edit`)

	// A rotation on one side is no loss.
	d.Sh(`git switch -q topic; git merge -q main; echo fresh >log.md; cotenant commit -m rotate --rewrite-ledger full log.md
		git switch -q main; git merge -q --no-ff --no-commit topic; git commit -q --no-edit`)
}

func TestAMergeMayMoveALedger(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "[files]\nledgers = ['*.md']\n")
	d.Sh(`mkdir journal; echo 1 >journal/1.md; git add .; git commit -qm one
		git switch -qc topic; echo 2 >journal/2.md; git add .; git commit -qm two
		git switch -q main; git mv journal archive; git commit -qm moved
		cotenant install; git merge topic || git add archive/2.md`)
	d.Prints("git commit -q --no-edit; git show HEAD:archive/2.md", "2")
}

func TestGuardLetsAMergeOfCommittedWorkBeGivenUp(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	d.Sh("git switch -qc topic")
	two.prompted()
	two.run("cotenant status")
	two.run("echo two >>a; echo two >>b")
	two.run("cotenant commit -m two a b")
	d.Sh("git switch -q main; echo M >>a; git commit -qam main; sleep 0.05; git merge topic || true")
	one.run("git merge --abort")

	two.run("echo again >>b; git add b")
	one.run("git merge --abort || git cherry-pick --abort || git rebase --abort || true") // there is none, so git changes nothing
}

func TestDiscardTakesOnlyTheCallersEditOutOfAMerge(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	prepareMerge(d)
	d.Edit("ann", "", "git merge topic || true")
	d.Edit("ann", "feature", "echo ann >>feature")
	d.Prints("cotenant --as ann discard feature >/dev/null; cat feature; git show :feature", "x\nx")
}
