package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestPullSurvivesAFailingSmudgeFilter(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "echo 'b filter=up' >.gitattributes")
	pullPublish(peer, "echo x >>a; echo x >>b; echo x >>n")
	d.Sh("git config filter.up.clean cat; git config filter.up.smudge false; git config filter.up.required true")
	pullRefused(d, "cotenant pull", 1).Says("nothing was changed")
	d.Write(".git/smudge", "#!/bin/sh\ncat\n")
	d.Prints("git config filter.up.smudge .git/smudge; cotenant pull >&2; git status --porcelain; tail -n 1 b", "x")
}

func TestPullAndPushWithLFS(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git-lfs")
	d, peer := pullClones(testkit.Sandbox(t), "echo '*.c text' >.gitattributes")
	for _, clone := range []*testkit.Dir{d, peer} {
		clone.Sh(`git remote set-url origin "file://$(cd ../origin.git; pwd)"; git lfs install`)
	}
	pullPublish(peer, "git lfs track '*.bin'; echo one >x.bin")
	d.Prints("cotenant pull >&2; cat x.bin; git status --porcelain", "one")
	pullPublish(peer, "echo two >x.bin")
	pullCommit(d, "ours", "echo ours >y.bin")
	d.Prints("cotenant push >&2; cat x.bin; git status --porcelain", "two")
	peer.Prints("git pull -q; cat y.bin", "ours")
}

func TestPullKeepsASparseCheckoutSparse(t *testing.T) {
	t.Parallel()
	for _, index := range []string{"--sparse-index", "--no-sparse-index"} {
		t.Run(index, func(t *testing.T) {
			t.Parallel()
			testkit.EachGit(t, func(_ *testing.T, sandbox *testkit.Dir) {
				d, peer := pullClones(sandbox, "mkdir in out; echo 1 | tee in/x out/x out/gone")
				d.Sh("git sparse-checkout set --cone " + index + " in; echo y >>b; git commit -qam ours")
				pullPublish(peer, "mkdir in/deep; echo 2 | tee in/x in/deep/new out/x out/new top; rm out/gone")
				d.Prints("cotenant pull >&2; test ! -e out; git status --porcelain; cat in/x in/deep/new top", "2\n2\n2")
			})
		})
	}
}

func TestPullLeavesSubmoduleContentsAlone(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	d.Sh("git init -q ../lib; cd ../lib; echo 1 >f; git add f; git commit -qm one")
	pullPublish(peer, "git rm -q a; git submodule -q add ../lib a; git submodule -q add ../lib lib")
	d.Try("cotenant pull").Exits(0).Says("git submodule update --init")
	d.Prints("git status --porcelain; git submodule -q update --init; cat a/f; echo work >>lib/f", "1")
	pullPublish(peer, "cd lib; git commit -q --allow-empty -m two; git push -q origin HEAD:refs/heads/two; cd ..")
	files := pullFiles(d, "lib")
	d.Sh("cotenant pull")
	pullPublish(peer, "git rm -qf lib; echo file >lib")
	pullRefused(d, "cotenant pull", 4).Says("directory")
	if after := pullFiles(d, "lib"); after != files {
		t.Fatalf("the submodule changed from\n%s\nto\n%s", files, after)
	}
}
