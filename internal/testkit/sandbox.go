// Package testkit gives tests the real binary, real git and a private home.
package testkit

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Binary is the path of cotenant, built with failpoints. Main sets it.
var Binary string

// Main builds the binary and runs a package's tests. The package should import
// commands, so that go test's cache notices a change in the product. Under -short it does neither.
func Main(m *testing.M) int {
	if flag.Parse(); testing.Short() {
		fmt.Println("skipped under -short: these tests need the binary")
		return 0
	}
	if Binary = os.Getenv("COTENANT_TEST_BINARY"); Binary != "" { // there is no compiler under Wine
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "cotenant-test-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	Binary = filepath.Join(dir, "cotenant"+ProgramSuffix)
	build := exec.Command("go", "build", "-tags", "failpoints urfave_cli_no_docs osusergo", "-o", Binary, "github.com/cotenant/cotenant")
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build cotenant: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// InProcess runs the tests of a package that need no binary, without the caller's git and agent settings.
func InProcess(m *testing.M) int {
	kept := map[string]string{
		"PATH": os.Getenv("PATH"), "TMPDIR": os.TempDir(), "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.DevNull,
		"GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com",
	}
	for _, variable := range systemVariables(os.TempDir()) {
		name, value, _ := strings.Cut(variable, "=")
		kept[name] = value
	}
	os.Clearenv()
	for name, value := range kept {
		_ = os.Setenv(name, value) // the names are valid
	}
	return m.Run()
}

// startDir is the tested package's directory, read before any test can leave it.
var startDir, _ = os.Getwd()

// ProjectRoot returns the root of this checkout.
func ProjectRoot() string {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	panic("no go.mod above " + startDir)
}

// Need skips the test unless each program is on PATH. CI fails on such a skip.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("missing program: %s", program)
		}
	}
}

// A Dir is a directory in a sandbox, with the environment that commands get there.
type Dir struct {
	T    testing.TB
	Path string
	Env  []string
}

// Sandbox returns an empty directory with a private home, and none of the caller's git or agent variables.
func Sandbox(t testing.TB) *Dir {
	t.Helper()
	if *everyTestFolds {
		return FoldingSandbox(t)
	}
	return sandboxIn(t, tempDir(t))
}

func sandboxIn(t testing.TB, dir string) *Dir {
	t.Helper()
	top, err := filepath.EvalSymlinks(dir)
	if err != nil {
		t.Fatal(err)
	}
	d := &Dir{T: t, Path: filepath.Join(top, "work"), Env: []string{
		"HOME=" + filepath.Join(top, "home"), "TMPDIR=" + filepath.Join(top, "tmp"), "LC_ALL=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CEILING_DIRECTORIES=" + top, "PATH=" + filepath.Dir(Binary) + string(os.PathListSeparator) + os.Getenv("PATH"),
	}}
	d.Env = append(d.Env, systemVariables(filepath.Join(top, "home"))...)
	d.Write("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"+
		"[protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[advice]\ndetachedHead = false\n")
	if err := errors.Join(os.Mkdir(d.Path, 0o777), os.Mkdir(filepath.Join(top, "tmp"), 0o777)); err != nil {
		t.Fatal(err)
	}
	return d
}

// Repo returns a sandbox holding a repository in which files a and b are committed.
func Repo(t testing.TB) *Dir {
	t.Helper()
	return Sandbox(t).Init()
}

// Init makes the directory a repository in which files a and b are committed.
func (d *Dir) Init(flags ...string) *Dir {
	d.T.Helper()
	d.Git(append([]string{"init", "-q"}, strings.Fields(strings.Join(flags, " "))...)...)
	d.Write("a", "a1\na2\na3\n")
	d.Write("b", "b1\nb2\nb3\n")
	d.Git("add", "a", "b")
	d.Git("commit", "-qm", "first")
	return d
}

// Remote gives the repository a bare origin, and returns a second clone of it.
func (d *Dir) Remote() *Dir {
	d.T.Helper()
	d.Git("init", "-q", "--bare", "../origin.git")
	d.Git("remote", "add", "origin", "../origin.git")
	d.Git("push", "-qu", "origin", "main")
	d.Git("clone", "-q", "../origin.git", "../peer")
	return d.In("../peer")
}

// EachGit runs a test with the git on PATH, and with the current one in the directory COTENANT_TEST_NEW_GIT.
func EachGit(t *testing.T, test func(t *testing.T, sandbox *Dir)) {
	t.Run("system git", func(t *testing.T) { t.Parallel(); test(t, Sandbox(t)) })
	t.Run("current git", func(t *testing.T) { t.Parallel(); test(t, Sandbox(t).NewGit()) })
}

// newGitDir is read before InProcess empties the environment.
var newGitDir = os.Getenv("COTENANT_TEST_NEW_GIT")

// NewGit puts a current git first on PATH, or skips the test.
func (d *Dir) NewGit() *Dir {
	if newGitDir == "" {
		d.T.Skip("missing program: a current git; set COTENANT_TEST_NEW_GIT to its directory")
	}
	return d.With("PATH=" + strings.Join([]string{filepath.Dir(Binary), newGitDir, os.Getenv("PATH")}, string(os.PathListSeparator)))
}

// In returns another directory of the same sandbox.
func (d *Dir) In(path string) *Dir { return &Dir{d.T, filepath.Join(d.Path, path), d.Env} }

// With adds variables.
func (d *Dir) With(variables ...string) *Dir {
	return &Dir{d.T, d.Path, slices.Concat(d.Env, variables)}
}

// As runs commands as a named writer.
func (d *Dir) As(writer string) *Dir { return d.With("COTENANT_WRITER=" + writer) }

// Write writes a file, making its directories. One that starts with #! is executable.
func (d *Dir) Write(path, content string) {
	d.T.Helper()
	path, mode := filepath.Join(d.Path, path), os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), mode)); err != nil {
		d.T.Fatal(err)
	}
}

// Read returns a file's content.
func (d *Dir) Read(path string) string {
	d.T.Helper()
	content, err := os.ReadFile(filepath.Join(d.Path, path))
	if err != nil {
		d.T.Fatal(err)
	}
	return string(content)
}
