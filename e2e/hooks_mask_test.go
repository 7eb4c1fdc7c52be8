package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

func TestWithNobodyElsesWorkAHookSeesWhatGitGivesIt(t *testing.T) {
	t.Parallel()
	for _, manager := range []string{"lint-staged", "pre-commit run"} { // the hook only has to look like one
		d := testkit.Repo(t)
		d.Remote()
		for _, event := range []string{"pre-commit", "pre-push"} {
			d.Write(".git/hooks/"+event, "#!/bin/sh\n# "+manager+"\n"+
				`echo "$GIT_INDEX_FILE" "$(command -v git)" >>../seen; git ls-files -v >>../seen`+"\n")
		}
		const work = "echo $$ >>a; git add a; git commit -qm more; git push -q; cat ../seen; rm ../seen"
		want := d.Sh(work)
		d.Sh("cotenant install")
		d.Prints(work, want)
		d.Prints("echo $$ >>a; cotenant commit -m more a >&2; cotenant push >&2; grep -c '^H b' ../seen", "2")
	}
}

func TestTheMaskNeverSkipsAPackagesChecks(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "lint-staged")
	for file, settings := range map[string]string{
		"pkg/.lintstagedrc.json": `{"*.txt": "sh -c 'echo objection; exit 1'"}`,
		"pkg/package.json":       `{"lint-staged": {"*.txt": "sh -c 'echo objection; exit 1'"}}`,
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Write(file, settings)
			d.Write(".lintstagedrc.json", `{"*.js": "true"}`)
			d.Sh("git add .; git commit -qm settings; cotenant install; mkdir pkg/src; echo x >pkg/src/x.txt; git add pkg/src/x.txt")
			d.Write(".git/hooks/pre-commit.chained", "#!/bin/sh\nlint-staged\n")
			for _, besides := range []string{":", "echo neighbour >>b", "echo >>" + file} {
				d.Try(besides + "; git commit -m x").Fails().Says("objection")
			}
			d.Try("cotenant set .cotenant.toml hooks.tree shared; cotenant commit -m x pkg/src/x.txt").Exits(3).Says(file)
			d.Try("cotenant commit -m x pkg/src/x.txt " + file).Exits(1).Says("objection")
			d.Prints("git log -1 --format=%s; tail -n 1 b", "settings\nneighbour")
		})
	}
}
