package systems

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/windows"

	"github.com/cotenant/cotenant/internal/testkit"
)

// hold keeps a file open as another program would, and lets others do only what share says.
func hold(d *testkit.Dir, path string, share uint32) (release func()) {
	d.T.Helper()
	handle, err := windows.CreateFile(windows.StringToUTF16Ptr(filepath.Join(d.Path, path)),
		windows.GENERIC_READ|windows.GENERIC_WRITE, share, nil, windows.OPEN_EXISTING, 0, 0)
	must(d.T, err)
	release = sync.OnceFunc(func() { must(d.T, windows.CloseHandle(handle)) })
	d.T.Cleanup(release)
	return release
}

const heldOpen = "another program has it open"

func TestFileThatIsHeldOpenIsCommittedButNotReplaced(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("alice")
	edit(d, "alice", "a", "mine\n")
	edit(d, "alice", "b", "mine\n")
	release := hold(d, "b", windows.FILE_SHARE_READ)
	d.Run("new\n", "cotenant", "write", "--take", "b").Fails().Says(heldOpen)
	d.Cotenant("append", "b", "more").Fails().Says("b")
	d.Cotenant("discard", "a", "b").Exits(4).Says(heldOpen, "nothing was changed")
	d.Cotenant("backup", "restore", "b").Fails().Says(heldOpen)
	wantContent(d, "a", "mine\n")
	wantContent(d, "b", "mine\n")
	d.Cotenant("commit", "-m", "held", "b").Exits(0)
	if status := d.Git("status", "--porcelain"); status != " M a" {
		t.Fatalf("git status shows %q", status)
	}
	release()
	d.Run("new\n", "cotenant", "write", "--take", "b").Exits(0)
}

func TestParkNamesAFileThatIsHeldOpen(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("alice")
	edit(d, "alice", "b", "mine\n")
	release := hold(d, "b", windows.FILE_SHARE_READ)
	d.Cotenant("park").Exits(4).Says("is committed", heldOpen)
	release()
	d.Cotenant("park").Exits(0)
	wantContent(d, "b", "b1\nb2\nb3\n")
}

func TestPullStopsBeforeAFileThatIsHeldOpen(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	peer := d.Remote()
	peer.Write("a", "theirs\n")
	peer.Git("rm", "-q", "b")
	peer.Git("commit", "-qam", "theirs")
	peer.Git("push", "-q")
	release := hold(d, "a", windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE)
	d.Cotenant("pull").Exits(4).Says(heldOpen, "nothing was changed")
	wantContent(d, "b", "b1\nb2\nb3\n")
	release()
	must(t, os.Chmod(filepath.Join(d.Path, "a"), 0o444)) // git replaces a read-only file too
	d.Cotenant("pull").Exits(0)
	wantContent(d, "a", "theirs\n")
	if status := d.Git("status", "--porcelain"); status != "" {
		t.Fatalf("git status shows %q", status)
	}
}

func TestFileThatNobodyElseMayReadIsNamedAndStopsNothingElse(t *testing.T) {
	t.Parallel()
	d := protected(t)
	d.Write(".git/info/exclude", "*.db\n")
	d.Write("index.db", "ignored\n")
	d.Write("sheet.xlsx", "untracked\n")
	hold(d, "index.db", 0)
	release := hold(d, "sheet.xlsx", 0)
	d.Cotenant("status").Exits(0).Says("sheet.xlsx")
	d.Cotenant("commit", "-m", "sheet", "sheet.xlsx").Fails().Says("sheet.xlsx")
	d.Run("", "git", "reset", "-q", "--hard").Exits(0).Says("sheet.xlsx")
	release()
	d.Cotenant("backup", "restore", "--vanished").Exits(0)
	wantContent(d, "a", "alice's\n")
	wantContent(d, "sheet.xlsx", "untracked\n")
}

func TestPrivateTreeThatWindowsCannotReachIsRefused(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	d = d.With("XDG_CACHE_HOME=" + filepath.Join(d.Path, "..", strings.Repeat("long", 30)))
	d.Cotenant("try", "--", "git", "status").Exits(1).Says("git on Windows allows", "XDG_CACHE_HOME")
}

func TestPrivateTreeWithAFileHeldOpenRunsNothingStale(t *testing.T) {
	t.Parallel()
	d := repo(t).As("alice")
	edit(d, "alice", "a", "first\n")
	edit(d, "alice", "new", "first\n")
	root := d.Cotenant("try", "--", "git", "rev-parse", "--show-toplevel").Exits(0).Stdout
	tree := &testkit.Dir{T: t, Path: strings.TrimSpace(root)}
	// Another tree or an error will do, and the old content will not.
	wantFresh := func(d *testkit.Dir, file string) {
		t.Helper()
		if got := d.Cotenant("try", "--", "show", file); strings.Contains(got.Stdout, "first") {
			t.Fatalf("the old content shows in %s", got)
		}
	}
	release := hold(tree, "new", windows.FILE_SHARE_READ)
	wantFresh(d.As("bob"), "new")
	release()
	d.Cotenant("try", "--", "show", "a").Exits(0).Says("first")
	release = hold(tree, "a", windows.FILE_SHARE_READ)
	edit(d, "alice", "a", "second\n")
	wantFresh(d, "a")
	release()
	d.Cotenant("try", "--", "show", "a").Exits(0).Says("second")
}

func aclOf(d *testkit.Dir, path string) string {
	d.T.Helper()
	descriptor, err := windows.GetNamedSecurityInfo(
		filepath.Join(d.Path, path), windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	must(d.T, err)
	return descriptor.String()
}

func TestReplacedFileKeepsItsACL(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t).As("alice")
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	must(t, err)
	closed, err := windows.SecurityDescriptorFromString("D:P(A;;FA;;;" + user.User.Sid.String() + ")")
	must(t, err)
	acl, _, err := closed.DACL()
	must(t, err)
	must(t, windows.SetNamedSecurityInfo(filepath.Join(d.Path, "a"), windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, acl, nil))
	entries := func(path string) string { _, list, _ := strings.Cut(aclOf(d, path), "("); return list }
	want := entries("a")
	if want == entries("b") {
		t.Skip("this volume keeps no ACLs, as Wine's do not")
	}
	for _, command := range [][]string{{"write", "--take", "a"}, {"discard", "a"}, {"backup", "restore", "a"}} {
		d.Run("mine\n", append([]string{"cotenant"}, command...)...).Exits(0)
		if got := entries("a"); got != want {
			t.Fatalf("after %s the ACL is %s, want %s", command, got, want)
		}
	}
}
