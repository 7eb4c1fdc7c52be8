package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cotenant/cotenant/internal/testkit"
	"github.com/cotenant/cotenant/provenance"
)

func TestWatchPrintsEachChangeToAPipe(t *testing.T) {
	t.Parallel()
	d := testkit.Repo(t)
	cmd := d.Command("cotenant", "status", "--watch", "--json")
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	frames := json.NewDecoder(output)
	for want := range 2 {
		var tree provenance.Tree
		if err := frames.Decode(&tree); err != nil || len(tree.Paths) != want {
			t.Fatalf("want %d paths, got %+v, %v", want, tree, err)
		}
		d.Write("new", "x")
	}
	if _ = cmd.Process.Signal(os.Interrupt); cmd.Wait() != nil {
		t.Errorf("an interrupt should end the watch quietly, not with %s", cmd.ProcessState)
	}
}

// onScreen runs a script on an 80 by 24 terminal. The result waits until the screen shows a text.
func onScreen(d *testkit.Dir, script string) func(want string) string {
	d.T.Helper()
	dir, err := os.MkdirTemp("", "tmux-") // a socket's path must be short
	if err != nil {
		d.T.Fatal(err)
	}
	tmux := func(args ...string) testkit.Result {
		return d.Run("", append([]string{"tmux", "-u", "-f", os.DevNull, "-S", filepath.Join(dir, "s")}, args...)...)
	}
	d.T.Cleanup(func() { tmux("kill-server"); _ = os.RemoveAll(dir) })
	tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script+"; cat").Exits(0)
	return func(want string) string {
		d.T.Helper()
		for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
			if screen := tmux("capture-pane", "-p").Exits(0).Stdout; strings.Contains(screen, want) {
				return screen
			} else if time.Since(began) > 3*time.Minute {
				d.T.Fatalf("the screen never showed %q:\n%s", want, screen)
			}
		}
	}
}

func TestTenWritersFitOnOneScreen(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	const deep = "a/directory/whose/path/is/far/too/long/for/one/row/of/the/screen"
	d := testkit.Repo(t)
	d.Sh("rm a; mkdir -p " + deep + " out; for i in $(seq 30); do touch out/$i; done")
	for i := range 10 {
		path := fmt.Sprintf("%s/file%d.go", deep, i)
		d.Edit(fmt.Sprint("claude-0000000", i), path, "echo x >"+path)
	}
	board := onScreen(d, "cotenant status --watch")
	for _, screen := range []string{board("out/"), onScreen(d, "cotenant log; echo finished")("finished")} {
		for i := range 10 {
			_, rest, _ := strings.Cut(screen, fmt.Sprint("claude-0000000", i))
			if row, _, _ := strings.Cut(rest, "\n"); !strings.Contains(row, fmt.Sprintf("/file%d.go", i)) {
				t.Fatalf("writer %d is not on one row with its file:\n%s", i, screen)
			}
		}
		if !strings.Contains(screen, "out/ (30 files)") {
			t.Errorf("want the untracked files folded:\n%s", screen)
		}
	}
	d.Write(".cotenant.toml", "[half")
	board("line 1")
	d.Write(".cotenant.toml", "")
	board("? .cotenant.toml")
}
