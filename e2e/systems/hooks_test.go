package systems

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// protected returns a repository with our hooks, in which alice has changed the file a.
func protected(t *testing.T) *testkit.Dir {
	t.Helper()
	d := repo(t)
	d.Cotenant("install").Exits(0)
	edit(d, "alice", "a", "alice's\n")
	return d
}

func TestHooksSeeWhichGitCommandCallsThem(t *testing.T) {
	t.Parallel()
	d := protected(t)
	d.As("bob").Run("", "git", "stash").Fails().Says("alice")
	wantContent(d, "a", "alice's\n")
	d.As("bob").Run("", "git", "commit", "-am", `with "quotes" and a \`).Fails().Says("git commit -a swept")
	d.Git("add", "-A")
	d.Run("", "git", "commit", "-m", "all").Fails().Says("git add -A swept")
	d.Git("reset", "-q")
	d.As("alice").Git("commit", "-qm", "named", "a")
}

// Husky starts each hook as a script in a second shell. Under Git Bash, Windows then no longer knows who started that.
func TestSweepIsSeenThroughASecondShell(t *testing.T) {
	t.Parallel()
	d := protected(t)
	d.Write(".git/hooks/inner", d.Read(".git/hooks/pre-commit"))
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\nsh -e .git/hooks/inner \"$@\"\nexit $?\n")
	d.Run("", "git", "commit", "-am", "all").Fails().Says("git commit -a swept")
}

func TestWorkIsCopiedBeforeGitDiscardsIt(t *testing.T) {
	t.Parallel()
	d := protected(t)
	d.Write(".git/info/exclude", ".env\n")
	d.Write(".env", "secret\n")
	d.Write("new dir/né.txt", "saved\r\n")
	d.Git("clean", "-qfdx")
	d.Git("reset", "-q", "--hard")
	d.Cotenant("backup", "restore", "--vanished").Exits(0)
	wantContent(d, "a", "alice's\n")
	wantContent(d, ".env", "secret\n")
	wantContent(d, "new dir/né.txt", "saved\r\n")
}

func TestRepositorysHookJudgesACommitInAPrivateTree(t *testing.T) {
	t.Parallel()
	d := repo(t)
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\nshow a\nput b formatted && git add b\n")
	d.Cotenant("install").Exits(0)
	edit(d, "alice", "a", "alice's\n")
	edit(d, "bob", "b", "bob's\n")
	d.As("bob").Cotenant("commit", "-m", "bob's", "b").Exits(0).Says("a1\na2")
	wantContent(d, "a", "alice's\n")
	wantContent(d, "b", "formatted")
	if got := d.Git("status", "--porcelain"); got != " M a" {
		t.Fatalf("git status shows %q", got)
	}
}

func TestPrivateTreeHasDeepPathsAndIgnoredFilesWhereXDGSays(t *testing.T) {
	t.Parallel()
	cache := testkit.Sandbox(t).Path
	d := repo(t).With("XDG_CACHE_HOME=" + cache)
	deep := "node_modules/" + strings.Repeat("a-package-with-a-long-name/", 10) + "index.js"
	d.Write(".git/info/exclude", "node_modules\n.env\n")
	d.Write(deep, "deep\n")
	d.Write(".env", "shared\n")
	edit(d, "alice", "a", "alice's\n")
	d.As("bob").Cotenant("try", "--", "show", deep).Exits(0).Says("deep\n")
	d.As("bob").Cotenant("try", "--", "put", ".env", "private\n").Exits(0)
	d.As("bob").Cotenant("try", "--", "show", ".env").Exits(0).Says("shared\n")
	wantContent(d, ".env", "shared\n")
	if trees, _ := filepath.Glob(filepath.Join(cache, "cotenant", "trees", "*", "1")); len(trees) != 1 {
		t.Fatalf("the cache has the trees %q", trees)
	}
}
