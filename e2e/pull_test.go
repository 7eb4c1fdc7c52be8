package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/staging"
)

// pullClones makes a repository, in which setup is committed and pushed, and a second clone of it.
func pullClones(sandbox *testkit.Dir, setup string) (d, peer *testkit.Dir) {
	sandbox.T.Helper()
	d = sandbox.Init()
	d.Write(".cotenant.toml", "[files]\nledgers = [\"log*.md\"]\n")
	d.Sh("echo '*.tmp' >.gitignore; seq 9 >n; printf '1\\n2\\n' >log.md\n" + setup + "\ngit add -A; git commit -qm setup")
	return d, d.Remote()
}

// pullCommit commits whatever a script does.
func pullCommit(d *testkit.Dir, subject, script string) {
	d.T.Helper()
	d.Sh(script + "\ngit add -A; git commit -qm '" + subject + "'")
}

// pullPublish commits whatever a script does, and pushes it.
func pullPublish(peer *testkit.Dir, script string) {
	peer.T.Helper()
	peer.Sh(script + "\ngit add -A; git commit -qm theirs; git push -q")
}

// pullFiles describes the named files and all below them, by inode, mtime, mode and content.
func pullFiles(d *testkit.Dir, names ...string) string {
	d.T.Helper()
	var out strings.Builder
	for _, name := range names {
		err := filepath.WalkDir(filepath.Join(d.Path, name), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				if err == nil && entry.Name() == ".git" {
					return fs.SkipDir
				}
				return err
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			content, _ := os.ReadFile(path) // a symlink may dangle
			fmt.Fprintf(&out, "%s %v %v %v %q\n", path, reflect.ValueOf(info.Sys()).Elem().FieldByName("Ino"), info.ModTime(), info.Mode(), content)
			return nil
		})
		if err != nil {
			d.T.Fatal(err)
		}
	}
	return out.String()
}

// pullRefused runs a command that must end with status and leave the tree, the index and the branch alone.
func pullRefused(d *testkit.Dir, command string, status int) testkit.Result {
	d.T.Helper()
	state := func() string {
		return pullFiles(d, ".") + d.Sh("git ls-files -s; git rev-parse HEAD; git stash list; test ! -e .git/index.lock")
	}
	before := state()
	result := d.Try(command).Exits(status)
	if after := state(); after != before {
		d.T.Fatalf("%s\nbefore:\n%s\nafter:\n%s", result, before, after)
	}
	return result
}

func TestPullAndPushLeaveOtherWritersFilesAlone(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(t *testing.T, sandbox *testkit.Dir) {
		d, peer := pullClones(sandbox, "")
		d.Sh("echo edit >>a; echo staged >>b; git add b; echo more >>b; echo new >new; git add new; echo u >untracked; echo i >i.tmp; echo ita >ita; git add -N ita")
		theirs := []string{"a", "b", "new", "untracked", "i.tmp", "ita"}
		const state = "git status --porcelain --ignored; git diff --cached"
		files, status := pullFiles(d, theirs...), d.Sh(state)
		for _, verb := range []string{"pull", "push"} {
			pullPublish(peer, "echo "+verb+" >>n")
			d.As("ann").Sh("echo x >" + verb + "; cotenant commit -m " + verb + " " + verb + "; cotenant " + verb)
			if after := pullFiles(d, theirs...); after != files {
				t.Fatalf("%s changed\n%s\ninto\n%s", verb, files, after)
			}
			d.Prints(state, status)
			d.Prints("tail -n 1 n; git stash list", verb)
		}
		d.Prints("git -C ../origin.git log --format=%s", "push\npull\ntheirs\ntheirs\nsetup\nfirst")
	})
}

