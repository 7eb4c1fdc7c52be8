package e2e

import (
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// whileHookWaits runs a script in the middle of a commit by ann, which must then succeed.
func whileHookWaits(d *testkit.Dir, commit, meanwhile string) {
	d.T.Helper()
	d.Edit("eve", "b", "echo eve >>b") // beside other work, hooks run outside the queue
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\n[ $COTENANT_WRITER = ann ] || exit 0\ntouch ~/began\nuntil [ -e ~/done ]; do sleep 0.02; done\n")
	d.Sh("trap 'touch ~/done' EXIT; cotenant --as ann " + commit + " & ann=$!\n" +
		"until [ -e ~/began ]; do kill -0 $ann; sleep 0.02; done\n" + meanwhile + "\ntouch ~/done; wait $ann")
}

// sharedLedger has a peer's entry upstream that the tree has not pulled.
func sharedLedger(t *testing.T) *testkit.Dir {
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "[files]\nledgers = ['log']\n")
	d.Sh("echo old >log; git add .; git commit -qm log")
	d.Remote().Sh("echo peer >>log; git commit -qam peer; git push -q")
	return d
}

func TestEntriesThatTwoCommitsTookAroundAPullStandOnce(t *testing.T) {
	t.Parallel()
	for _, files := range []string{"log", "--mine"} {
		d := sharedLedger(t)
		d.Sh("cotenant --as bob append log bob; git add log; cotenant --as ann append log ann")
		whileHookWaits(d, "commit -m ann "+files, "cotenant --as bob pull; COTENANT_WRITER=bob git commit -m bob; cotenant --as ann append log late")
		d.Sh("cotenant commit -m rest log")
		d.Prints("git show HEAD:log | xargs; git status --short log", "old peer bob ann late")
	}
}

func TestWhatANeighbourCommitsMeanwhileIsNotCalledUncommitted(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "anns", "echo ann >anns")
	d.Edit("bob", "bobs", "echo bob >bobs")
	whileHookWaits(d, "commit -m ann --mine >~/said", "cotenant --as bob commit --no-verify -m bob --mine")
	d.Prints("tail -n 1 ~/said", "left uncommitted: b")
}

func TestEntriesKeepTheirWritersWhenACommitLandsLate(t *testing.T) {
	t.Parallel()
	d := sharedLedger(t)
	d.Sh("cotenant --as dan branch fix; for w in dan ann bob; do cotenant --as $w append log $w; done")
	whileHookWaits(d, "commit -m ann --mine", "cotenant --as cat append log cat; cotenant --as dan commit -m dan --mine; cotenant --as bob append log bob2")
	d.Prints("git show HEAD:log | xargs", "old ann")
	wantLines(d, "log", "+dan dan; +bob bob; +cat cat; +bob2 bob")
}

func TestEntriesLeftOutBesideABranchCommitAfterItHasEnded(t *testing.T) {
	t.Parallel()
	d := sharedLedger(t)
	d.Edit("cat", "log", "echo cat >>log")
	d.Sh(`cotenant --as dan branch fix; for w in ann bob dan; do cotenant --as $w append log $w; done
		cotenant --as bob commit -m bob --mine; cotenant --as dan discard log; cotenant --as dan branch --leave`)
	d.Prints("git show HEAD:log | xargs", "old bob")
	kept := d.Read("log")
	d.Write("log", "slipped in\n"+kept)
	d.Try("cotenant --as ann commit -m ann --take log").Exits(3).Says("inserts before its line 1")
	d.Write("log", kept)
	d.Prints("cotenant --as ann commit -m ann log >/dev/null; git show HEAD:log | xargs", "old cat ann bob")
}

// A branch's entries seem new again when HEAD has the others in an order that the disk never had.
func TestEntriesOnABranchAreNotCommittedAgain(t *testing.T) {
	t.Parallel()
	d := sharedLedger(t)
	d.Sh(`cotenant --as dan branch fix; for w in ann ada dan bob bea ben; do cotenant --as $w append log $w; done; cotenant --as dan commit -m dan --mine
		blob=$(printf '%s\n' old ada ann bob bea ben | git hash-object -w --stdin); git update-index --cacheinfo 100644,$blob,log; git commit -qm theirs
		cotenant --as dan append log more; cotenant --as dan commit -m more --mine; cotenant --as dan commit -m nothing --mine`)
	d.Prints("git show fix:log | xargs; git log -1 --format=%s fix", "old dan more\nmore")
}

func TestAFormattingHookIsNotBlamedForANeighboursChanges(t *testing.T) {
	t.Parallel()
	block := func(name string) string {
		return name + "() {\n\techo " + name + " begins\n\techo " + name + " ends\n}\n"
	}
	for name, script := range map[string]string{
		"move":     "(sed 6,9d f.sh; sed -n 6,9p f.sh) >~/f",
		"deletion": "grep -v 'two ends' f.sh >~/f",
		"rewrite":  "sed 's/two ends/two is over/' f.sh >~/f",
		"format":   "sed 's/one  now/one now/' f.sh >~/f",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Write("f.sh", block("one")+block("two")+block("three")+block("four"))
			d.Sh("git add .; git commit -qm f")
			d.Edit("ann", "f.sh", "sed 's/^\techo one ends/\techo one  now\\n&/' f.sh >~/f; cat ~/f >f.sh")
			d.Edit("bob", "f.sh", script+"; cat ~/f >f.sh; echo bob >>f.sh")
			d.Write(".git/hooks/pre-commit", "#!/bin/sh\ntr -s ' ' <f.sh >~/f; cat ~/f >f.sh; git add f.sh\n")
			d.Prints("cotenant --as ann commit -m ann --mine >/dev/null; git show -U0 --format= | grep '^[-+][^-+]'", "+\techo one now")
		})
	}
}
