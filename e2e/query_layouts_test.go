package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

func treeStatus(d *testkit.Dir) provenance.Tree {
	d.T.Helper()
	return testkit.JSON[provenance.Tree](d, "cotenant status --json")
}

// wantTree checks every path that status lists, each written as "state owner writer,writer".
func wantTree(d *testkit.Dir, want map[string]string) {
	d.T.Helper()
	got := map[string]string{}
	for _, path := range treeStatus(d).Paths {
		got[path.Path] = strings.TrimSpace(fmt.Sprintf("%s %s %s", path.State, path.Owner, strings.Join(path.Writers, ",")))
	}
	if !maps.Equal(got, want) {
		d.T.Fatalf("status\n got: %q\nwant: %q", got, want)
	}
}

func TestQueriesInEveryLayout(t *testing.T) {
	t.Parallel()
	const second = "git commit -q --allow-empty -m second; "
	for _, layout := range []struct {
		name, init, setup, in string
		env                   []string
		newGit                bool
	}{
		{name: "linked worktree", setup: "git worktree add -q ../wt", in: "../wt"},
		{name: "worktree of a bare repository", setup: "git clone -q --bare . ../bare; git -C ../bare worktree add -q ../wt main", in: "../wt"},
		{name: "submodule", setup: "git init -q ../super; cd ../super; git submodule -q add ../work sub", in: "../super/sub"},
		{name: "separate git directory", init: "--separate-git-dir ../store"},
		{name: "GIT_DIR and GIT_WORK_TREE", setup: "mv .git ../store", env: []string{"GIT_DIR=../store", "GIT_WORK_TREE=."}},
		{name: "reached through a symlink", setup: "ln -s work ../link", in: "../link"},
		{name: "odd root", setup: "git clone -q . '../a [b] é'", in: "../a [b] é"},
		{name: "detached HEAD", setup: "git switch -q --detach"},
		{name: "shallow", setup: second + `git clone -q --depth 1 "file://$PWD" ../shallow`, in: "../shallow"},
		{name: "sparse", setup: "mkdir far; echo x >far/x; git add far; " + second + "git sparse-checkout set --sparse-index near"},
		{name: "split index", setup: "git config core.splitIndex true; git update-index --split-index"},
		{name: "SHA-256", init: "--object-format=sha256"},
		{name: "reftable", init: "--ref-format=reftable", newGit: true},
		{name: "reftable with SHA-256 and many files", init: "--ref-format=reftable --object-format=sha256", setup: "git config feature.manyFiles true", newGit: true},
		{name: "worktree config", setup: "git config extensions.worktreeConfig true; git config --worktree user.name Other"},
		{name: "many files", setup: "git config feature.manyFiles true; git update-index --index-version 4"},
		{name: "autocrlf", setup: "git config core.autocrlf true; rm a b; git checkout -q ."},
		{name: "global ignore file", setup: "echo junk >../ignore; git config --global core.excludesFile \"$PWD/../ignore\"; echo scrap >.git/info/exclude; touch junk scrap"},
		{name: "settings that change git's output", setup: "for s in color.ui=always status.showUntrackedFiles=no status.showStash=true status.short=true " +
			"log.decorate=full log.date=relative log.abbrevCommit=true log.follow=true format.pretty=oneline i18n.logOutputEncoding=UTF-16; do git config ${s%=*} ${s#*=}; done"},
	} {
		t.Run(layout.name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Sandbox(t)
			if layout.newGit {
				d = d.NewGit()
			}
			d.Init(layout.init).Sh(layout.setup)
			d = d.In(layout.in).With(layout.env...).As("ann")
			d.Edit("ann", "a", "echo ann >>a")
			d.Edit("bob", "a new", "{ echo bob; cat a; } >new; cp new a; echo bob >new")
			d.Sh("echo nobody >>b")
			wantTree(d, map[string]string{"a": "modified shared ann,bob", "b": "modified unknown", "new": "untracked other bob"})

			verdict := who(d, "a")
			if want := d.Sh("git rev-list -1 HEAD -- a"); verdict.Commit == nil || verdict.Commit.ID != want {
				t.Errorf("the last commit is %s, not %+v", want, verdict.Commit)
			}
			if lines := verdict.Lines; len(lines) != 2 || lines[0].Owner != provenance.Other || lines[1].Owner != provenance.You {
				t.Errorf("want a line of bob's and then one of ann's, got %+v", lines)
			}
			d.Try("cotenant adopt b && cotenant log b").Exits(0).Says("adopt")
			wantOwner(d, "b", "you certain ann")
		})
	}
}

