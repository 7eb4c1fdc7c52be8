//go:build !windows

package testkit

import (
	"os/exec"
	"testing"
)

// ProgramSuffix ends the name of a program's file.
const ProgramSuffix = ""

func tempDir(t testing.TB) string { return t.TempDir() }

func systemVariables(string) []string { return nil }

func command(env, args []string) *exec.Cmd {
	cmd := exec.Command("env", args...)
	cmd.Env = env
	return cmd
}
