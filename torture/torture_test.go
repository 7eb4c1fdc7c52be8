//go:build unix

// Package torture runs ten writers in one tree, beside a person's editor, plain git and a
// second clone, kills their processes at random, and accounts for every write.
package torture

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/cotenant/cotenant/commands" // so that a change in the product invalidates cached results
	"github.com/cotenant/cotenant/internal/testkit"
)

var (
	operations = flag.Int("operations", 300, "run at least this many commands")
	kills      = flag.Int("kills", 15, "kill at least this many of them")
	seed       = flag.Uint64("seed", 1, "seed of every writer's choices")
	plain      = flag.Bool("plain", false, "run the load with plain git, jq and the shell, and only report")
	verbose    = flag.Bool("refusals", false, "print what each command that fails says")
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

const writers = 10

func writerName(i int) string { return fmt.Sprint("w", i) }

func TestTorture(t *testing.T) {
	testkit.Need(t, "gofmt")
	tools := withCotenant
	if *plain {
		testkit.Need(t, "jq")
		tools = withPlainGit
	}
	tree, peer := setUp(t)
	t.Cleanup(func() { keepIfFailed(t, tree) })
	load := &load{tools: tools, books: newBooks(), outcomes: map[string]int{}, typical: map[string]time.Duration{}}
	began := time.Now()
	var group sync.WaitGroup
	if !*plain {
		const token = "person-0-end"
		tree.Write(draft, "# draft\n"+token+"\n")
		load.books.enterUnwatched(token, draft)
		group.Go(load.actor(tree, "person", writers+9).saveNowAndThen)
	}
	for i := range writers {
		group.Go(load.actor(tree, writerName(i), i).work)
	}
	group.Go(load.actor(tree, "git", writers).usePlainGit)
	group.Go(load.actor(peer, "peer", writers+1).pushFromElsewhere)
	group.Go(func() { load.race(tree) })
	group.Wait()
	t.Log("the load took", time.Since(began).Round(time.Second))
	for _, outcome := range slices.Sorted(maps.Keys(load.outcomes)) {
		t.Logf("%6d %s", load.outcomes[outcome], outcome)
	}
	if len(load.surprises) > 0 && !*plain {
		t.Errorf("%d unexpected refusals, among them:\n%s", len(load.surprises), firstFew(load.surprises))
		keepIfFailed(t, tree) // as they were at the refusal, since the audit commits everything
	}

	report := load.books.audit(tree, peer, !*plain)
	t.Logf("seed %d: %d operations, %d kills, %d acknowledged writes: %s", *seed, load.done.Load(), load.killed.Load(), report.acknowledged, report)
	if *plain {
		return
	}
	checkEveryCommit(t, tree)
	if problems := slices.Concat(report.lost, report.torn, report.doubled, report.misattributed, report.orphaned); len(problems) > 0 {
		t.Errorf("%d problems, among them:\n%s", len(problems), firstFew(problems))
	}
	if report.acknowledged < *operations/10 {
		t.Errorf("only %d writes were acknowledged", report.acknowledged)
	}
}

func firstFew(problems []string) string { return strings.Join(problems[:min(len(problems), 8)], "\n") }

// keepIfFailed saves the repositories and their journals, because a race cannot be replayed from its seed.
func keepIfFailed(t *testing.T, tree *testkit.Dir) {
	if t.Failed() {
		t.Log("the repositories are kept in", tree.With("TMPDIR="+os.TempDir()).Sh(`kept=$(mktemp -d) && cp -Rp ../. "$kept" && echo "$kept"`))
	}
}

func setUp(t *testing.T) (tree, peer *testkit.Dir) {
	tree = testkit.Sandbox(t)
	shared := ""
	for i := range writers {
		shared += fmt.Sprintf("# w%d\n", i)
		tree.Write(fmt.Sprintf("w%d.txt", i), "# own\n")
	}
	tree.Write("shared.txt", shared)
	addLamps(tree)
	tree.Sh(`source=$(go env GOROOT)/src; cat "$source/bytes/reader.go" >` + settledSource + `; cat "$source/container/list/list.go" >` + movedSource)
	tree.Write(draft, "# draft\n")
	tree.Write("log.md", "# log\n")
	tree.Write("manifest.json", "{}\n")
	tree.Write(".cotenant.toml", "[files]\nledgers = [\"log.md\"]\nmanifests = [\"manifest.json\"]\n")
	tree.Sh("git init -q . && git add -A && git commit -qm start")
	peer = tree.Remote()
	if !*plain {
		tree.Write(".git/hooks/pre-commit", hookWithRule())
		tree.Sh("chmod +x .git/hooks/pre-commit && cotenant install")
		for i := firstWithBranch; i < writers; i++ {
			tree.Sh(fmt.Sprintf("git clone -q ../origin.git ../forge-%s && echo 'log.md merge=union' >../forge-%[1]s/.git/info/attributes", writerName(i)))
		}
	}
	return tree, peer
}
