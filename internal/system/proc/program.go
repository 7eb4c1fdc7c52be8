package proc

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// LookPath finds a program on PATH. exec.LookPath would not do: on Windows it fails if the current
// directory has a file such as git.js or make.bat, which PowerShell and Git Bash pass over.
func LookPath(name string) (string, error) {
	found, err := exec.LookPath(name)
	if runtime.GOOS != "windows" || !errors.Is(err, exec.ErrDot) {
		return found, err
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(found) {
			return found, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