func TestPullBringsEveryKindOfChange(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setup, incoming, local, check string }{
		"file to directory":         {"", "rm a; mkdir a; echo x >a/x", "", "test -f a/x"},
		"directory to file":         {"mkdir -p d/e; echo x >d/e/x", "rm -r d; echo d >d", "", "test -f d"},
		"over empty directories":    {"", "echo d >d", "mkdir -p d/e/f", "test -f d"},
		"directory to symlink":      {"mkdir d e; echo x >d/x; echo e >e/x", "rm -r d; ln -s e d", "", "test -L d; test -f e/x"},
		"symlink to directory":      {"mkdir e; echo e >e/x; ln -s e d", "rm d; mkdir d; echo d >d/x", "", "grep e e/x; grep d d/x"},
		"rename, mode and symlinks": {"ln -s a l", "mv a c; chmod +x b; ln -sf c l; ln -s nowhere m", "", "test -x b; test ! -e a; test -L m; cmp l c"},
		"rename of case alone":      {"", "git mv a A", "test -e A || ln a A", "grep a1 A"},
		"odd names":                 {"", "echo 1 >'*'; echo 2 >':(top)x'; echo 3 >'-é \"q'", "", "test -f '*'"},
		"stale stat data":           {"", "echo x >>a", "touch -t 200101010000 a", "grep x a"},
		"already identical":         {"", "echo x >>a; echo n >new; rm b", "echo x >>a; echo n >new; rm b", "grep x a"},
		"identical and staged":      {"", "echo x >>a", "echo x >>a; git add a", "grep x a"},
		"untracked on both sides":   {"", "git rm -q b; echo b >>.gitignore", "git rm -q --cached b", "test -f b"},
		"autocrlf":                  {"", "echo x >>a; echo x >>b", "git config core.autocrlf true; rm a; git checkout -q a", "git ls-files --eol a | grep w/crlf"},
		"incoming attributes":       {"", "echo '*.bat eol=crlf' >.gitattributes; echo x >r.bat", "", "git ls-files --eol r.bat | grep w/crlf"},
		"changed attributes":        {"echo '*.c text' >.gitattributes", "echo '*.bat eol=crlf' >>.gitattributes; echo x >r.bat", "", "git ls-files --eol r.bat | grep w/crlf"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, peer := pullClones(testkit.Sandbox(t), c.setup)
			pullPublish(peer, c.incoming)
			d.Sh(c.local + "\ncotenant pull\n" + c.check)
			d.Prints("git status --porcelain; git rev-parse HEAD", peer.Sh("git rev-parse HEAD"))
		})
	}
}

func TestPullRefusesToOverwriteUncommittedWork(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ incoming, local, says string }{
		"edit":                         {"echo THEIRS >>a", "echo OURS >>a", "+THEIRS|+OURS|cotenant who a"},
		"staged only":                  {"echo THEIRS >>a", "echo OURS >>a; git add a; git show HEAD:a >a", "+THEIRS"},
		"untracked":                    {"echo THEIRS >c", "echo OURS >c", "+THEIRS|+OURS"},
		"ignored":                      {"echo THEIRS >c.tmp; git add -f c.tmp", "echo OURS >c.tmp", "ignored"},
		"in an ignored directory":      {"mkdir d.tmp; echo THEIRS >d.tmp/c; git add -f d.tmp", "mkdir d.tmp; echo OURS >d.tmp/c", "ignored"},
		"ignored directory":            {"echo THEIRS >d.tmp; git add -f d.tmp", "mkdir d.tmp; echo OURS >d.tmp/c", "directory"},
		"directory with ignored files": {"echo THEIRS >d", "mkdir d; echo OURS >d/c.tmp", "directory"},
		"file for a directory":         {"mkdir d; echo THEIRS >d/c", "echo OURS >d", "in the way"},
		"staged file for a directory":  {"mkdir d; echo THEIRS >d/c", "echo OURS >d; git add d; rm d", "staged"},
		"symlink for a directory":      {"mkdir d; echo THEIRS >d/c", "mkdir ../outside; ln -s ../outside d", "symlink"},
		"unstaged deletion":            {"echo THEIRS >>a", "rm a", "deleted"},
		"deleted upstream":             {"rm a", "echo OURS >>a", "+OURS"},
		"renamed upstream":             {"mv a c", "echo OURS >>a", "+OURS"},
		"assume-unchanged":             {"echo THEIRS >>a", "git update-index --assume-unchanged a; echo OURS >>a", "+OURS"},
		"skip-worktree":                {"echo THEIRS >>a", "git update-index --skip-worktree a; echo OURS >>a", "+OURS"},
		"local commit":                 {"echo THEIRS >>a", "echo OURS >>a; git commit -qam ours", "+THEIRS|+OURS|pull --resolve|ask"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, peer := pullClones(testkit.Sandbox(t), "")
			pullPublish(peer, "echo other >>b; "+c.incoming)
			d.Sh(c.local)
			pullRefused(d.As("ann"), "cotenant pull", 4).Says(strings.Split(c.says, "|")...)
			if canBeCarried := name == "staged only" || name == "renamed upstream"; !canBeCarried {
				pullRefused(d, "cotenant push --carry", 4)
			}
		})
	}
}

