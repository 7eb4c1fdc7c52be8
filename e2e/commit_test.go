package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/staging"
)

const (
	tipFiles   = "git show --format= --no-renames --name-only HEAD"
	tipMessage = "git log -1 --format=%B"
	shortState = "git --no-optional-locks status --porcelain"
)

// commitChangesNothing runs a script that must end with status, and leave the tree, the index and the branch alone.
func commitChangesNothing(d *testkit.Dir, script string, status int) testkit.Result {
	d.T.Helper()
	const state = "git for-each-ref; cksum .git/index; find . -name .git -prune -o -type f -exec cksum {} + | sort; find .git -name '*.lock' ! -path '*/cotenant/*'"
	before := d.Sh(state)
	result := d.Try(script).Exits(status)
	d.Prints(state, before)
	return result
}

func TestCommitTakesExactlyTheNamedFiles(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Sh("echo c >c; echo d >d; git add c d; git commit -qm more")
		d.Sh("echo B >>b; git add b; echo later >>b; echo u >u; echo i >i; git add -N i; echo A >>a; rm c; chmod +x d; mkdir s; echo n >s/n; ln -s a link")
		got := testkit.JSON[staging.Committed](d.In("s").As("ann"), "cotenant commit --json -m subject -m body ../a ../c ../d n ../link")
		if want := []string{"a", "c", "d", "link", "s/n"}; !slices.Equal(got.Paths, want) || got.Commit != d.Sh("git rev-parse HEAD") || got.Branch != "main" || got.Writer != "ann" {
			t.Fatalf("got %+v", got)
		}
		d.Prints(tipFiles, "a\nc\nd\nlink\ns/n")
		d.Prints(tipMessage, "subject\n\nbody\n\nCotenant-Writer: ann\n")
		d.Prints(shortState, "MM b\n A i\n?? u")
		d.Prints("git reflog -1 --format=%gs main; git reflog -1 --format=%gs HEAD", "commit: subject\ncommit: subject")
	})
}

func TestCommitSwapsFilesAndDirectories(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo B >>b; git add b; rm a; mkdir a; echo x >a/x; echo y >a/y; cotenant commit -m directory a a/x")
	d.Prints("git ls-tree -r --name-only HEAD", "a/x\nb")
	d.Sh("rm -r a; echo file >a; cotenant commit -m file a")
	d.Prints("git ls-tree -r --name-only HEAD; "+shortState, "a\nb\nM  b")
	d.Sh("git mv a moved; cotenant commit -m move a moved")
	d.Prints("git ls-tree -r --name-only HEAD; "+shortState, "b\nmoved\nM  b")
}

func TestCommitOddNames(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	names := []string{"[b]", "*", "-n", ":(top)b", "two words", "new\nline", "tab\there", `quo"te'`, `back\slash`, "日本語", "\x1b[31mred", "HEAD"}
	if runtime.GOOS == "linux" {
		names = append(names, "not\xffutf8")
	}
	for _, name := range names {
		d.Write(name, "content\n")
	}
	d.Write(".git/hooks/pre-commit", "#!/bin/sh\n")
	d.Sh("echo B >>b")
	d.Run("", append([]string{"cotenant", "add", "--"}, names[:6]...)...).Exits(0)
	result := d.Run("", append([]string{"cotenant", "commit", "-m", "odd", "--"}, names...)...).Exits(0)
	if strings.Contains(result.Stdout+result.Stderr, "\x1b") {
		t.Fatalf("a control character reached the terminal: %q", result)
	}
	slices.Sort(names)
	d.Prints(tipFiles+" -z --", strings.Join(names, "\x00")+"\x00")
	d.Sh("rm -- '[b]' '*'; cotenant commit -m gone '[b]' '*'")
	d.Prints(tipFiles+" --; "+shortState, "*\n[b]\n M b")
}

func TestCommitInEveryKindOfRepository(t *testing.T) {
	t.Parallel()
	const sparse = "mkdir out; echo o >out/o; git add out; git commit -qm out; git sparse-checkout set "
	for name, kind := range map[string]struct{ flags, setup, dir string }{
		"SHA-256":         {flags: "--object-format=sha256"},
		"reftable":        {flags: "--ref-format=reftable"},
		"split index":     {setup: "git config core.splitIndex true; git config splitIndex.maxPercentChange 0; git update-index --split-index"},
		"many files":      {setup: "git config feature.manyFiles true; git update-index --index-version 4 --untracked-cache"},
		"sparse":          {setup: sparse + "in"},
		"sparse index":    {setup: sparse + "--sparse-index in"},
		"packed refs":     {setup: "git switch -qc topic/x; git pack-refs --all"},
		"autocrlf":        {setup: "git config core.autocrlf true; rm a b; git checkout -q a b"},
		"linked worktree": {setup: "git worktree add -q ../linked", dir: "../linked"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Sandbox(t)
			if name == "reftable" {
				d = d.NewGit()
			}
			d.Init(kind.flags).Sh(kind.setup)
			d.Write(".git/hooks/pre-commit", "#!/bin/sh\ngit diff --cached --name-only >../seen\n")
			d = d.In(kind.dir).As("ann")
			d.Sh("echo A >>a; cotenant commit -m alone a")
			d.Prints(tipFiles+"; "+shortState, "a")
			d.Sh("echo B >>b; cotenant add b; echo A >>a; echo n >n; cotenant commit -m beside a n; cotenant commit --amend -m amended")
			d.Prints(tipFiles+"; "+shortState+"; git fsck --no-dangling", "a\nn\nM  b")
		})
	}
}

