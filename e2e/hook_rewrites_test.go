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
	for hook, edit := range map[string]string{"formats": "s/  */ /g", "fixes": "s/^let/const/; /unused/d"} {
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
					add(`import   unused\nlet   total = price * count\n`)
					d.Prints("{ "+commit+" -m one; } >/dev/null; cotenant status | grep -c '^vanished:' || :", "0")
					add(`let   taxed = total * rate\n`)
					d.Prints("{ "+commit+" --amend -m one; } >/dev/null; cotenant status | grep -c '^vanished:' || :", "0")
				})
			}
		}
	}
}

func TestAFailingHooksFormattingGoesWithTheCommittersLines(t *testing.T) {
	t.Parallel()
	d := withSharedHook(t, "tr -s ' ' <old >../f; cmp -s old ../f || { cat ../f >old; exit 1; }").As("ann")
	d.Edit("ann", "old", "echo 'var   y' >>old")
	d.Sh("! cotenant commit -m one --mine")
	d.Prints("cotenant log old | grep -c 'the pre-commit hook'", "1")
	d.Prints("cotenant commit -m one --mine 2>&1 | grep -c unknown || :; git status --porcelain; git show HEAD:old", "0\nfirst\nvar y")
}

func TestASaveWhileAHookRunsIsNotTheCommitters(t *testing.T) {
	t.Parallel()
	for name, saved := range map[string]string{"a line": `ann\n1\n"a b"\nsaved\n`, "spaces": `ann\n1\n"a  b"\n`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := withSharedHook(t, "test -e ~/ran || { : >~/ran; printf '"+saved+"' >old; exit 1; }").As("ann")
			d.Sh(`printf '1\n"a b"\n' >old; git commit -qnam more`)
			d.Edit("ann", "old", "{ echo ann; cat old; } >../f; cat ../f >old")
			d.Sh("! cotenant commit -m one --mine; cotenant commit -m one --mine")
			d.Prints("git show HEAD:old", "ann\n1\n\"a b\"")
		})
	}
}

func TestAGeneratedFileThatIsSpoiledWhileAHookRunsHasVanished(t *testing.T) {
	t.Parallel()
	d := withSharedHook(t, "echo junk >go.sum; exit 1").As("ann")
	d.Edit("ann", "go.sum", "echo 'the sum of ann' >go.sum")
	d.Prints("! cotenant commit -m one --mine; cotenant status | grep '^vanished'", "vanished: work by ann in go.sum")
}

func TestAHooksFormattingIsNoShareOfThePersons(t *testing.T) {
	t.Parallel()
	d := withSharedHook(t, "tail -1 old | grep -q . && { echo >>old; exit 1; } || :")
	d.Sh("echo saved >>old; git add old; ! git commit -m one; cotenant commit -m one --mine || :")
	d.Prints("git log -1 --format=%s; cotenant status | grep -c -e --mine || :", "old\n0")
}

func TestWorkThatAHookWipesOutHasVanished(t *testing.T) {
	t.Parallel()
	for name, wipe := range map[string]string{
		"reset":    "git show HEAD:old >old; rm new",
		"removed":  "rm old new",
		"emptied":  ": >old; : >new",
		"replaced": "echo crashed | tee new >old",
		"stale":    "echo FIRST >old; echo >new",
	} {
		for ending, then := range map[string]string{"failing": "exit 1", "staging": "git add old new"} {
			for _, tree := range []string{"shared", "private"} {
				t.Run(name+"/"+ending+"/"+tree, func(t *testing.T) {
					t.Parallel()
					d := withSharedHook(t, wipe+"; "+then).As("ann")
					if tree == "private" {
						d.Edit("bob", "other", "echo bob >other")
					}
					d.Edit("ann", "old new", "echo 'the work of ann' | tee new >>old")
					d.Try("cotenant commit -m one --mine")
					d.Prints("cotenant status | grep '^vanished'", "vanished: work by ann in new, old")
					d.Prints("cotenant backup restore --vanished old >/dev/null; grep -c 'of ann' old", "1")
				})
			}
		}
	}
}