func TestPullRefusesAFileThatIsOpenForWriting(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells who has a file open")
	}
	d, peer := pullClones(testkit.Sandbox(t), "")
	pullPublish(peer, "echo x >>a")
	file, err := os.OpenFile(filepath.Join(d.Path, "a"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	pullRefused(d, "cotenant pull --carry", 4).Says("cotenant wait a")
}

func TestPullCarriesCleanChanges(t *testing.T) {
	t.Parallel()
	testkit.EachGit(t, func(_ *testing.T, sandbox *testkit.Dir) {
		d, peer := pullClones(sandbox, "")
		pullPublish(peer, "(echo top; seq 9) >n; chmod +x n; echo x >>a")
		d.Edit("bob", "n", "seq 10 >n; git add n; seq 11 >n")
		d.Sh("chmod +x a")
		pullRefused(d, "cotenant pull", 4).Says("bob", "cotenant pull --carry")
		d.Sh("cotenant pull --carry; test -x n; test -x a; grep x a")
		d.Prints("xargs <n; git show :n | xargs", "top 1 2 3 4 5 6 7 8 9 10 11\ntop 1 2 3 4 5 6 7 8 9 10")
		wantOwner(d, "n", "other certain bob")
	})
}

func TestPullCarriesAcrossLineEndConversion(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	pullPublish(peer, "(echo top; seq 9) >n; echo u >>log.md")
	d.Sh("git config core.autocrlf true; echo 10 >>n; echo e >>log.md; cotenant pull --carry")
	d.Prints(`cat n log.md | tr -d '\r' | xargs`, "top 1 2 3 4 5 6 7 8 9 10 1 2 u e")
}

func TestPullRefusesBadStates(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		state, says string
		status      int
	}{
		"missing remote":     {"git remote set-url origin ../nowhere.git", "git remote -v", 1},
		"detached HEAD":      {"git checkout -q --detach", "git switch -c", 3},
		"merge in progress":  {"git fetch -q; git merge -q --no-ff --no-commit origin/main", "git merge --continue", 3},
		"rebase in progress": {"echo y >>a; git commit -qam ours; git pull -q --rebase || true", "git rebase --continue", 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, peer := pullClones(testkit.Sandbox(t), "")
			pullPublish(peer, "echo x >>a")
			d.Sh(c.state + "; echo dirty >>b")
			for _, command := range []string{"pull", "push", "preflight", "pull --resolve"} {
				pullRefused(d, "cotenant "+command, c.status).Says(c.says)
			}
		})
	}
}

func TestPullRunsPostMergeAndReports(t *testing.T) {
	t.Parallel()
	d, peer := pullClones(testkit.Sandbox(t), "")
	d.Write(".git/hooks/post-merge", "#!/bin/sh\ngit diff --name-only ORIG_HEAD HEAD >../merged\n")
	pullPublish(peer, "echo x >>a")
	pullCommit(d, "ours", "echo y >>b")
	pulled := testkit.JSON[staging.Pulled](d, "mkdir sub; cd sub; cotenant pull --json")
	if pulled.Replayed != 1 || !slices.Equal(pulled.Paths, []string{"a"}) || d.Read("../merged") != "a\n" {
		t.Fatalf("%+v", pulled)
	}
	pullRefused(d, "cotenant pull", 0).Says("up to date")
}
