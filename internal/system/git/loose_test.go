package git_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/testkit"
)

// compareStaged holds the answer without a process to git's own, and reports whether there was one.
func compareStaged(t *testing.T, dir, after string) bool {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	head, err := repo.Head(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got, known := repo.LooseStaged(head)
	fields, err := repo.Git("diff-index", "--cached", "--raw", "-z", "--no-renames", "--ita-invisible-in-index",
		"--ignore-submodules=none", head).Fields(t.Context())
	if want := git.ParseRaw(fields); known && (err != nil || !slices.Equal(got, want)) {
		t.Fatalf("after %s:\ngot  %v\nwant %v, %v", after, got, want, err)
	}
	return known
}

func TestStagedWithoutAProcessIsWhatGitSays(t *testing.T) {
	d := testkit.Repo(t)
	names := []string{"a", "a.c", "a-b", "a/b", "a/b/c", "a0", "d/e/f", "d/e", "d/é x"}
	steps := []string{
		`id=$(echo $$ | git hash-object -w --stdin); git update-index --add --replace --cacheinfo 100644 $id NAME`,
		`id=$(echo 1 | git hash-object -w --stdin); git update-index --add --replace --cacheinfo 100755 $id NAME`,
		`id=$(echo 1 | git hash-object -w --stdin); git update-index --add --replace --cacheinfo 120000 $id NAME`,
		`git update-index --add --replace --cacheinfo 160000 $(git rev-parse HEAD) NAME`,
		`git update-index --force-remove NAME`,
		`git update-ref HEAD $(git commit-tree -m next -p HEAD $(git write-tree))`,
	}
	random, answered := rand.New(rand.NewPCG(1, 2)), 0
	const rounds = 60
	for range rounds {
		step := strings.ReplaceAll(steps[random.IntN(len(steps))], "NAME", "'"+names[random.IntN(len(names))]+"'")
		if random.IntN(4) > 0 {
			step += "; git write-tree"
		}
		d.Sh(step)
		if compareStaged(t, d.Path, step) {
			answered++
		}
	}
	if answered < rounds/2 {
		t.Errorf("only %d of %d were answered without git", answered, rounds)
	}
}

func TestGitIsAskedAboutWhatIsNotPlain(t *testing.T) {
	const (
		other = `$(git commit-tree -m other $(git mktree </dev/null))`
		tree  = `$(git rev-parse HEAD:d | sed 's|..|.git/objects/&/|')`
	)
	for name, script := range map[string]string{
		"a later change":     `echo 3 >d/f; git add d/f`,
		"an intent to add":   `echo 1 >new; git add -N new; git write-tree`,
		"packed objects":     `git repack -adq`,
		"a replaced commit":  `git replace HEAD ` + other,
		"a packed replace":   `git replace HEAD ` + other + `; git pack-refs --all; rm -rf .git/refs/replace`,
		"a split index":      `git update-index --split-index`,
		"a damaged tree":     `cp -f $(git rev-parse $(git write-tree):d | sed 's|..|.git/objects/&/|') ` + tree,
		"a conflict":         `id=$(git rev-parse :d/f); printf "100644 $id 2\tc\n" | git update-index --index-info`,
		"a mode of long ago": `t=$({ printf '100664 f\0'; head -c 20 /dev/zero | tr '\0' x; } | git hash-object -t tree -w --stdin --literally); git update-ref HEAD $(git commit-tree -m old $t)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Repo(t)
			d.Sh(`mkdir d; echo 1 >d/f; git add d; git commit -qm d; echo 2 >d/f; git add d/f; git write-tree`)
			if !compareStaged(t, d.Path, "a plain change") {
				t.Fatal("a plain change needed git")
			}
			d.Sh(script)
			if compareStaged(t, d.Path, script) {
				t.Error("it was answered without git")
			}
		})
	}
}
