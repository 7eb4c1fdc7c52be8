package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

var ledgerSeeds = flag.Uint64("ledger-seeds", 3, "how many stories of a ledger beside branches to try")

// A ledgerStory has two writers on main, two with pull requests and a second clone add to one ledger, in a random order.
type ledgerStory struct {
	tree, peer *testkit.Dir
	random     *rand.Rand
	entries    []string
	branch     map[string]string // by writer
	merged     map[string]bool   // its branch was merged on the forge, and no pull has seen that yet
	told       []string
}

func TestLedgerBesideBranchesHoldsEachEntryOnce(t *testing.T) {
	t.Parallel()
	for seed := range *ledgerSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			tree := testkit.Repo(t)
			tree.Write(".cotenant.toml", "[files]\nledgers = [\"log.md\"]\n")
			tree.Sh("echo '# log' >log.md && git add -A && git commit -qm start")
			s := &ledgerStory{tree: tree, peer: tree.Remote(), random: rand.New(rand.NewPCG(seed, 0)), branch: map[string]string{}, merged: map[string]bool{}}
			tree.Sh("git clone -q ../origin.git ../forge && echo 'log.md merge=union' >../forge/.git/info/attributes")
			for range 120 {
				s.step()
			}
			s.finish()
		})
	}
}

func (s *ledgerStory) do(dir *testkit.Dir, writer, script string) {
	s.told = append(s.told, writer+": "+script)
	result := dir.As(writer).Try(script)
	if result.Status != 0 {
		s.fail(result.String())
	}
	if doubled := s.tree.Sh(`sort log.md | uniq -d
		for ref in $(git for-each-ref --format='%(refname)' refs/heads); do git show $ref:log.md | sort | uniq -d | sed "s,^,$ref ,"; done`); doubled != "" {
		s.fail("doubled:\n" + doubled)
	}
}

func (s *ledgerStory) fail(problem string) {
	s.tree.T.Fatalf("%s\n%s\n%s", strings.Join(s.told, "\n"), problem, s.tree.Try("git log --graph --oneline --all; git diff HEAD; cotenant who --lines log.md").Stdout)
}

func (s *ledgerStory) newEntry(writer string) string {
	s.entries = append(s.entries, fmt.Sprint(writer, "-", len(s.entries)))
	return s.entries[len(s.entries)-1]
}

func (s *ledgerStory) step() {
	writer := []string{"ann", "bob", "pr1", "pr2"}[s.random.IntN(4)]
	shipsBranches := strings.HasPrefix(writer, "pr")
	switch n := s.random.IntN(100); {
	case n < 8:
		s.do(s.peer, "peer", "cotenant append log.md "+s.newEntry("peer")+" && cotenant commit -m peer log.md && cotenant push")
	case s.merged[writer]:
		s.do(s.tree, writer, "cotenant pull --carry")
		s.branch[writer], s.merged[writer] = "", false
	case shipsBranches && s.branch[writer] == "":
		s.branch[writer] = fmt.Sprint(writer, "-branch", len(s.told))
		s.do(s.tree, writer, "cotenant branch "+s.branch[writer]+" && cotenant append log.md "+s.newEntry(writer))
	case n < 55:
		s.do(s.tree, writer, "cotenant append log.md "+s.newEntry(writer))
	case n < 78:
		s.do(s.tree, writer, "cotenant commit -m mine --mine")
	case n < 86:
		s.do(s.tree, writer, "cotenant pull --carry")
	case shipsBranches:
		s.ship(writer)
	default:
		s.do(s.tree, writer, "cotenant push --carry")
	}
}

func (s *ledgerStory) ship(writer string) {
	how := []string{"--no-ff --no-commit", "--squash"}[s.random.IntN(2)]
	s.do(s.tree, writer, fmt.Sprintf(`cotenant commit -m last --mine && cotenant push --carry && cd ../forge && git pull -q &&
		git merge -q %s origin/%s && git commit -qm merged && git push -q`, how, s.branch[writer]))
	s.merged[writer] = true
}

// finish has each writer ship its own entries, after which all must be upstream and nothing uncommitted.
func (s *ledgerStory) finish() {
	for _, writer := range []string{"pr1", "pr2"} {
		if s.branch[writer] != "" && !s.merged[writer] {
			s.ship(writer)
		}
	}
	for _, writer := range []string{"ann", "bob"} {
		s.do(s.tree, writer, "cotenant pull --carry && cotenant commit -m last --mine && cotenant push")
	}
	got := strings.Fields(s.tree.Sh("git show origin/main:log.md | tail -n +2"))
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(s.entries))) || s.tree.Sh("git status --short") != "" {
		s.fail(fmt.Sprintf("the upstream has %d of %d entries, or something is uncommitted", len(got), len(s.entries)))
	}
}

func TestAnUnseenEntryThatLaterOnesPassedCanBeCommittedAfterAPull(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "[files]\nledgers = [\"log.md\"]\n")
	d.Sh("echo first >log.md; git add .; git commit -qm ledger")
	d.Remote().Sh("echo theirs >>log.md; git commit -qam peer; git push -q")
	d.Edit("ann", "log.md", "echo ours >>log.md")
	d.Sh("git commit -qam ours; cotenant pull; echo unseen >>log.md")
	// As a commit beside a branch does, this one takes only its writer's entry.
	d.As("cat").Sh(`cotenant append log.md cat
		git update-index --cacheinfo 100644,$(grep -v unseen log.md | git hash-object -w --stdin),log.md; git commit -qm cat`)
	d.Prints("cotenant commit -m rest log.md >&2; git show HEAD:log.md | xargs", "first theirs ours unseen cat")
}
