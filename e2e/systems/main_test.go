// Package systems tests what differs between Linux, macOS and Windows. It needs only git and its shell.
// scripts/windows runs it under Wine.
package systems

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/cotenant/cotenant/commands" // so that a change in the product invalidates cached results
	"github.com/cotenant/cotenant/internal/testkit"
)

func TestMain(m *testing.M) {
	if play, isTool := tools[strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")]; isTool {
		if err := play(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(testkit.Main(m))
}

// tools are the programs that the test binary stands in for, when it is given their names.
var tools = map[string]func(args []string) error{
	// perl -pi -e s/OLD/NEW/ FILE
	"perl": func(args []string) error {
		content, err := os.ReadFile(args[3])
		if err != nil {
			return err
		}
		words := strings.Split(args[2], "/")
		return os.WriteFile(args[3], []byte(strings.Replace(string(content), words[1], words[2], 1)), 0o666)
	},
	// put FILE TEXT
	"put": func(args []string) error { return os.WriteFile(args[0], []byte(args[1]), 0o666) },
	// words WORD... prints each on a line.
	"words": func(args []string) error { _, err := fmt.Println(strings.Join(args, "\n")); return err },
	// show FILE
	"show": func(args []string) error {
		content, err := os.ReadFile(args[0])
		fmt.Print(string(content))
		return err
	},
	// stay COMMAND... prints its PID, and runs a command or else waits for the end of its input.
	"stay": func(args []string) error {
		fmt.Println(os.Getpid())
		if len(args) == 0 {
			_, err := io.Copy(io.Discard, os.Stdin)
			return err
		}
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		return cmd.Run()
	},
}

// withTools puts the tools last on a sandbox's PATH, so that a real perl comes first.
func withTools(d *testkit.Dir) *testkit.Dir {
	d.T.Helper()
	dir := d.T.TempDir()
	self, err := os.Executable()
	must(d.T, err)
	program, err := os.ReadFile(self)
	must(d.T, err)
	// Windows would not let go of a link to the running program.
	first := filepath.Join(dir, "tool")
	must(d.T, os.WriteFile(first, program, 0o777))
	for name := range tools {
		must(d.T, os.Link(first, filepath.Join(dir, name+testkit.ProgramSuffix)))
	}
	path := []string{filepath.Dir(testkit.Binary), os.Getenv("PATH"), dir}
	return d.With("PATH=" + strings.Join(path, string(os.PathListSeparator)))
}

// repo returns a repository with the files a and b, and the tools.
func repo(t *testing.T) *testkit.Dir {
	t.Helper()
	return withTools(testkit.Repo(t))
}

// edit gives a file a content, as a writer's certain change.
func edit(d *testkit.Dir, writer, path, content string) {
	d.T.Helper()
	d.Run(content, "cotenant", "write", "--take", "--as", writer, path).Exits(0)
}

func wantContent(d *testkit.Dir, path, want string) {
	d.T.Helper()
	if got := d.Read(path); got != want {
		d.T.Fatalf("%s holds %q, want %q", path, got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