func TestQueriesOnAnUnbornBranch(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Try("git init -q; cotenant status; cotenant log").Exits(0).Says("on main, no commits yet", "nothing uncommitted", "nothing has happened")
		d.Edit("ann", "a", "echo a >a")
		d.Sh("echo b >b; git add b")
		wantTree(d, map[string]string{"a": "untracked other ann", "b": "added unknown"})
		if commit := who(d, "b").Commit; commit != nil {
			t.Errorf("there is no commit yet, but who names %+v", commit)
		}
	})
}

func TestQueriesFromASubdirectory(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("ann")
	d.Sh("mkdir -p x/y")
	below := d.In("x/y")
	below.Edit("ann", "f ../../a", "echo f >f; echo ann >>../../a")
	wantTree(below, map[string]string{"a": "modified you ann", "x/y/f": "untracked you ann"})
	below.Try("cotenant status").Says("cotenant commit -m MESSAGE ../../a f")
	for _, script := range []string{"cotenant who --json f", "cotenant who --json ..", `cotenant who --json "$PWD/f"`, "cd /; cotenant -C \"$OLDPWD\" who f --json"} {
		if paths := testkit.JSON[provenance.Verdicts](below, script+" --probe 0s").Paths; len(paths) != 1 || paths[0].Path != "x/y/f" {
			t.Errorf("%s: got %+v", script, paths)
		}
	}
}

func TestWorktreesKeepSeparateJournals(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("git worktree add -q ../wt; echo same >>../wt/a")
	d.Edit("ann", "a", "echo same >>a")
	wantOwner(d.In("../wt"), "a", "unknown none")
	d.Prints("git status --porcelain --ignored", " M a")
}

func TestWhoLooksIntoASubmodule(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("git init -q ../super; cd ../super; git submodule -q add ../work sub; git commit -qm super")
	super := d.In("../super")
	super.In("sub").Edit("bob", "a", "echo bob >>a")
	wantTree(super, map[string]string{"sub": "modified unknown"})
	wantOwner(super, "sub/a", "other certain bob")
	if commit := who(super, "sub/a").Commit; commit == nil || commit.Subject != "first" {
		t.Errorf("want the submodule's own commit, got %+v", commit)
	}
	super.Sh("git -C sub mv b c")
	if verdict := who(super, "sub/c"); verdict.From != "sub/b" {
		t.Errorf("want a rename from sub/b, got %+v", verdict)
	}
	super.Edit("ann", "sub/new", "echo ann >sub/new")
	wantOwner(super, "sub/new", "other certain ann")
	super.Try("cotenant log sub/a").Exits(0).Says("bob", "first", "sub/a")
}

func TestQueriesTakeOddNamesLiterally(t *testing.T) {
	t.Parallel()
	names := []string{"two words", "[ab]", "*", "line\nbreak", "caf\u00e9", "cre\u0300me", "-dash", "--json", ":(top)a", `back\slash`, `it's "so"`, "HEAD", "tab\t", "$(x)"}
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init()
		quoted, want := "", map[string]string{"a": "modified unknown"}
		for _, name := range names {
			d.Write(name, "one\n")
			quoted += " " + text.ScriptQuote(name)
			want[name] = "modified other bob"
		}
		d.Sh("git add .; git commit -qm odd; echo more >>a; git commit -qam plain; echo more >>a")
		for _, name := range names {
			d.Write(name, "one\ntwo\n")
		}
		d.Sh("cotenant --as bob adopt --" + quoted)
		wantTree(d, want)
		var got []string
		for _, verdict := range testkit.JSON[provenance.Verdicts](d, "cotenant who --json --probe 0s --"+quoted).Paths {
			if got = append(got, verdict.Path); verdict.Commit == nil || verdict.Commit.Subject != "odd" || verdict.Owner != provenance.Other {
				t.Errorf("%q: got %+v", verdict.Path, verdict)
			}
		}
		if !slices.Equal(got, names) {
			t.Errorf("who answered for %q", got)
		}

		// The command that status offers must work as it is pasted.
		testkit.Need(t, "bash")
		for chunk := range slices.Chunk(names, 7) {
			d.Run("", slices.Concat([]string{"cotenant", "--as", "ann", "adopt", "--take", "--"}, chunk)...).Exits(0)
			d.As("ann").Run("", "bash", "-ec", treeStatus(d.As("ann")).Next).Exits(0)
		}
		d.Prints("git status --porcelain", " M a")
	})
}

