package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestPreflightPassesOnlyWhatEqualsTheUpstream(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "mkdir site; echo 1 >site/x")
	d.Try("echo i >i.tmp; cotenant preflight").Exits(0).Says("safe to deploy")
	d.Try("cotenant preflight -- sh -c 'exit 7'").Exits(7)
	d.Try("cotenant preflight nowhere").Exits(1)
	d.Try("cotenant preflight -- no-such-program").Fails()
	for _, c := range [][3]string{
		{"echo x >>a", "uncommitted", "git checkout -q a"},
		{"echo x >new", "new", "rm new"},
		{"git update-index --assume-unchanged a; echo x >>a", "uncommitted", "git update-index --no-assume-unchanged a; git checkout -q a"},
		{"echo x >>a; git commit -qam ours", "cotenant push", "cotenant push"},
	} {
		d.Sh(c[0])
		pullRefused(d, "cotenant preflight -- touch deployed", 3).Says(c[1])
		d.Sh("cotenant preflight site; cd site; cotenant preflight .; cd ..; " + c[2])
	}
	pullPublish(peer, "git pull -q; echo 2 >site/x")
	pullRefused(d, "cotenant preflight site", 3).Says("site/x")
	pullRefused(d, "cotenant preflight .", 3)
}

func TestPreflightRefusesALockedFile(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "flock")
	d, _ := pullClones(testkit.Sandbox(t), "")
	pullRefused(d, "flock a cotenant preflight", 3).Says("cotenant wait a")
}

func TestPreflightExportRunsInTheUpstream(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "mkdir site; echo 1 >site/x")
	pullPublish(peer, "echo 2 >site/x")
	d.Prints("echo dirty >site/x; cd site; cotenant preflight --export -- cat x", "2")
	pullRefused(d, "cotenant preflight --export -- sh -c 'touch built; exit 7'", 7)
	pullRefused(d, "cotenant preflight --export", 2)
	pullRefused(d, "mkdir local; cd local; cotenant preflight --export -- true", 1).Says("no directory local")
	d.Prints("git sparse-checkout set --no-cone /site; cotenant preflight --export -- head -n 1 a; test ! -e a", "a1")
	d.Prints(`git worktree list | grep -c .; ls "$TMPDIR"`, "1")
}

func TestPreflightExportHoldsOnlyTheUpstream(t *testing.T) {
	t.Parallel()
	d, _ := pullClones(testkit.Sandbox(t), `printf '%s\n' .env dist node_modules >.gitignore
		mkdir tools; printf '#!/bin/sh\necho committed\n' >tools/ship; chmod +x tools/ship`)
	d.Edit("bob", "tools/ship", "sed -i s/committed/unfinished/ tools/ship")
	d.Write("node_modules/.bin/upload", "#!/bin/sh\necho installed\n")
	d.Sh("echo secret >.env; cotenant try -- sh -c 'mkdir dist; touch dist/stale; test -e .env'")
	d.Prints(`PATH=$PWD/tools:$PWD/node_modules/.bin:$PATH cotenant preflight --export -- \
		sh -c 'ship; upload; cat "$1"; ls -d .env dist node_modules 2>/dev/null || :' sh "$PWD/.env"`, "committed\ninstalled\nsecret")
	d.Prints("cotenant try -- cat .env", "secret")
}

func TestPreflightExportHasSubmodules(t *testing.T) {
	t.Parallel()
	d, _ := pullClones(testkit.Sandbox(t), `git init -q ../lib; echo committed >../lib/x; git -C ../lib add x; git -C ../lib commit -qm x
		git -c protocol.file.allow=always submodule add -q "$PWD/../lib" lib`)
	d.Prints("echo unfinished >lib/x; cotenant preflight --export -- cat lib/x", "committed")
}
