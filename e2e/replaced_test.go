package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// beforeAReplacement is beforeARename with a second committed file, b.
func beforeAReplacement(t *testing.T) *testkit.Dir {
	d := beforeARename(t)
	d.Sh("seq 101 130 >b; git add b; git commit -qm b")
	return d
}

const wordsOfB = "grep '[a-z]' b | xargs"

func TestAWriterWhoRenamesOntoACommittedFileCommitsNoNeighboursLines(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, own string }{
		"mv":           {"mv dir/old b", ""},
		"git mv":       {"git mv -f dir/old b", ""},
		"cp and rm":    {"cp dir/old b; rm dir/old", ""},
		"with an edit": {"sed s/^25$/cat/ dir/old >b; rm dir/old", "cat"},
	} {
		t.Run(name, func(t *testing.T) {
			d := beforeAReplacement(t)
			d.Edit("cat", "dir b", c.script)
			d.As("cat").Try("cotenant discard b").Exits(4)
			d.As("cat").Sh("cotenant commit -m moved --mine b dir")
			d.Prints("git ls-tree -r --name-only HEAD dir; git show HEAD:b | grep '^5$\\|[a-z]' | xargs", strings.TrimSpace("5 "+c.own))
			wantAddedLines(d, "b", "ann:ann bob:bob")
			d.As("ann").Sh("cotenant commit -m ann --mine")
			d.As("bob").Sh("cotenant discard b")
			d.Prints("git status --porcelain; "+wordsOfB, strings.TrimSpace("ann "+c.own))
		})
	}
}

func TestLinesKeepTheirWritersWhenThePersonRenamesOntoACommittedFile(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"mv":           "mv dir/old b",
		"git mv":       "git mv -f dir/old b",
		"committed":    "git mv -f dir/old b; git commit -qm moved",
		"with an edit": "mv dir/old b; echo 31 >>b",
		"edited since": "mv dir/old b; cotenant --as cat update b -- sh -c 'cat; echo 31'",
		"edited first": "cotenant --as cat update b -- sh -c 'cat; echo 131'; git commit -qm cat b; mv dir/old b",
	} {
		t.Run(name, func(t *testing.T) {
			d := beforeAReplacement(t)
			d.Sh(script)
			if status := d.Sh("cotenant status"); strings.Contains(status, "anished") {
				t.Errorf("status: %s", status)
			}
			d.As("bob").Sh("cotenant discard b")
			d.Prints("sed -n '5p; 15p' b | xargs", "ann 15")
		})
	}
}

func TestANeighboursNewFileThatReplacesAnotherIsNotTheRenamers(t *testing.T) {
	d := beforeAReplacement(t)
	d.Edit("ann", "new", "echo ann >new")
	d.Edit("cat", "new b", "mv new b")
	d.As("cat").Try("cotenant commit -m moved --mine b")
	d.Prints("git show HEAD:b | head -1; cat b", "101\nann")
}

func TestAWritersOwnTemporaryFileReplacesAnotherAsItsOwn(t *testing.T) {
	d := beforeAReplacement(t)
	d.Edit("cat", "new", "echo cat >new")
	d.Edit("cat", "new b", "mv new b")
	d.As("cat").Sh("cotenant commit -m moved --mine")
	d.Prints("git show HEAD:b", "cat")
}

func TestWorkThatARenameOverwritesCanBeHadBack(t *testing.T) {
	d := beforeAReplacement(t)
	d.Edit("cat", "b", "sed -i s/^105$/cat/ b")
	d.Sh("mv dir/old b")
	d.Try("cotenant status").Exits(0).Says("cotenant resolve b")
	d.Prints("cotenant resolve b --keep cat >/dev/null; grep cat b", "cat")
}

func TestADiscardKeepsTheLinesOfABranchThatConflictsWithHead(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("seq 30 >b; git add b; git commit -qm b")
	ann := d.As("ann")
	ann.Sh("cotenant branch fix")
	d.Edit("ann", "b", "sed -i 's/^5$/five/; s/^20$/twenty/' b")
	ann.Sh("cotenant commit -m fix --mine")
	d.Sh(`sed -i s/^five$/other/ b
		git update-index --cacheinfo 100644,$(sed s/twenty/20/ b | git hash-object -w --stdin),b; git commit -qm other`)
	d.Edit("ann", "b", "sed -i s/^28$/draft/ b")
	ann.Try("cotenant discard b").Exits(4).Says("branch --update")
	d.Prints(wordsOfB, "other twenty draft")

	ann.Try("cotenant branch --update").Exits(4).Says("pull --resolve")
	ann.Sh(`scratch=$(cotenant pull --resolve); grep -v draft b | sed '27a28' >"$scratch/b"; cotenant pull --continue`)
	ann.Sh("cotenant discard b")
	d.Prints(wordsOfB, "other twenty")
}
