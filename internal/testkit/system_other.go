//go:build !windows

package testkit

import "os/exec"

// ProgramSuffix ends the name of a program's file.
const ProgramSuffix = ""

func systemVariables(string) []string { return nil }

func command(env, args []string) *exec.Cmd {
	cmd := exec.Command("env", args...)
	cmd.Env = env
	return cmd
}
