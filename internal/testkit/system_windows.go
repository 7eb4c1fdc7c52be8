package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/rogpeppe/go-internal/robustio"
)

// ProgramSuffix ends the name of a program's file.
const ProgramSuffix = ".exe"

// tempDir has a short name. A private tree's path holds the sandbox's twice, and must fit Windows' limit.
func tempDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = robustio.RemoveAll(dir) }) // a prune may still be running there
	return dir
}

// systemVariables returns those without which programs do not start, and those that name the user's directories.
func systemVariables(home string) []string {
	variables := []string{
		"USERPROFILE=" + home, "LOCALAPPDATA=" + filepath.Join(home, "AppData", "Local"),
		"APPDATA=" + filepath.Join(home, "AppData", "Roaming"),
	}
	// TEMP is not the sandbox's: all shells share the /tmp of the first, which may be another test's.
	for _, name := range []string{"SystemRoot", "SystemDrive", "ComSpec", "PATHEXT", "TEMP", "TMP"} {
		variables = append(variables, name+"="+os.Getenv(name))
	}
	return variables
}

// command does what env does elsewhere: it takes variables from the front of args, and looks on their PATH.
func command(env, args []string) *exec.Cmd {
	for strings.Contains(args[0], "=") {
		env, args = append(slices.Clone(env), args[0]), args[1:]
	}
	program := args[0]
	for _, variable := range env {
		if path, isPath := strings.CutPrefix(variable, "PATH="); isPath && filepath.Base(args[0]) == args[0] {
			for _, dir := range slices.Backward(filepath.SplitList(path)) {
				if found, err := exec.LookPath(filepath.Join(dir, args[0])); err == nil {
					program = found
				}
			}
		}
	}
	cmd := exec.Command(program, args[1:]...)
	cmd.Env, cmd.WaitDelay = env, 10*time.Second // a child may have kept the pipes
	if args[0] == "pwsh" {                       // without a console it does nothing under Wine
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	}
	return cmd
}
