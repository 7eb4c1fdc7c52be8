package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
)

// inAndOutOfRepository runs a test in a repository and in a plain directory.
// ring is what precedes a file's name in the names of its generations.
func inAndOutOfRepository(t *testing.T, test func(t *testing.T, d *testkit.Dir, ring string)) {
	t.Run("in a repository", func(t *testing.T) { t.Parallel(); test(t, testkit.Repo(t), ".git/cotenant/generations/") })
	t.Run("outside", func(t *testing.T) { t.Parallel(); test(t, testkit.Sandbox(t), "") })
}

// runCopiesAtOnce runs n copies of a script together, each with a letter of its own in $N.
func runCopiesAtOnce(d *testkit.Dir, n int, script string) []testkit.Result {
	results := make([]testkit.Result, n)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { results[i] = d.Run("", "N="+string(rune('a'+i)), "sh", "-ec", script) })
	}
	group.Wait()
	return results
}

func wantFileContent(d *testkit.Dir, path, want string) {
	d.T.Helper()
	if got := d.Read(path); got != want {
		d.T.Fatalf("%s\n got: %q\nwant: %q", path, got, want)
	}
}

// A lockHolder is a command that has printed its first line and runs until its input is closed.
type lockHolder struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

func startLockHolder(d *testkit.Dir, args ...string) *lockHolder {
	d.T.Helper()
	// These are not the command's own pipes, which Wait would close under a child that outlives it.
	stdin, input, err := os.Pipe()
	if err != nil {
		d.T.Fatal(err)
	}
	output, stdout, err := os.Pipe()
	if err != nil {
		d.T.Fatal(err)
	}
	holder := &lockHolder{d.Command(args...), input, bufio.NewReader(output)}
	holder.Stdin, holder.Stdout = stdin, stdout
	if err := holder.Start(); err != nil {
		d.T.Fatal(err)
	}
	_, _ = stdin.Close(), stdout.Close()
	d.T.Cleanup(func() { holder.finish(); _ = output.Close() })
	if _, err := holder.output.ReadString('\n'); err != nil {
		d.T.Fatalf("%s ended before it held anything: %v", args, err)
	}
	return holder
}

// finish returns the exit status and the rest of the output, once all of the command's children have ended too.
func (h *lockHolder) finish() (int, string) {
	_ = h.input.Close()
	rest, _ := io.ReadAll(h.output)
	_ = h.Wait()
	return h.ProcessState.ExitCode(), string(rest)
}

func ageFile(d *testkit.Dir, path string, by time.Duration) time.Time {
	d.T.Helper()
	then := time.Now().Add(-by).Truncate(time.Second)
	if err := os.Chtimes(filepath.Join(d.Path, path), then, then); err != nil {
		d.T.Fatal(err)
	}
	return then
}

func fileModTime(d *testkit.Dir, path string) time.Time {
	d.T.Helper()
	info, err := os.Stat(filepath.Join(d.Path, path))
	if err != nil {
		d.T.Fatal(err)
	}
	return info.ModTime()
}

// boundByPermissions returns a way to run scripts that file modes apply to. They do not apply to root,
// who therefore hands the sandbox to another user, with a copy of the binary.
func boundByPermissions(d *testkit.Dir) func(script string) testkit.Result {
	d.T.Helper()
	d.T.Cleanup(func() { d.Try("chmod -R u+rwX ..") })
	if os.Getuid() != 0 {
		return d.Try
	}
	testkit.Need(d.T, "setpriv")
	d.Sh(`mkdir ../bin && cp "$(command -v cotenant)" ../bin && chown -R 65534:65534 .. && chmod a+x ../..`)
	path := strings.Join([]string{d.In("../bin").Path, os.Getenv("PATH")}, string(os.PathListSeparator))
	return func(script string) testkit.Result {
		return d.With("PATH="+path).Run("", "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "sh", "-ec", script)
	}
}
