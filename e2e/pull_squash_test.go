package e2e

import (
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// squashClone returns Ann's clone, which has the ledger log and the counter n in m.json, and whose scripts can call
// inc, add, edit and squash. A squash is made as a forge makes it, under a message that names no commit.
func squashClone(t *testing.T) (d *testkit.Dir, functions string) {
	d = testkit.Repo(t).As("ann")
	d.Write(".cotenant.toml", "[files]\nledgers = ['log']\n")
	d.Sh(`echo '{"n": 1}' >m.json; echo one >log; git add .; git commit -qm base`)
	d.Remote()
	return d, `
		inc() { cotenant set m.json n --inc; cotenant commit -m inc m.json; }
		add() { cotenant append log "$1"; cotenant commit -m "$1" log; }
		peer() { (cd ../peer; git pull -q; eval "$1"; git commit -qam peer; git push -q); }
		squash() { peer "git merge -q --squash origin/pr"; }
		edit() { cotenant run a -- sed -i "$1" a; cotenant commit -m "$1" a; }
		bob() { COTENANT_WRITER=bob "$@"; }
	`
}

const noReflog = "git config core.logAllRefUpdates false; rm -r .git/logs; "

func TestASquashDoublesNoCounterOrLedgerEntry(t *testing.T) {
	t.Parallel()
	const (
		peerAddsOne = "; peer 'cotenant set m.json n --inc'"
		isSquash    = `; way=$(cotenant pull 2>&1 | sed -n 's/.*count that once: //p'); ${way:-false}`
		isNoSquash  = `; way=$(cotenant pull 2>&1 | sed -n 's/.*count both: //p'); ${way:-false}`
	)
	const sweep = "; bob cotenant set m.json n --inc; bob cotenant append log bob; git commit -qam swept"
	const onBranch = "cotenant branch pr; inc; add ann; cotenant push"
	const prune = "; git -C ../peer push -q origin :pr; git config fetch.prune true"
	const leave = "; cotenant branch --leave"
	// Equal commits of one second would be the very same commits.
	const later = `; export GIT_AUTHOR_DATE="@$(($(date +%s) + 2)) +0000"`
	const peerAdds = `; peer 'echo "{\"n\": 6}" >m.json'`
	const settled = `; (cd ../peer; git merge -q --squash origin/pr || :; echo '{"n": 7}' >m.json; git commit -qa `
	const squashByHand, squashReworded = settled + "--no-edit; git push -q)", settled + "-m other; git push -q)"
	const counts = "cotenant branch pr; inc; cotenant push"
	const twoPushed = "inc; git push -q origin HEAD:first; inc; git push -q origin HEAD:second"
	const addTwo = "cotenant set m.json n 2 --inc; cotenant commit -m two m.json; "
	const update = "; cotenant branch --update; cotenant push"
	const pullWaits = "; ! cotenant pull || exit 1"
	for name, c := range map[string]struct{ script, want string }{
		"swept up and left, without a reflog":   {noReflog + onBranch + sweep + leave + "; squash", "3 one ann bob"},
		"swept up, shifted and settled by hand": {counts + sweep + peerAdds + "; cotenant pull" + squashByHand, "8 one bob"},
		"swept up, left and shifted": {
			noReflog + counts + sweep + leave + peerAdds + "; cotenant pull" + squashByHand, "8 one bob",
		},
		"swept up with other work, and shifted": {
			"cotenant branch pr; inc; cotenant run a -- sh -c 'echo ann >a'; cotenant commit -m a a; cotenant push" +
				"; bob cotenant set m.json n --inc; git commit -qm swept m.json" + peerAdds + "; cotenant pull" + squashReworded,
			"8 one",
		},
		"never merged, and its last commit takes a change back": {
			"cotenant branch pr; inc; edit '$a debug'; edit /debug/d; cotenant push" + peerAdds +
				pullWaits + update + "; squash", "7 one",
		},
		"only its last commit is picked": {
			"cotenant branch pr; inc; edit '$a fix'; cotenant push" + peerAdds +
				"; (cd ../peer; git cherry-pick origin/pr; git push -q)" + pullWaits + update + "; squash", "7 one",
		},
		"rebased and settled by hand": {
			"cotenant branch pr; inc; edit '$a fix'; cotenant push" + peerAdds + `; (cd ../peer; git cherry-pick origin/pr~ || :
			echo '{"n": 7}' >m.json; git commit -qa --no-edit --cleanup=strip; git cherry-pick origin/pr; git push -q)`, "7 one",
		},
		"swept up, shifted and updated": {counts + sweep + peerAdds + "; cotenant pull" + update + "; squash", "8 one bob"},
		"updated, and then swept up":    {counts + peerAdds + update + sweep + "; squash", "8 one bob"},
		"swept up, and pulled twice since": {
			counts + sweep + "; squash; cotenant pull" + peerAdds, "7 one bob",
		},
		"rejected by the remote": {
			`cotenant install; inc; hook=$(git remote get-url origin)/hooks/update; mkdir -p ${hook%/*}
			printf '#!/bin/sh\n[ $1 != refs/heads/pr ]\n' >$hook; chmod +x $hook
			! git push -q origin HEAD:pr || exit; peer 'cotenant set m.json n --inc'`, "3 one",
		},
		"pruned by the pull": {"inc; add x; git push -q origin HEAD:pr; squash" + prune, "2 one x"},
		"pruned before the pull": {
			"cotenant install; inc; add x; git push -q origin HEAD:pr; squash" + prune + "; git fetch -q", "2 one x",
		},
		"pulled between the push and the squash": {
			"inc; add x; git push -q origin HEAD:pr; peer 'echo up >a'; cotenant pull; squash" + prune, "2 one x",
		},
		"swept up, and the branch is left":      {onBranch + sweep + leave + "; squash" + prune, "3 one ann bob"},
		"swept up, and another branch is taken": {onBranch + sweep + "; cotenant branch next; squash", "3 one ann bob"},
		"the same again after a branch is left": {onBranch + leave + later + "; inc; add ann; squash", "3 one ann ann"},
		"the same again after a left branch is pulled": {
			onBranch + sweep + leave + "; squash; cotenant pull; cotenant push; add ann; peer 'echo ann >>log; echo up >>log'",
			"3 one ann bob ann up ann",
		},
		"pushed":              {"inc; inc; add x; add y; git push -q origin HEAD:pr; squash", "3 one x y"},
		"with later commits":  {"inc; add x; git push -q origin HEAD:pr; inc; add x; squash", "3 one x x"},
		"with a peer's after": {"inc; inc; git push -q origin HEAD:pr; squash; peer 'cotenant set m.json n --inc'", "4 one"},
		"never pushed":        {"inc; add x; peer 'cotenant set m.json n --inc; echo x >>log'", "3 one x x"},
		"its branch is deleted, and it changed a line twice": {
			"echo 1 >a; git commit -qam 1; inc; echo 2 >a; git commit -qam 2; inc; git push -q origin HEAD:pr; squash; git push -q origin :pr",
			"3 one",
		},
		"settled by hand": {
			`inc; inc; git push -q origin HEAD:pr; peer 'cotenant set m.json n --inc'
			(cd ../peer; git merge -q --squash origin/pr || :; echo '{"n": 4}' >m.json; git commit -qa --no-edit; git push -q)`,
			"4 one",
		},
		"settled by hand, under a message of its own": {"inc; git push -q origin HEAD:pr" + peerAdds + squashReworded + isSquash, "7 one"},
		"swept up, left, and settled under a message of its own": {
			counts + sweep + leave + peerAdds + "; cotenant pull" + squashReworded + isSquash, "8 one bob",
		},
		"pushed, and a peer adds as much": {"inc; git push -q origin HEAD:pr" + peerAdds + peerAddsOne + isNoSquash, "8 one"},
		"swept up, left, and a peer adds as much": {
			counts + sweep + leave + peerAdds + "; cotenant pull" + peerAddsOne + isNoSquash, "9 one bob",
		},
		"two squashes of equal amounts": {
			twoPushed + peerAdds + peerAddsOne + peerAddsOne + `; cotenant pull --squashed $(git -C ../peer rev-parse HEAD~) || :` +
				isSquash, "8 one",
		},
		"stacked on a squash, and a peer added as much before that": {
			"edit 1d; git push -q origin HEAD:pr; inc; git push -q origin HEAD:upper" + peerAddsOne + "; squash", "3 one",
		},
		"one of two equal amounts is squashed": {twoPushed + peerAdds + peerAddsOne + isSquash, "8 one"},
		"one of two is squashed, and a peer adds as much": {
			twoPushed + peerAdds + peerAddsOne + peerAddsOne + `; cotenant pull --squashed $(git -C ../peer rev-parse HEAD~) || :` +
				isNoSquash, "9 one",
		},
		"pushed, and peers' smaller amounts reach its value": {addTwo + "git push -q origin HEAD:pr" + peerAddsOne + peerAddsOne, "5 one"},
		"on a branch, and peers' smaller amounts reach its value": {
			"cotenant branch pr; " + addTwo + "cotenant push" + peerAddsOne + peerAddsOne + "; cotenant pull" + update + "; squash", "5 one",
		},
		"pushed, and a peer adds another amount": {"inc; git push -q origin HEAD:pr" + peerAdds, "7 one"},
		"never pushed, and a peer adds as much":  {"inc" + peerAdds + peerAddsOne, "8 one"},
		"through --resolve": {
			"inc; inc; git push -q origin HEAD:pr; add x; squash; cotenant pull --resolve; cotenant pull --continue", "3 one x",
		},
		"swept up beside a branch": {onBranch + sweep + "; squash", "3 one ann bob"},
		"swept up, and the branch is updated": {
			onBranch + sweep + "; squash; cotenant branch --update", "3 one ann bob",
		},
		"swept up, and the same text again": {
			onBranch + sweep + "; bob cotenant append log ann; git commit -qam again; squash", "3 one ann bob ann",
		},
		"the same text beside a branch": {
			onBranch + "; bob cotenant append log ann; bob cotenant commit -m own --mine; squash", "2 one ann ann",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, functions := squashClone(t)
			d.Sh(functions + c.script + "; cotenant pull")
			d.Prints("{ tr -dc 0-9 <m.json; echo; cat log; git status --short; } | xargs", c.want)
		})
	}
}

