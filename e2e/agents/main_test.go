// Package agents_test runs real agent programs against a scripted model, with no network but loopback.
package agents_test

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"testing"

	_ "github.com/cotenant/cotenant/commands"
	"github.com/cotenant/cotenant/internal/testkit"
)

// programsVariable names the directory of the programs' own copies, which scripts/tools installs. Those on PATH are never run.
const programsVariable = "COTENANT_TEST_AGENTS"

// TestMain runs the tests again in a network namespace of their own.
func TestMain(m *testing.M) {
	const marker = "COTENANT_TEST_ISOLATED"
	if slices.Contains(os.Args, serverArgument) {
		serveFiles()
		return
	}
	flags := "-n"
	if os.Getuid() != 0 {
		flags = "-rn"
	}
	if os.Getenv(programsVariable) == "" || os.Getenv(marker) != "" || exec.Command("unshare", flags, "true").Run() != nil {
		os.Exit(testkit.Main(m))
	}
	again := exec.Command("unshare", append([]string{flags, "sh", "-c", `PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"`, "sh"}, os.Args...)...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), marker+"=1"), os.Stdout, os.Stderr
	if again.Run() != nil {
		os.Exit(1)
	}
}

// needPrograms skips a test unless the programs are installed and can reach nothing but this process.
func needPrograms(t *testing.T) {
	t.Helper()
	if os.Getenv(programsVariable) == "" {
		t.Skip("missing program: the agent programs; run scripts/tools")
	}
	interfaces, err := net.Interfaces()
	reachesOut := func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }
	if err != nil || slices.ContainsFunc(interfaces, reachesOut) {
		t.Skip("missing program: unshare, with the right to make a network namespace")
	}
}