func TestWhoNamesTheCommitThatGitLogNames(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, d *testkit.Dir) {
		d.Init().Sh(`
			tick=1700000000
			save() { tick=$((tick + 60)); export GIT_COMMITTER_DATE="$tick +0000"; git add .; git commit -qm "$1"; }
			mkdir d; for f in both same dropped evil d/moved d/side quiet; do seq 9 >$f; done; save base
			git switch -qc side; echo side >>both; echo same >>same; echo side >>d/side; git mv d/moved d/arrived; save side
			git switch -q main; { echo main; seq 9; } >both; echo same >>same; save main
			git switch -qc lost; echo lost >>dropped; save lost
			git switch -q main; git merge -q --no-commit side; echo evil >>evil; save merge
			git merge -q --no-commit -s ours --no-ff lost; save 'merge that drops a change'
			tick=1600000000; chmod +x b; save 'a clock that is wrong'`)
		files := strings.Fields(d.Sh("git ls-files"))
		verdicts := testkit.JSON[provenance.Verdicts](d, "cotenant who --json --probe 0s $(git ls-files) d/moved").Paths
		if len(verdicts) != len(files)+1 {
			t.Fatalf("got %d verdicts for %q and a deleted file", len(verdicts), files)
		}
		for _, verdict := range verdicts {
			if want := d.Sh("git log -1 --format=%H -- " + verdict.Path); verdict.Commit == nil || verdict.Commit.ID != want || verdict.Owner != provenance.NoOwner {
				t.Errorf("%s: want %s, got %+v", verdict.Path, want, verdict.Commit)
			}
		}
	})
}

func TestStatusNamesEveryState(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh(`for f in gone uncached old mode fight; do seq 9 | sed "s/^/$f/" >$f; done; printf 'build/\n*.o\n' >.gitignore; git add .; git commit -qm more
		git switch -qc side; echo side >fight; git commit -qam side; git switch -q main; echo main >fight; git commit -qam main; git merge -q side || true
		rm gone; git rm -q --cached uncached; git mv old young; chmod +x mode; echo s >staged; git add staged; echo i >intent; git add -N intent
		mkdir -p build/deep fresh/deep; touch build/deep/out x.o fresh/1 fresh/deep/2; ln -s nowhere link; git init -q nested`)
	want := map[string]string{"gone": "deleted", "uncached": "deleted", "young": "renamed", "mode": "modified", "fight": "conflicted", "staged": "added",
		"intent": "added", "fresh/1": "untracked", "fresh/deep/2": "untracked", "link": "untracked", "nested": "untracked"}
	listed := map[string]string{}
	for path, state := range want {
		listed[path] = state + " unknown"
	}
	wantTree(d, listed)
	maps.Copy(want, map[string]string{"a": "clean", "x.o": "ignored", "build": "ignored", "build/deep/out": "ignored"})
	for path, state := range want {
		if got := who(d, path).State; string(got) != state {
			t.Errorf("who %s: got %s, want %s", path, got, state)
		}
	}
	if tree := treeStatus(d); tree.Operation != "merge" || !slices.Equal(tree.Collisions, []string{"fight"}) || tree.Next != "cotenant who --lines fight" {
		t.Errorf("want the merge's conflict to come first, got %q, %q, %q", tree.Operation, tree.Collisions, tree.Next)
	}
}

func TestStatusComparesWithTheUpstream(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer := d.Remote()
	d.Try("cotenant status").Says("level with origin/main")
	d.Try("git commit -q --allow-empty -m ours; cotenant status").Says("1 ahead of origin/main", "next: cotenant push")
	d.Try("git push -q; git commit -q --allow-empty --amend -m reworded; cotenant status").Says("rewritten since it was pushed")
	if next := treeStatus(d).Next; next != "" {
		t.Errorf("a pull would bring the old commit back, but status offers %q", next)
	}
	peer.Sh("git pull -q; git commit -q --allow-empty -m theirs; git push -q")
	d.Try("git reset -q --hard origin/main; git fetch -q; cotenant status").Says("1 behind origin/main", "next: cotenant pull")
	d.Try("git update-ref -d refs/remotes/origin/main; cotenant status").Says("origin/main is gone")
}
