package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// withSharedHook returns a repository whose pre-commit hook runs a script in the shared tree.
func withSharedHook(t *testing.T, script string) *testkit.Dir {
	t.Helper()
	d := testkit.Repo(t)
	d.Sh("echo first >old; git add old; git commit -qm old")
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\n"+script+"\n")
	d.Sh("cotenant install")
	return d
}

func TestWhatAHookRewritesAndCommitsHasNotVanished(t *testing.T) {
	t.Parallel()
	for hook, edit := range map[string]string{"formats": "s/  */ /g", "fixes": "s/var  *y/const z/; /unused/d"} {
		for way, commit := range map[string]string{"cotenant": "cotenant commit --mine new old", "git": "git add new old; git commit"} {
			for _, who := range []string{"ann", "person"} {
				t.Run(hook+"/"+way+"/"+who, func(t *testing.T) {
					t.Parallel()
					d := withSharedHook(t, "for f in new old; do sed '"+edit+"' $f >../f; cat ../f >$f; git add $f; done")
					add := func(lines string) { d.Sh("printf '" + lines + "' | tee -a new >>old") }
					if who == "ann" {
						d = d.As(who)
						add = func(lines string) {
							d.Sh("cotenant run new old -- sh -c \"printf '" + lines + "' | tee -a new >>old\"")
						}
					}
					add(`import   unused\nvar   y\n`)
					d.Prints("{ "+commit+" -m one; } >/dev/null; cotenant status | grep -c '^vanished:' || :", "0")
					add(`var   y = 2\n`)
					d.Prints("{ "+commit+" --amend -m one; } >/dev/null; cotenant status | grep -c '^vanished:' || :", "0")
				})
			}
		}
	}
}

func TestAFailingHooksFormattingIsTheCommitters(t *testing.T) {
	t.Parallel()
	d := withSharedHook(t, "tr -s ' ' <old >../f; cmp -s old ../f || { cat ../f >old; exit 1; }").As("ann")
	d.Edit("ann", "old", "echo 'var   y' >>old")
	d.Sh("! cotenant commit -m one --mine")
	d.Prints("cotenant log old | grep -c 'ann .*the pre-commit hook'", "1")
	d.Prints("cotenant commit -m one --mine 2>&1 | grep -c unknown || :; git status --porcelain; git show HEAD:old", "0\nfirst\nvar y")
}

func TestASaveWhileAHookRunsIsNotTheCommitters(t *testing.T) {
	t.Parallel()
	d := withSharedHook(t, "test -e \"$HOME/ran\" || { : >\"$HOME/ran\"; echo saved >>old; exit 1; }").As("ann")
	d.Edit("ann", "old", "printf 'ann\\nfirst\\n' >old")
	d.Sh("! cotenant commit -m one --mine; cotenant commit -m one --mine")
	d.Prints("git show HEAD:old | xargs; xargs <old", "ann first\nann first saved")
}

func TestWorkThatAHookWipesOutHasVanished(t *testing.T) {
	t.Parallel()
	for name, wipe := range map[string]string{"reset": "git show HEAD:old >old", "removed": "rm old", "emptied": ": >old"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := withSharedHook(t, wipe+"; exit 1").As("ann")
			d.Edit("ann", "old", "echo 'the work of ann' >>old")
			d.Sh("! cotenant commit -m one --mine")
			d.Prints("cotenant status | grep -c 'work by ann in old\\|by ann .* old'", "1")
		})
	}
}
