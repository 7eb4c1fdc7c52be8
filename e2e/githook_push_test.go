package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// pushIsStopped checks that a script is refused by pre-push and leaves the remote as it was.
func pushIsStopped(d *testkit.Dir, script string, reasons ...string) testkit.Result {
	d.T.Helper()
	const refs = "git ls-remote origin"
	before := d.Sh(refs)
	result := d.Try(script)
	d.Prints(refs, before)
	if result.Status == 0 {
		d.T.Fatalf("want a refusal from %s", result)
	}
	return result.Says("nothing was pushed").Says(reasons...)
}

func TestPrePush(t *testing.T) {
	t.Parallel()
	const peerPushes = "echo P >>b; git commit -qm 'by the peer' b; git push -q"
	eachHookedRepo(t, "stops every forced overwrite", func(d *testkit.Dir) {
		d.Remote().Sh(peerPushes)
		pushIsStopped(d, "echo A >>a; git commit -m A a; git push -f", "not fetched")
		d.Sh("git fetch")
		for _, push := range []string{"--force-with-lease", "origin +main", "--mirror", "-f origin main:new 'main@{0 seconds ago}:main'", "-f ../origin.git HEAD~:main"} {
			pushIsStopped(d, "git push "+push, "by the peer")
		}
		d.Try("git push").Fails().Says("rejected") // the hook gets no lines, and git refuses by itself
		d.Sh(hookHint(d, pushIsStopped(d, "git push -f", "by the peer"), "and push: "))
		d.Prints("git log --format=%s origin/main | xargs", "A by the peer first")
	})
	eachHookedRepo(t, "tells a local rewrite from being behind", func(d *testkit.Dir) {
		d.Remote()
		pushIsStopped(d, "git commit --no-verify --amend -m reworded; git push -f", "you rewrote", "allow_force")
		d.Write(".cotenant.toml", "[push]\nallow_force = ['wip/*']\n")
		d.Sh("git push origin origin/main:refs/heads/wip/x; git push -f origin main:wip/x; git push origin :wip/x")
		pushIsStopped(d, "git push -f")
		d.Sh("git push -f --no-verify")
	})
	eachHookedRepo(t, "passes what drops nothing", func(d *testkit.Dir) {
		d.Remote()
		d.Sh(`git switch -qc side; echo A >>a; git commit -m A a; git push -u origin side; git tag v1; git tag -am v2 v2; git push --tags
			git push origin side:renamed :side; git push -f origin side:main; git push origin :renamed :v1; git tag -fam moved v2 main; git push -f origin v2
			git tag blob HEAD:a; git push origin blob; git push origin :blob; git notes add -m note; git push origin refs/notes/commits`)
		d.Prints("git -C ../origin.git for-each-ref --format='%(refname:short)' | xargs", "main notes/commits v2")
	})
	eachHookedRepo(t, "passes deleting a branch that was merged elsewhere", func(d *testkit.Dir) {
		peer := d.Remote()
		d.Sh("git switch -qc side; echo A >>a; git commit -m A a; git push origin side")
		peer.Sh("git fetch -q; git merge --no-ff -m merge origin/side; git push")
		known := d.Sh("git rev-parse origin/main")
		d.Prints("git push -q origin :side; git rev-parse origin/main", known)
	})
	eachHookedRepo(t, "stops deleting the last ref to a commit", func(d *testkit.Dir) {
		peer := d.Remote()
		d.Sh("git switch -qc side; echo A >>a; git commit -m unmerged a; git tag v1; git push origin v1")
		pushIsStopped(d, "git push origin :v1", "unmerged")
		pushIsStopped(d, "git tag -f v1 main; git push -f origin v1", "unmerged")
		d.Sh("git push origin side side:twin")
		pushIsStopped(d, "git push origin :side :twin :v1", "unmerged")
		peer.Sh("git switch -qc theirs; " + peerPushes + " origin theirs")
		pushIsStopped(d, "git push origin :theirs", "by the peer")
	})
	eachHookedRepo(t, "asks the remote that is pushed to", func(d *testkit.Dir) {
		d.Remote()
		d.Sh(`git clone -q --bare . ../fork.git; git switch -qc side; echo A >>a; COTENANT_WRITER=bob git commit -m unmerged a; git push origin side:main
			git config remote.origin.pushurl ../fork.git; git push origin side`)
		d.Try("git push origin :side").Fails().Says("unmerged")
	})
}

func TestPrePushNeverOffersToPublishAnotherBranch(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote().Sh("git commit -q --allow-empty -m peer; git push -q")
	d.Sh("cotenant install; git commit -q --allow-empty -m here; git switch -qc private")
	if result := d.Try("git push --force origin main").Fails().Says("git fetch origin refs/heads/main"); strings.Contains(result.Stderr, "cotenant push") {
		t.Fatal(result)
	}
}