func TestAnUpdateDoublesNoEntryThatWasSweptUp(t *testing.T) {
	t.Parallel()
	d, functions := squashClone(t)
	d.Sh(functions + `cotenant branch pr; add ann; bob cotenant append log bob; git commit -qam swept; git push -q
		cotenant branch --update`)
	d.Prints("git show pr:log | xargs; xargs <log", "one ann bob\none ann bob")
}

func TestAnUpdateCountsEachAdditionOnce(t *testing.T) {
	t.Parallel()
	const add = "bob cotenant set m.json n --inc; "
	const sweep = add + "git commit -qam swept; "
	for name, c := range map[string]struct{ script, want string }{
		"swept up":              {sweep + "git push -q", "3 3"},
		"without a reflog":      {noReflog + sweep + "git push -q", "3 3"},
		"swept up and shifted":  {sweep + "peer 'cotenant set m.json n --inc'; bob cotenant push", "4 4"},
		"swept up by cotenant":  {add + "bob cotenant commit -m swept m.json; bob cotenant push", "3 3"},
		"swept up and replayed": {sweep + "peer 'echo up >a'; bob cotenant push", "3 3"},
		"swept up, and amended out again": {
			"echo more >>b; git commit -qam swept; git reset -q HEAD~ m.json; git commit -q --amend --no-edit; git push -q", "2 2",
		},
		"a peer's": {"peer 'cotenant set m.json n --inc; cotenant set m.json n --inc'", "4 4"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, functions := squashClone(t)
			d.Sh(functions + "cotenant branch pr; inc; " + c.script + "; cotenant branch --update")
			d.Prints("{ git show pr:m.json; cat m.json; } | tr -dc '0-9\\n' | xargs", c.want)
		})
	}
}

