package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// pullConflict leaves a local commit that conflicts with the upstream in a, and another writer's edit in b.
func pullConflict(sandbox *testkit.Dir) (d, scratch *testkit.Dir) {
	d, peer := pullClones(sandbox, "")
	pullPublish(peer, "echo THEIRS >>a; echo u >>log.md")
	pullCommit(d, "#7 ours", "echo OURS >>a; echo c >>log.md")
	d.Sh("echo dirty >>b")
	return d, pullResolve(d)
}

func pullResolve(d *testkit.Dir) *testkit.Dir {
	d.T.Helper()
	return &testkit.Dir{T: d.T, Env: d.Env, Path: strings.TrimSpace(pullRefused(d, "cotenant pull --resolve", 0).Stdout)}
}

func TestResolveSettlesAConflictBesideADirtyTree(t *testing.T) {
	t.Parallel()
	for _, from := range []string{"shared", "scratch"} {
		t.Run(from, func(t *testing.T) {
			t.Parallel()
			testkit.EachGit(t, func(t *testing.T, sandbox *testkit.Dir) {
				d, scratch := pullConflict(sandbox)
				here := map[string]*testkit.Dir{"shared": d, "scratch": scratch}[from]
				neighbour := pullFiles(d, "b")
				here.Prints("cotenant pull --resolve", scratch.Path)
				here.Try("cotenant pull --continue").Exits(4).Says("still open")
				d.Sh("echo 10 >>n; cotenant commit -m meanwhile n; echo e >>log.md")
				scratch.Write("a", "both\n")
				here.Sh("cotenant pull --continue")
				d.Prints("cat a log.md | xargs; git log --format=%s @{u}..; git worktree list | grep -c .", "both 1 2 u c e\nmeanwhile\n#7 ours\n1")
				if pullFiles(d, "b") != neighbour {
					t.Fatal("b was touched")
				}
				d.Sh("cotenant push")
			})
		})
	}
}

func TestResolveAbortKeepsTheEdits(t *testing.T) {
	t.Parallel()
	d, scratch := pullConflict(testkit.Sandbox(t))
	scratch.Sh("echo work >a; cotenant pull --abort")
	d.Prints("tail -n 1 a; cotenant backup restore a >&2; cat a; git checkout -q a", "OURS\nwork")
	pullResolve(d).Sh("echo finished >a; git add a; GIT_EDITOR=true git -c core.commentChar=% rebase --continue")
	d.Sh("git checkout -q --detach")
	pullRefused(d, "cotenant pull --abort", 0)
	d.Prints("cotenant backup restore a >&2; cat a; git switch -q main; git worktree list | grep -c .", "finished\n1")
	pullRefused(d, "cotenant pull --continue", 1).Says("pull --resolve")
	pullRefused(d, "cotenant pull --abort", 0)
	pullRefused(d, "cotenant pull --abort --continue", 2)
}

func TestResolveNeverPicksAWinner(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), `printf '\0' >image`)
	pullPublish(peer, `printf '\0theirs' >image; rm a`)
	pullCommit(d, "ours", `printf '\0ours' >image; echo x >>a; printf '<<<<<<< x\n=======\n>>>>>>> y\n' >manual`)
	scratch := pullResolve(d)
	pullRefused(d, "cotenant pull --continue", 4).Says("image", "git add")
	scratch.Sh(`printf '\0both' >image`)
	pullRefused(d, "cotenant pull --continue", 4)
	scratch.Sh("git add a")
	d.Prints("cotenant pull --continue >&2; cat image; tail -n 1 a; grep -c . manual", "\x00bothx\n3")
}

func TestResolveStopsAtEachConflict(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	pullPublish(peer, "echo THEIRS | tee -a a b; (echo top; seq 9) >n")
	pullCommit(d, "one", "echo OURS >>a")
	pullCommit(d, "two", "echo OURS >>b")
	d.Sh("echo 10 >>n")
	scratch := pullResolve(d)
	scratch.Sh("git checkout -q --ours a")
	pullRefused(d, "cotenant pull --continue", 4)
	scratch.Write("b", "both\n")
	pullRefused(d, "cotenant pull --continue", 4).Says("cotenant pull --continue --carry")
	d.Prints("cotenant pull --continue --carry >&2; git log --format=%s @{u}..; git status --porcelain", "two\n M n")
}

func TestResolveRecoversFromMeddling(t *testing.T) {
	t.Parallel()
	d, scratch := pullConflict(testkit.Sandbox(t))
	scratch.Sh("git rebase --abort")
	pullRefused(d, "cotenant pull --continue", 4).Says("cotenant pull --abort && cotenant pull --resolve")
	if err := os.RemoveAll(scratch.Path); err != nil {
		t.Fatal(err)
	}
	pullResolve(d).Sh("grep THEIRS a; echo both >a")
	d.Sh("git commit -q --amend -m reworded")
	pullRefused(d, "cotenant pull --continue", 4).Says("rewritten")
}

func TestResolveMergesLedgersAsPullDoes(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, sandbox *testkit.Dir) {
		d, peer := pullClones(sandbox, "echo 'log.md merge=union' >.gitattributes")
		pullPublish(peer, "echo THEIRS >>a; printf '2\\nok\\n' >log.md")
		pullCommit(d, "one", "echo ok >>log.md")
		pullCommit(d, "two", "echo OURS >>a")
		pullCommit(d, "three", "echo c >>log.md")
		pullResolve(d).Write("a", "both\n")
		d.Prints("cotenant pull --continue >&2; xargs <log.md; git log --format=%s @{u}.. | xargs", "2 ok ok c\nthree two one")
	})
}

func TestResolveShowsALedgerRewrittenOnBothSides(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	pullPublish(peer, "printf 'THEIRS\\n2\\n' >log.md")
	pullCommit(d, "ours", "printf 'OURS\\n2\\n' >log.md")
	pullRefused(d, "cotenant pull", 4).Says("+THEIRS", "+OURS")
	pullResolve(d).Try("cat log.md; cotenant pull --continue").Exits(4).Says("THEIRS", "OURS")
}

func TestResolveOfAMergeLeavesOutWhatAForcedPushRemoved(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	pullPublish(peer, "echo x >secret")
	d.Sh("git pull -q; git switch -qc side; echo y >>b; git commit -qam side; git switch -q main; git merge -q --no-ff --no-commit side")
	pullCommit(d, "merge", "echo m >only-in-merge")
	peer.Sh("git reset -q --hard HEAD~; git push -qf")
	d.Sh("cotenant pull --resolve; cotenant pull --continue; cotenant push")
	d.Prints("git log --format=%s @{u} -- secret; cat only-in-merge; tail -n 1 b", "m\ny")
}

func TestResolveCountsItsCommitsAndKeepsIgnoredFiles(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote().Sh("echo peer >>a; git commit -qam peer; git push -q")
	d.Sh("echo here >>a; git commit -qam here; echo '*.log' >.git/info/exclude")
	d.Sh(`cd "$(cotenant pull --resolve)"; echo both >a; echo notes >n.log`)
	d.Try("cotenant pull --continue").Exits(0).Says("1 local commit on top", "n.log")
	d.Prints("cotenant backup restore n.log >/dev/null; cat n.log", "notes")
}
