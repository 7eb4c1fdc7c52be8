package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

func TestADamagedJournalLineCostsOnlyItself(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Sh("cotenant install")
	d.Edit("ann", "a", "echo one >>a")
	d.Sh(`for f in .git/cotenant/journal/paths/* .git/cotenant/journal/timeline.jsonl; do printf 'junk\n\0\0\0\n{"v":99}\n{"v":1,"time":"20' >>$f; done`)
	d.Edit("ann", "a", "echo two >>a")
	wantOwner(d, "a", "you certain ann")
	if result := d.Try("cotenant log a").Exits(0).Says("warning", "3 damaged", "newer cotenant"); strings.Count(result.Stdout, "ann") != 2 {
		t.Errorf("want both edits from %s", result)
	}
	d.Sh("cotenant commit -m one a; echo three >>a; git add a; git commit -qm two")
}

func TestARuinedJournalNeverBlocksACommit(t *testing.T) {
	t.Parallel()
	for name, ruin := range map[string]string{"junk": `echo junk >"$f"`, "empty": `: >"$f"`, "newer": `echo '{"v":99}' >"$f"`, "no fields": `echo '{"v":1}' >"$f"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t).As("ann")
			d.Sh("cotenant install; cotenant checkpoint; cotenant read b")
			d.Edit("ann", "a b", "echo ann >>a; echo ann >>b; git add b")
			d.Sh("for f in $(find .git/cotenant/journal -type f); do " + ruin + "; done")
			wantTree(d, map[string]string{"a": "modified unknown", "b": "modified unknown"})
			d.Sh("cotenant log; git commit -qm b; cotenant commit -m a a; echo more >>a; git add a; git commit -qm more")
			d.Prints("git status --porcelain", "")
		})
	}
}

func TestQueriesSurviveAlteredJournalBytes(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "a", "echo ann >>a")
	d.Edit("bob", "a", "{ echo bob; cat a; } >../new; cp ../new a")
	d.Sh("cotenant --as cy append a cy; cotenant --as ann commit -m mine --mine a")
	files, _ := filepath.Glob(filepath.Join(d.Path, ".git/cotenant/journal/paths/*"))
	whole, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		altered := []byte(string(whole))
		for range 12 { // digits, since such damage still parses
			if at := random.IntN(len(altered)); altered[at] >= '0' && altered[at] <= '9' {
				altered[at] = "0123456789-"[random.IntN(11)]
			}
		}
		if err := os.WriteFile(files[0], altered, 0o600); err != nil {
			t.Fatal(err)
		}
		d.Sh("cotenant who --lines --probe 0s a")
	}
}

func TestTenProcessesShareTheJournal(t *testing.T) {
	t.Parallel()
	const writers, rounds = 10, 4
	d := testkit.Repo(t)
	results, want := make([]testkit.Result, writers), map[string]string{}
	var group sync.WaitGroup
	var names []string
	for i := range writers {
		name := fmt.Sprint("w", i)
		want[name], names = "untracked other "+name, append(names, name)
		group.Go(func() {
			results[i] = d.As(name).Try(fmt.Sprintf("for n in $(seq %d); do echo $n | cotenant write %s; cotenant append all %[2]s-$n; done; cotenant status", rounds, name))
		})
	}
	group.Wait()
	for _, result := range results {
		if strings.Contains(result.Exits(0).Stderr, "warning") {
			t.Error(result)
		}
	}
	want["all"] = "untracked shared " + strings.Join(names, ",")
	wantTree(d, want)
	for _, line := range who(d, "all").Lines {
		if len(line.Writers) != 1 || !strings.HasPrefix(line.Text, line.Writers[0]+"-") {
			t.Errorf("wrongly credited: %+v", line)
		}
	}
	if events := testkit.JSON[provenance.Timeline](d, "cotenant log --json all").Events; len(events) != writers*rounds {
		t.Errorf("got %d appends, want %d", len(events), writers*rounds)
	}
}

func TestAKilledRunLeavesItsChangeLikely(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Try("cotenant --as bob run a -- sh -c 'echo bob >>a; kill -9 $PPID'").Fails()
	wantOwner(d, "a", "unknown likely maybe bob")

	// A run that is over must not be blamed for what happens afterwards.
	d.Edit("ann", "", "echo ann >>b")
	wantOwner(d, "b", "unknown likely maybe ann")
	d.Sh("echo editor >c")
	wantOwner(d, "c", "unknown none")
	wantOwner(d, "a", "unknown likely maybe bob")

	// Nor may it cast doubt on the next change to the file that it named.
	d.Sh("git checkout -q a")
	d.Edit("ann", "a", "echo ann >>a")
	wantOwner(d, "a", "other certain ann")
	d.Prints("ls .git/cotenant/journal/calls", "")
}

func TestAPathsHistoryIsCompactedAsItGrows(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "a", "echo ann >>a")
	d.Sh(`git commit -qam ann; f=$(echo .git/cotenant/journal/paths/*)
		yes "$(cat $f)" | head -n $((96 * 1024 / $(wc -c <$f))) >../long; cat ../long >$f`)
	d.Edit("bob", "a", "echo bob >>a")
	d.Edit("bob", "a", "echo more >>a")
	d.Prints("grep -c . .git/cotenant/journal/paths/*", "2")
	wantOwner(d, "a", "other certain bob")
}
