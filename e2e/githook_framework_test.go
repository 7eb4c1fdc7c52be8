package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// frameworkAlone returns a repository whose only cotenant is the one in a framework's cache, and that cache.
// A second hook logs what it finds in b.
func frameworkAlone(t *testing.T, framework string) (d *testkit.Dir, cache string) {
	t.Helper()
	testkit.Need(t, framework)
	d = testkit.Repo(t)
	cache = d.In("../cache").Path
	path := strings.ReplaceAll(d.Sh(`echo "$PATH"`), filepath.Dir(testkit.Binary), "/none")
	d.Sh("mkdir -p ../cache/built; cp " + testkit.Binary + " ../cache/built")
	d = d.With("PATH="+path, "CI=", "PRE_COMMIT_HOME="+cache, "PREK_HOME="+cache)
	const flags = "language: system, always_run: true, pass_filenames: false}\n"
	d.Write(".pre-commit-config.yaml", "repos:\n- repo: local\n  hooks:\n"+
		"  - {id: ours, name: ours, entry: "+cache+"/built/cotenant hook pre-commit, "+flags+
		"  - {id: look, name: look, entry: sh -c 'tail -n 1 "+d.Path+"/b >"+cache+"/seen', "+flags)
	d.Sh("git add .; git commit -qm configure")
	return d, cache
}

func TestUnderAFrameworkAloneTheFirstRunInstallsTheRest(t *testing.T) {
	t.Parallel()
	for _, framework := range []string{"pre-commit", "prek"} {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			d, cache := frameworkAlone(t, framework)
			const kept = ".git/cotenant/bin/cotenant"
			d.Try(framework+" install; git commit --allow-empty -m first").Exits(0).Says("installed cotenant's git hooks", kept+" uninstall")
			d.Prints("echo neighbour >>b; echo A >>a; git commit -qm A a >&2; cat ../cache/seen", "neighbour")

			d.Sh("mv " + cache + " ../cleaned; " + kept + " doctor")
			d.Try("git commit -am all").Fails().Says("without naming", ": "+d.In(kept).Path+" commit")
			d.Sh("mv ../cleaned " + cache + "; git checkout b")

			d.Sh(kept + " uninstall; git commit --allow-empty -m again; test ! -e .git/cotenant/hooks")
		})
	}
}

func TestTheFrameworkInstallsNothingOnABuildServer(t *testing.T) {
	t.Parallel()
	d, _ := frameworkAlone(t, "prek")
	d.Sh("prek run --all-files; prek install; CI=true git commit --allow-empty -m first; test ! -e .git/cotenant/hooks")
}

func TestTheInstallDoesNotClearWhatTheFirstRunRefused(t *testing.T) {
	t.Parallel()
	d, _ := frameworkAlone(t, "prek")
	d.Sh(`PATH=$PWD/../cache/built:$PATH; cotenant run --as ann a -- sh -c 'echo A >>a'; cotenant run --as bob b -- sh -c 'echo B >>b'`)
	d.Try("prek install; git add -A; git commit -m all").Fails().Says("mix the work", ".git/cotenant/bin/cotenant commit")
	d.Try("git commit -m all").Fails().Says("without naming")
}
