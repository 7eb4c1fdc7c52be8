package e2e

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cotenant/cotenant/internal/testkit"
)

// builder is a sandbox that can run the go command, and has no cotenant on its PATH.
func builder(t *testing.T) *testkit.Dir {
	t.Helper()
	d := testkit.Sandbox(t).With("PATH=" + os.Getenv("PATH"))
	for _, name := range []string{"GOMODCACHE", "GOCACHE", "GOPROXY", "GOTOOLCHAIN"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		d = d.With(name + "=" + strings.TrimSpace(string(value)))
	}
	d.Sh("go telemetry off")
	return d
}

func wantDemo(result testkit.Result) {
	result.Exits(0).Says(
		"alice's commit holds: api.go ui.go\n", "alice's commit holds: api.go\n",
		"bob's work is gone", "bob's work is safe",
		"alice's commit adds: +// alice +// bob, half done\n", "alice's commit adds: +// alice\n",
		"the remote has: alice start\n", "the remote has: alice carol start\n", `{"count": 100}`,
		"bob's pull request adds: +// alice +// bob\n", "alice's pull request adds: +// alice\n", "bob's pull request adds: +// bob\n")
}

func TestShippingGoInstallFromAGitURLRunsTheDemo(t *testing.T) {
	t.Parallel()
	d := builder(t)
	if d.Run("", "git", "-C", testkit.ProjectRoot(), "rev-parse", "HEAD").Status != 0 {
		t.Skip("the project is not a git checkout here")
	}
	d.Run("", "git", "clone", "-q", "file://"+filepath.Clean(testkit.ProjectRoot()), "source").Exits(0)
	install := regexp.MustCompile(`(?m)^go install [^#]*`).FindString(projectFile(t, "README.md"))
	d.Sh(`cd source && git tag v0.9.9 && GOBIN="$PWD/../bin" GOFLAGS=-buildvcs=true ` + install +
		`&& cp scripts/demo ../bin && cd .. && rm -rf source`)
	if built, err := elf.Open(filepath.Join(d.Path, "bin/cotenant")); err == nil {
		defer func() { _ = built.Close() }()
		if libraries, _ := built.ImportedLibraries(); len(libraries) > 0 {
			t.Errorf("the README's build loads %v at each start", libraries)
		}
	}
	d.Prints("bin/cotenant --version", "cotenant v0.9.9")
	wantDemo(d.Try("bin/demo"))
}
