package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// stored reports whether cotenant's store holds a content.
func stored(d *testkit.Dir, content string) bool {
	id := strings.TrimSpace(d.Run(content, "git", "hash-object", "--stdin").Stdout)
	return d.Try("ls .git/cotenant/objects/"+id[:2]+"/"+id[2:]).Status == 0
}

func TestWhatComesBackKeepsItsPermissions(t *testing.T) {
	t.Parallel()
	for name, comeBack := range map[string]func(one *fakeAgent){
		"restore":  func(one *fakeAgent) { one.run("rm -r keys"); one.run("cotenant backup restore keys/key") },
		"rewind":   func(one *fakeAgent) { one.run("rm -r keys"); one.run("cotenant rewind 2") },
		"discard":  func(one *fakeAgent) { one.run("echo more >>keys/key"); one.run("cotenant discard keys/key") },
		"deleted":  func(one *fakeAgent) { one.run("rm -r keys"); one.run("cotenant discard keys/key") },
		"vanished": func(one *fakeAgent) { one.dir.Sh("rm -r keys; cotenant backup restore --vanished") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, one, _ := twoAgents(t)
			d.Sh("mkdir -m 750 keys; echo key >keys/key; chmod 640 keys/key; git add keys; git commit -qm key")
			if os.Getuid() == 0 {
				d.Sh("chown -R 61001:61000 keys")
			}
			const access = "ls -ldn keys keys/key | awk '{ print $1, $3, $4 }'"
			want := d.Sh(access)
			one.run("echo one >>keys/key")
			one.prompted()
			comeBack(one)
			d.Prints(access, want)
		})
	}
}

func TestReadingAnIgnoredFileStoresNoCopy(t *testing.T) {
	t.Parallel()
	d, one, two := twoAgents(t)
	d.Sh("echo .env >.git/info/exclude; echo TOKEN=fake >.env; echo notes >notes")
	one.reads(".env")
	one.reads("notes")
	two.run("cat .env; cotenant read .env; make --version || true")
	if stored(d, "TOKEN=fake\n") || !stored(d, "notes\n") {
		t.Fatal("want a copy of notes, and none of .env")
	}
	d.Sh("echo MORE=1 >>.env")
	one.denied(one.writeCall(".env", "stale\n"), "since you read it")
}

func TestEverythingStoredCanBeListedAndPurged(t *testing.T) {
	t.Parallel()
	d, one, _ := twoAgents(t)
	one.send(one.prompt, payloadFields{"prompt": "rename the zebra"})
	one.writes("secret", "hunter2\n")
	one.run("echo kept >>a; cotenant set conf.json password hunter3; cotenant set conf.json password none")
	one.run("rm secret")
	one.reads("b")
	d.Sh("cotenant --as claude-one try -- true")
	d.Try("cotenant backup list --all").Says("rename the zebra", "secret", "as it was read")
	d.Prints(`cotenant backup list --all --json | tr -d ' \n' | grep -o '"file":"[^"]*' | cut -d'"' -f4 | sort -u >../listed
		find "$PWD/.git/cotenant/objects" "$PWD/.git/cotenant/generations" -type f ! -name growth | sort | comm -23 - ../listed`, "")

	one.terminal().Try("cotenant backup purge secret").Exits(3).Says("ask the person")
	d.Sh("cotenant backup purge secret conf.json")
	if stored(d, "hunter2\n") || !stored(d, "a1\na2\na3\nkept\n") {
		t.Fatal("want the copies of a, and none of secret")
	}
	const search = "grep -rl %s .git/cotenant ~ || true"
	d.Prints(fmt.Sprintf(search, "hunter"), "")
	d.Try("cotenant backup restore secret").Fails()
	wantLines(d, "a", "+kept claude-one")

	d.Sh("cotenant backup purge --prompts")
	d.Prints(fmt.Sprintf(search, "zebra"), "")
	d.Prints("cotenant backup purge --all >/dev/null; cotenant backup list --all", "no backups")
	d.Try("cotenant backup purge").Exits(2)
}

// twoUsers returns a repository that belongs to user 61001, and a way to run a script as any user of its group.
func twoUsers(t *testing.T) (*testkit.Dir, func(user int, script string) testkit.Result) {
	testkit.Need(t, "setpriv")
	if os.Getuid() != 0 {
		t.Skip("only root can act as other users")
	}
	d := testkit.Repo(t)
	d.Sh("touch log.md; echo {} >m.json; git add .; git commit -q --amend -m first")
	d.Sh("git config --global safe.directory '*'; chmod a+rx ../..; chmod a+rwx ../tmp ../home; chown -R 61001:61000 .; chmod -R g+rwX .")
	if err := os.Chmod(filepath.Dir(testkit.Binary), 0o755); err != nil {
		t.Fatal(err)
	}
	return d, func(user int, script string) testkit.Result {
		return d.Run("", "setpriv", fmt.Sprint("--reuid=", user), "--regid=61000", "--clear-groups", "sh", "-ec", "umask 002; "+script)
	}
}

// daysWork uses most of what cotenant stores, as the writer $w.
const daysWork = `export COTENANT_WRITER=$w; cotenant checkpoint; cotenant run a -- sh -c 'echo $COTENANT_WRITER >>a'
	cotenant append log.md $w; cotenant set m.json $w 1; cotenant lock --every 1ms gate -- true; cotenant read b; cotenant status
	cotenant commit -m $w --mine; cotenant run b -- sh -c 'echo x >>b'; cotenant discard b; cotenant related a; cotenant backup prune`

func wantQuiet(t *testing.T, result testkit.Result) {
	t.Helper()
	if result.Exits(0); strings.Contains(result.Stderr, "warning") {
		t.Fatalf("want no warning from %s", result)
	}
}

func TestUsersShareACheckoutAsGitLetsThem(t *testing.T) {
	t.Parallel()
	d, as := twoUsers(t)
	as(61001, "git config core.sharedRepository group; cotenant install").Exits(0)
	for i, user := range []int{61001, 61002, 61001} {
		wantQuiet(t, as(user, fmt.Sprintf("w=w%d; %s", i, daysWork)))
	}
	d.Prints("git log --format=%s | xargs; git status --short", "w2 w1 w0 first")

	as(61001, "echo key >key; chmod 600 key; cotenant checkpoint").Exits(0)
	as(61002, "id=$(echo key | git hash-object --stdin); cat .git/cotenant/objects/*/${id#??}").Fails().Says("Permission denied")
}

func TestOneCallByRootLocksNobodyOut(t *testing.T) {
	t.Parallel()
	d, as := twoUsers(t)
	wantQuiet(t, d.With("XDG_CACHE_HOME="+d.In("../tmp/root").Path).Try("w=root; "+daysWork))
	d.Sh("chown -R 61001 .git/objects .git/logs .git/refs") // git's own files, as after any commit by root
	wantQuiet(t, as(61001, "w=owner; "+daysWork))
}

func TestAPurgeWhileTheEditorIsOpenLandsNoBrokenCommit(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d.Sh("cotenant run keys -- sh -c 'echo secret >keys'")
	d.With("GIT_EDITOR=env -u GIT_INDEX_FILE -u COTENANT_INSIDE cotenant backup purge keys; echo keys >").Try("cotenant commit --edit keys")
	d.Sh("git fsck --no-dangling; git log -p")
}