func TestAPullNamesWhatMayBeASquashAndHowToTakeItBack(t *testing.T) {
	t.Parallel()
	d, functions := squashClone(t)
	said := d.Sh(functions + "inc; add x; peer 'cotenant set m.json n --inc; echo x >>log'; cotenant pull 2>&1")
	for id := range strings.FieldsSeq(d.Sh("git rev-parse origin/main HEAD~ HEAD | cut -c1-10")) {
		if !strings.Contains(said, id) {
			t.Fatalf("want %s in:\n%s", id, said)
		}
	}
	_, command, _ := strings.Cut(said, "take the local one back: ")
	command, _, _ = strings.Cut(command, "\n")
	d.Sh(command)
	d.Prints("{ tr -dc 0-9 <m.json; echo; cat log; git status --short; } | xargs", "2 one x")
}

func TestPullAndPushNameWhatTheyDrop(t *testing.T) {
	t.Parallel()
	const keepOurs = "echo 'a merge=ours' >.git/info/attributes; git config merge.ours.driver true; "
	const commit = "cotenant run a -- sh -c 'echo own >>a'; cotenant commit -m Own a; "
	const dropped = "dropped the local commit ID (Own)"
	for name, c := range map[string]struct{ script, command, want string }{
		"a squash":    {commit + "git push -q origin HEAD:pr; squash", "pull", dropped},
		"by a driver": {keepOurs + commit + "peer 'echo up >a'", "push", dropped},
		"staying behind": {
			keepOurs + commit + "peer 'echo up >a; echo up >b'; bob cotenant run b -- sh -c 'echo bob >b'", "push", dropped,
		},
		"on a branch": {
			keepOurs + "cotenant branch pr; add x; cotenant push; " + commit + "peer 'git switch -q pr; echo up >a'", "push", dropped,
		},
		"one file, by a driver": {
			keepOurs + "echo own | tee -a a >>b; git commit -qam Own; peer 'echo up >a'", "pull",
			"a has a merge driver, and the local commit ID no longer changes it",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, functions := squashClone(t)
			d.Sh(functions + c.script)
			id := d.Sh("git log --branches -1 --format=%H --grep=^Own | cut -c1-10")
			said := d.Sh("cotenant " + c.command + " 2>&1")
			if want := strings.Replace(c.want, "ID", id, 1); strings.Count(said, want) != 1 {
				t.Errorf("want %q once in:\n%s", want, said)
			}
		})
	}
}

func TestStackedWorkVanishesInAResetAfterASquash(t *testing.T) {
	t.Parallel()
	d, functions := squashClone(t)
	d.Sh(functions + `cotenant install; cotenant branch pr; cotenant run lib.sh -- sh -c 'echo discount=1 >lib.sh'
		cotenant commit -m one --mine; cotenant push; bob cotenant branch two --from pr
		bob cotenant run lib.sh -- sed -i s/1/3/ lib.sh; bob cotenant commit -m two --mine; bob cotenant run -- true; bob cotenant push
		squash; unset COTENANT_WRITER; cotenant pull; git reset -q --hard; cotenant backup restore --vanished`)
	d.Prints("cat lib.sh", "discount=3")
}
