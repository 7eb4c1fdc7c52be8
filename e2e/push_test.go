package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestPushRaceOfFourClones(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, sandbox *testkit.Dir) {
		d, _ := pullClones(sandbox, "")
		d.Sh("git -C ../origin.git config receive.denyNonFastForwards true; for c in w x y z; do git clone -q ../origin.git ../$c; done; cd ../w; cotenant install")
		results := make(chan testkit.Result, 4)
		for _, name := range []string{"w", "x", "y", "z"} {
			go func() {
				results <- d.In("../" + name).As(name).Try(`echo dirty >>a; for i in 1 2; do f=$COTENANT_WRITER$i
					echo $f >$f; cotenant append log.md done; cotenant commit -m $f $f log.md; cotenant push; done`)
			}()
		}
		for _, result := range []testkit.Result{<-results, <-results, <-results, <-results} {
			result.Exits(0)
		}
		d.Prints("git pull -q; cat [w-z][12] | xargs; grep -c done log.md; git rev-list --count HEAD", "w1 w2 x1 x2 y1 y2 z1 z2\n8\n10")
	})
}

func TestPushRetriesALostRace(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, sandbox *testkit.Dir) {
		d, peer := pullClones(sandbox, "")
		pullCommit(peer, "theirs", "echo x >>a")
		d.Write(".git/hooks/pre-push", "#!/bin/sh\nunset $(git rev-parse --local-env-vars)\ngit -C '"+peer.Path+"' push -q\n")
		d.As("ann").Sh("echo y >>b; cotenant commit -m ours b")
		d.Try("cotenant push").Exits(0).Says("ann: ours")
		d.Prints("git log -2 --format=%s @{u}", "ours\ntheirs")
	})
}

func TestPushShowsARejectionAndTriesOnce(t *testing.T) {
	t.Parallel()
	for _, hook := range []string{"../origin.git/hooks/pre-receive", ".git/hooks/pre-push"} {
		d, _ := pullClones(testkit.Sandbox(t), "")
		pullCommit(d, "ours", "echo y >>b")
		d.Write(hook, "#!/bin/sh\necho try >>\"$HOME/tries\"\necho closed today >&2\nexit 1\n")
		pullRefused(d, "cotenant push", 1).Says("closed today", "cotenant push again")
		d.Prints(`cat "$HOME/tries"; git -C ../origin.git log -1 --format=%s`, "try\nsetup")
	}
}

func TestPushSetsAMissingUpstream(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	pullRefused(d, "cotenant push", 1).Says("git remote add")
	peer := d.Remote()
	d.Sh("git switch -qc topic origin/main")
	pullRefused(d, "cotenant push", 3).Says("git branch --unset-upstream && cotenant push")
	d.Sh("git branch --unset-upstream")
	pullRefused(d, "cotenant pull", 1).Says("no upstream", "cotenant push")
	d.Prints("echo x >>a; git commit -qam ours; cotenant push >&2; git rev-parse --abbrev-ref @{u}", "origin/topic")

	peer.Sh("git switch -qc topic; echo y >>a; git commit -qam other")
	pullRefused(peer, "cotenant push", 4).Says("cotenant pull --resolve")
	pullResolve(peer).Write("a", "both\n")
	peer.Prints("cotenant pull --continue >&2; cotenant push >&2; git -C ../origin.git show topic:a", "both")
}

func TestPushFromOneTreeByManyWriters(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	d.Sh("cotenant install")
	results := make(chan testkit.Result, 4)
	for name, tree := range map[string]*testkit.Dir{"w": d, "x": d, "y": d, "z": peer} {
		go func() {
			results <- tree.As(name).Try(`for i in 1 2; do f=$COTENANT_WRITER$i
				echo $f >$f; cotenant append log.md $f; cotenant commit --timeout 10m -m $f $f log.md; cotenant push --timeout 10m; done`)
		}()
	}
	for _, result := range []testkit.Result{<-results, <-results, <-results, <-results} {
		result.Exits(0)
	}
	const all = "w1 w2 x1 x2 y1 y2 z1 z2"
	d.Prints("cotenant pull >&2; git status --porcelain; cat [w-z][12] | xargs; sort log.md | xargs", all+"\n1 2 "+all)
}
