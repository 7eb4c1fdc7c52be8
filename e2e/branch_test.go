package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// mergeByKey is a merge driver for the hosting side. It stands in for a maintainer who settles what git calls a conflict.
const mergeByKey = `awk -F= 'FILENAME == ARGV[1] {base[$1] = $0; next} FILENAME == ARGV[2] {theirs[$1] = $0; next} {print $0 == base[$1] ? theirs[$1] : $0}' %O %B %A >%A.new && mv %A.new %A`

func TestTenWritersShipTenPullRequestsFromOneCheckout(t *testing.T) {
	t.Parallel()
	for _, seed := range []uint64{1, 2} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			d := testkit.Repo(t)
			d.Write(".cotenant.toml", "[files]\nledgers = ['log']\n")
			d.Sh(`seq 0 9 | sed 's/.*/v&=0/' >values.sh; echo 'start() { :; }' >lib.sh; echo start >log; git add .; git commit -qm setup`)
			host := d.Remote()
			d.Sh("cotenant install")
			head := d.Sh("git rev-parse HEAD")
			for w := range 10 {
				d.As(fmt.Sprint("w", w)).Sh(fmt.Sprint("cotenant branch b", w))
			}
			for round := 1; round <= 3; round++ {
				for _, w := range random.Perm(10) {
					d.Edit(fmt.Sprint("w", w), "values.sh lib.sh",
						fmt.Sprintf(`sed -i 's/^v%d=.*/v%[1]d=%d/' values.sh; printf '\nw%[1]d_%[2]d() {\n\tstart\n}\n' >>lib.sh`, w, round))
					d.Sh(fmt.Sprintf("cotenant --as w%d append log w%[1]d_%d", w, round))
				}
				d.Sh(allWriters(random, "cotenant commit -m round --mine"))
			}
			d.Sh(allWriters(random, "cotenant push"))
			d.Prints("git rev-parse HEAD", head)
			for w := range 10 {
				wantOwnWorkOnly(host, w)
			}
			mergeUpstream(host, random)
			d.Sh("cotenant pull")
			d.Prints("git status --short; cotenant branch; sort -u log | wc -l; wc -l <log; grep -c =3 values.sh; sh -n lib.sh; grep -c '^w' lib.sh",
				"nobody has a branch; take one with: cotenant branch NAME\n31\n31\n10\n30")
		})
	}
}

// allWriters is a script that runs a command for ten writers at once, and fails if any of them does.
func allWriters(random *rand.Rand, command string) string {
	script := ""
	for _, w := range random.Perm(10) {
		script += fmt.Sprintf("COTENANT_WRITER=w%d %s & pids=\"$pids $!\"\n", w, command)
	}
	return script + "for pid in $pids; do wait $pid; done"
}

func wantOwnWorkOnly(host *testkit.Dir, w int) {
	host.T.Helper()
	host.Sh("git -C ../origin.git config receive.denyNonFastForwards true; git fetch -q")
	host.Prints(strings.ReplaceAll(`git switch -q bN; git rev-list --count main..; git diff --name-only main | xargs; grep -v =0 values.sh; xargs <log; xargs <lib.sh
		. ./lib.sh; wN_1; wN_2; wN_3`, "N", fmt.Sprint(w)),
		strings.ReplaceAll("3\nlib.sh log values.sh\nvN=3\nstart wN_1 wN_2 wN_3\nstart() { :; } wN_1() { start } wN_2() { start } wN_3() { start }", "N", fmt.Sprint(w)))
}

// mergeUpstream merges the ten branches in a random order, by each of the three methods in turn, and deletes some.
func mergeUpstream(host *testkit.Dir, random *rand.Rand) {
	host.Write(".git/info/attributes", "log merge=union\nlib.sh merge=append\nvalues.sh merge=keys\n")
	host.With("KEYS="+mergeByKey, `APPEND=diff %O %B | sed -n 's/^> \{0,1\}//p' >>%A`).Sh(`git config merge.keys.driver "$KEYS"; git config merge.append.driver "$APPEND"; git switch -q main`)
	methods := []string{"git merge -q --no-ff --no-edit bN", "git merge -q --squash bN; git commit -qm squash", "git cherry-pick origin/main..bN"}
	for i, w := range random.Perm(10) {
		host.Sh(strings.ReplaceAll(methods[i%3], "N", fmt.Sprint(w)))
		if i%2 == 0 {
			host.Sh(fmt.Sprint("git push -q origin :b", w))
		}
	}
	host.Sh("git push -q origin main")
}

func TestAKilledBranchCommandIsFinishedOrUndone(t *testing.T) {
	t.Parallel()
	const state = `cotenant status >/dev/null 2>&1; cotenant branch | cut -d, -f1 | cut -c1-10; xargs <a; git show fix:a | xargs; cotenant diff --stat; git status --short; find .git -name '*.lock' -not -path '*/cotenant/*'`
	const commit = "cotenant branch fix; cotenant run a -- sh -c 'echo ann >>a'; cotenant commit -m ann a"
	for name, step := range map[string]struct{ before, command string }{
		"commit": {commit + "; cotenant run a -- sh -c 'echo more >>a'", "cotenant commit -m more a"},
		"undo":   {commit, "cotenant commit --undo"},
		"park":   {commit, "cotenant park"},
		"bring":  {"cotenant run a -- sh -c 'echo ann >>a'; cotenant commit -m ann a", "cotenant branch fix"},
		"leave":  {commit, "cotenant branch --leave"},
		"take":   {commit + "; cotenant push; cotenant branch --leave; git branch -D fix", "cotenant branch fix"},
		"review": {commit + "; cotenant push; cd ../peer; echo p >p; git add p; git commit -m p; git push; git pull; git switch fix; echo review >>a; git commit -am review; git push", "cotenant pull"},
		"merged": {commit + "; cotenant push; cd ../peer; git fetch; git merge --squash origin/fix; echo up >>a; git commit -am squash; git push", "cotenant pull"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			prepare := func() *testkit.Dir {
				d := testkit.Repo(t).As("ann")
				d.Remote()
				d.Sh(step.before)
				return d
			}
			whole := prepare()
			before := whole.Sh(state)
			after := whole.Sh(step.command + " >&2; " + state)
			for point, want := range map[string]string{"prepared": before, "begun": after, "index": after, "ref": after, "record": after} {
				d := prepare()
				d.With("COTENANT_FAILPOINT=kill:land." + point).Try(step.command).Fails().Says("failpoint reached")
				if got := d.Sh(state); got != want || before == after {
					t.Errorf("killed at %s:\n%s\nwant:\n%s", point, got, want)
				}
			}
		})
	}
}

// No content of the file has ever held both ann's deleted line and bob's last one, to tell their order.
func TestDeletingACommittedLineAfterANeighboursWereMerged(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer := d.Remote()
	d.Sh("cotenant branch --as ann ann; cotenant branch --as bob bob")
	d.Edit("bob", "a", "echo first >>a; echo second >>a")
	d.Edit("ann", "a", "echo gone >>a; sed -i s/a1/kept/ a")
	d.Sh("cotenant commit --as ann -m ann --mine")
	d.Edit("ann", "a", "sed -i /gone/d a")
	d.Edit("bob", "a", "echo last >>a")
	d.As("bob").Sh("cotenant commit -m bob --mine; cotenant push")
	peer.Sh("git fetch -q; git push -q origin origin/bob:main")
	d.As("ann").Prints("(cotenant pull; cotenant commit -m less --mine) >&2; git show ann:a | xargs; xargs <a; cotenant diff", "kept a2 a3\nkept a2 a3 first second last")
}