func TestCommitOnAnUnbornBranch(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, d *testkit.Dir) {
		d.Sh("git init -q . && git init -q ../noindex && echo n >../noindex/n && cotenant -C ../noindex commit -m root n")
		d.In("../noindex").Prints(tipFiles+"; "+shortState, "n")
		d.Write(".git/hooks/pre-commit", "#!/bin/sh\n")
		d.Sh("echo a >a; echo b >b; cotenant add b")
		commitChangesNothing(d, "cotenant commit --amend -m x a", 1).Says("no commit to amend")
		d.Sh("cotenant commit -m root a; cotenant commit --amend -m reworded")
		d.Prints("git log --format=%s%p; "+tipFiles+"; "+shortState, "reworded\na\nA  b")
	})
}

func TestCommitBadInputChangesNothing(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo A >>a; echo i >ignored; echo ignored >.git/info/exclude; mkdir dir; echo x >dir/x; echo o >../outside; git init -q nested; echo n >nested/n")
	for _, bad := range []struct {
		arguments string
		status    int
		says      string
	}{
		{"commit a", 2, "-m MESSAGE"},
		{"commit -m ' ' a", 2, "empty"},
		{"commit -m x", 2, "--mine"},
		{"commit -m x -F - a", 2, "file"},
		{"commit -F nowhere a", 1, "nowhere"},
		{"commit -m x --mine --take", 2, "choose one"},
		{"commit -m x a typo", 1, "does not exist"},
		{"commit -m x a ignored", 1, "git add -f"},
		{"commit -m x ../outside", 1, "outside"},
		{"commit -m x nested/n", 1, "-C"},
		{"commit -m x b", 0, "no changes in b"},
		{"commit -m x .", 3, "dir/x"},
		{"commit -am x", 3, "sweep"},
		{"commit -m x dir", 3, "dir/x"},
		{"commit -m x 'd*'", 3, "dir/x"},
		{"commit -m x --dry-run a", 0, "would commit"},
		{"add", 2, "name the files"},
		{"add -A", 3, "sweep"},
		{"add :/", 3, "sweep"},
		{"add a typo", 1, "does not exist"},
		{"add b", 0, "nothing to stage"},
	} {
		commitChangesNothing(d, "cotenant "+bad.arguments, bad.status).Says(bad.says)
	}
	commitChangesNothing(d, "git config user.name ''; cotenant commit -m x a", 1).Says("name")
}

func TestCommitRefusesBadStates(t *testing.T) {
	t.Parallel()
	for _, state := range []struct{ flags, enter, says, leave string }{
		{"", "git switch --detach", "git switch -c", "git switch -c rescue"},
		{"", "git merge side", "git merge --continue", "git merge --abort"},
		{"", "git rebase side", "git rebase --continue", "git rebase --abort"},
		{"", "git cherry-pick side", "git cherry-pick --continue", "git cherry-pick --abort"},
		{"", "git revert -n HEAD", "git revert --continue", "git revert --abort"},
		{"--ref-format=reftable", "git cherry-pick side", "git cherry-pick --continue", "git cherry-pick --abort"},
	} {
		t.Run(state.enter+state.flags, func(t *testing.T) {
			t.Parallel()
			d := testkit.Sandbox(t)
			if state.flags != "" {
				d = d.NewGit()
			}
			d.Init(state.flags).Sh("git switch -qc side; echo side >b; git commit -qam side; git switch -q main; echo main >b; git commit -qam main; " + state.enter + " || true; echo n >n")
			commitChangesNothing(d, "cotenant commit -m x n", 3).Says(state.says)
			d.Sh(state.leave + "; cotenant commit -m x n")
			d.Prints(tipFiles, "n")
		})
	}
}

