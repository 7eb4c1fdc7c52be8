package testkit

import (
	"bufio"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var everyTestFolds = flag.Bool("folding", false, "put every sandbox on a volume that ignores case and normalisation")

// FoldingSandbox is Sandbox on a volume that ignores case and Unicode normalisation, as macOS's does by default.
// It skips the test where no such volume can be mounted.
func FoldingSandbox(t testing.TB) *Dir {
	t.Helper()
	return sandboxIn(t, foldingDir(t))
}

// foldingDir returns an empty directory on such a volume.
func foldingDir(t testing.TB) string {
	t.Helper()
	Need(t, "fusermount3")
	program, err := buildFoldfs()
	if err != nil {
		t.Fatal(err)
	}
	backing, mount := t.TempDir(), t.TempDir()
	var said strings.Builder
	server := exec.Command(program, backing, mount)
	server.Stderr = &said
	input, _ := server.StdinPipe() // these fail only once it has started
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Skipf("this system allows no FUSE mount: %v: %s", server.Wait(), &said)
	}
	t.Cleanup(func() {
		_ = input.Close() // which unmounts
		if err := server.Wait(); err != nil {
			t.Errorf("foldfs: %v: %s", err, &said)
		}
	})
	return mount
}

var buildFoldfs = sync.OnceValues(func() (string, error) {
	program := filepath.Join(filepath.Dir(Binary), "tools", "foldfs")
	build := exec.Command("go", "build", "-o", program, "./internal/testkit/foldfs")
	build.Dir = ProjectRoot()
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build foldfs: %w\n%s", err, out)
	}
	return program, nil
})