func TestCommitBesideAConflictedFile(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo stashed >b; git stash -q; echo main >b; git commit -qam main; git stash pop || true; echo A >>a")
	commitChangesNothing(d, "cotenant commit -m x b", 4).Says("cotenant add b")
	d.Sh("cotenant commit -m beside a")
	d.Prints(tipFiles+"; "+shortState, "a\nUU b")
	d.Sh("echo both >b; cotenant add b; cotenant commit -m settled b")
	d.Prints(tipFiles+"; "+shortState, "b")
}

func TestCommitASubmodule(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("git clone -q . ../lib; git submodule -q add ../lib lib; cotenant commit -m lib .gitmodules lib; echo x >>lib/a; cotenant -C lib commit -m inner a; cotenant commit -m bump lib")
	d.Prints(tipFiles+"; "+shortState, "lib")
}

func TestCommitSavesAStagedVersionThatItReplaces(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo staged >a; git add a; echo disk >a; cotenant commit -m x a; cotenant backup restore a")
	d.Prints("git show HEAD:a; cat a", "disk\nstaged")
}

func TestAddSavesAStagedVersionThatItReplaces(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo staged >a; git add a; echo disk >a; cotenant add a; cotenant backup restore a")
	d.Prints("git show :a; cat a", "disk\nstaged")
}

func TestCommitOfAnotherWritersLinesNeedsTake(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("bob", "a b", "echo bob >>a; echo bob >>b")
	d.Edit("ann", "a dir/x dir/y", "echo ann >>a; mkdir dir; echo x >dir/x; echo y >dir/y")
	ann := d.As("ann")
	commitChangesNothing(ann, "cotenant commit -m x a", 3).Says("bob", "--mine a", "--take a")
	commitChangesNothing(ann, "cotenant add a", 3).Says("bob")
	ann.Try("cotenant commit -m x --take a").Exits(0).Says("includes work by bob")
	d.Prints("git show HEAD:a | tail -2", "bob\nann")
	d.Try("cotenant backup list a").Exits(0).Says("before --take")
	ann.Sh("cotenant commit -m 'all mine' dir")
	d.Prints(tipFiles, "dir/x\ndir/y")
	d.Try("cotenant commit -m 'by the person' b").Exits(0).Says("includes work by bob")
	d.Prints(tipMessage, "by the person\n")
}

func TestCommitGuardsLedgersAndManifests(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Write(".cotenant.toml", "[files]\nledgers = [\"log\"]\nmanifests = [\"m.json\"]\n")
	d.Sh("echo tpyo >log; cotenant commit -m log log .cotenant.toml; cotenant --as bob append log bob; cotenant --as ann commit -m shared log")
	d.Sh("printf 'typo\\nbob\\n' >log; echo '{' >m.json")
	commitChangesNothing(d, "cotenant commit -m x m.json", 3).Says("not valid")
	commitChangesNothing(d, "cotenant commit -m x --no-verify log", 3).Says("--rewrite-ledger")
	d.Sh("cotenant commit -m fix --rewrite-ledger 'a typo' log")
	d.Prints(tipMessage, "fix\n\nCotenant-Ledger-Rewrite: a typo\n")
}

func TestCommitMessageFromAFile(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Write("../message", "\ufeff\r\nsubject  \r\n\r\n\r\n# kept, with commas\r\n\r\nCo-authored-by: C <c@example.com>\r\n")
	d.Sh("echo A >>a; cotenant commit -F ../message a")
	d.Prints(tipMessage, "subject\n\n# kept, with commas\n\nCo-authored-by: C <c@example.com>\nCotenant-Writer: ann\n")
	d.Sh("echo A >>a; echo piped | cotenant commit -F - a; echo A >>a; cotenant commit a -m 'one, two'")
	d.Prints("git log -2 --format=%s", "one, two\npiped")
}

func TestCommitKeepsTrailersReadableByGit(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	for body, want := range map[string]string{
		"Reviewed-by: R\n  and more":                           "Reviewed-by\nCotenant-Writer",
		"Signed-off-by: S\n(cherry picked from commit 123abc)": "Signed-off-by\nCotenant-Writer",
		"Fixes:12":                           "Fixes\nCotenant-Writer",
		"Plain prose: with a colon.":         "Cotenant-Writer",
		"Cotenant-Writer: bob\nAcked-by: me": "Acked-by\nCotenant-Writer",
	} {
		d.Run("subject\n\n"+body, "sh", "-ec", "echo A >>a; cotenant commit -F - a").Exits(0)
		d.Prints("git log -1 --format='%(trailers:only,keyonly,separator=%x0a)'", want)
	}
}

func TestCommitAmendsOnlyTheCallersUnpushedTip(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Remote()
	ann, bob := d.As("ann"), d.As("bob")
	ann.With("GIT_AUTHOR_NAME=Original", "GIT_AUTHOR_DATE=@1000000000 +0530").Sh("echo A >>a; cotenant commit -m A a")
	ann.Sh("echo B >>b; git add b; echo n >n; cotenant commit --amend n")
	d.Prints("git log -1 --format='%an %ad%n%B' --date=raw; "+tipFiles+"; git rev-list --count HEAD; "+shortState, "Original 1000000000 +0530\nA\n\nCotenant-Writer: ann\n\na\nn\n2\nM  b")
	bob.Sh("cotenant commit -m B b")
	commitChangesNothing(ann, "cotenant commit --amend -m A2", 3).Says("by bob")
	commitChangesNothing(d, "cotenant commit --amend -m A2", 3).Says("by bob")
	d.Sh("git push -q")
	commitChangesNothing(bob, "cotenant commit --amend -m B2", 3).Says("pushed")
}

func TestCommitAmendKeepsTheMessagesEncoding(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`git -c i18n.commitEncoding=ISO-8859-2 commit -q --allow-empty -m "$(printf '\261')"; echo A >>a; cotenant commit --amend a`)
	d.Prints("git log -1 --format=%s", "ą")
}

func TestCommitStopsOnceAfterABranchSwitch(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("ann", "a", "echo A >>a")
	d.Sh("git switch -qc other")
	ann := d.As("ann")
	commitChangesNothing(ann, "cotenant commit --dry-run a", 3)
	commitChangesNothing(ann, "cotenant commit -m A a", 3).Says("from main to other", "again")
	ann.Sh("cotenant commit -m A a")
	d.Prints("git log --format=%s main..other", "A")
}

func TestCommitSignsIfConfigured(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "ssh-keygen")
	d := testkit.Repo(t)
	d.Sh(`git config gpg.format ssh; git config commit.gpgSign true; git config user.signingKey "$HOME/key"; git config gpg.ssh.allowedSignersFile "$HOME/signers"; echo A >>a`)
	commitChangesNothing(d, "cotenant commit -m unsigned a", 1)
	d.Sh(`ssh-keygen -qt ed25519 -N '' -f "$HOME/key"; echo "test@example.com $(cat "$HOME/key.pub")" >"$HOME/signers"`)
	d.Sh("cotenant commit -m signed a; git verify-commit HEAD; cotenant commit --amend -m again; git verify-commit HEAD")
}

func TestAddWaitsOutIndexLock(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("echo A >>a; echo B >>b; touch -t 200101010000 .git/index.lock")
	for _, command := range []string{"add a", "commit -m x a"} {
		commitChangesNothing(d, fmt.Sprintf("cotenant %s --timeout 100ms", command), 5).Says("index.lock", "stale")
	}
	d.Sh("touch ../said; cotenant add a 2>../said & until grep -q waiting ../said; do sleep 0.1; done; rm .git/index.lock; wait $!")
	d.Prints(shortState, "M  a\n M b")
}

func TestCommitWithAVanishedIndexDeletesNothing(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	if err := os.Remove(filepath.Join(d.Path, ".git/index")); err != nil {
		t.Fatal(err)
	}
	d.Sh("echo A >>a; cotenant commit -m A a")
	d.Prints("git show --format= --name-status HEAD", "M\ta")
}

func TestCommitFromAWritersOwnStaleIndexRevertsNothing(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cp .git/index .git/own; echo B >n; git add n; git commit -qm B; echo A >>a")
	d.With("GIT_INDEX_FILE=.git/own").Sh("cotenant commit -m A a")
	d.Prints(tipFiles+"; git show HEAD:n; "+shortState, "a\nB")
}

func TestCommitUntracksAnIgnoredFile(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("git rm -q --cached b; echo b >.gitignore; cotenant commit -m untrack .gitignore b")
	d.Prints("git ls-tree --name-only HEAD; git status --porcelain; head -1 b", ".gitignore\na\nb1")
}

func TestCommitHintsRepeatTheWholeRequest(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Edit("bob", "a", "echo B >>a")
	d.Edit("ann", "a b", "echo A >>a; echo A >>b")
	d.In("..").Try("cotenant -C work --as ann commit -m A a b").Exits(3).Says("commit -m MESSAGE --mine a b --as ann -C work\n")
	d.As("ann").Try("cotenant add a b").Exits(3).Says("cotenant add --take a b\n")
}

func TestCommitFollowsTheCallersOwnSwitch(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Edit("ann", "a", "echo A >>a")
	d.Sh("cotenant run -- git switch -qc feature; cotenant commit -m A a")
}

func TestStatusDoesNotOfferToCommitWhatIsOnlyLikely(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Edit("ann", "", "echo 'an editor, meanwhile' >>a")
	d.Try("cotenant status").Exits(0).Says("next: cotenant who a")
}
