// Package spelling turns a path, as a person, a shell or an agent spells it, into the one that the disk has.
// git.Repo.Name takes the last step, to the file's name in a repository.
package spelling

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// A Path is a path as somebody spelled it. One file has many spellings, so a Path cannot be compared, be a map's key
// or be opened. Use it through From.
type Path struct {
	text         string
	windowsShell bool
	_            [0]func() // makes == a compile error
}

// Of takes a path from an argument, a payload or a POSIX shell. On Windows, Git Bash's forms count.
func Of(text string) Path { return Path{text: text} }

// OfWindowsShell takes a path from PowerShell or cmd.
// There a backslash separates folders on every system, and /d/x is no drive.
func OfWindowsShell(text string) Path { return Path{text: text, windowsShell: true} }

// IsEmpty reports whether no path was given.
func (p Path) IsEmpty() bool { return p.text == "" }

// IsAbs reports whether From gives the same in every directory.
func (p Path) IsAbs() bool { return filepath.IsAbs(p.native("")) }

// From returns the absolute path that is meant in dir, with each name in it that exists spelled as it is stored.
// Symlinks stay as they are.
func (p Path) From(dir string) string { return disk.Stored(disk.From(dir, p.native(dir))) }

// Abs is From for this process's directory.
func (p Path) Abs() (string, error) {
	if p.IsAbs() {
		return p.From(""), nil
	}
	dir, err := os.Getwd()
	return p.From(dir), err
}

// Text returns the spelling, for a message or a checksum.
func (p Path) Text() string { return p.text }

// CheckAllowed refuses a path at which this system cannot keep a file.
func CheckAllowed(file string) error {
	if runtime.GOOS != "windows" {
		return nil
	}
	return checkAllowedOnWindows(file)
}

// CheckNotReserved refuses a path that few programs on this system could open, as it has a device's name in it.
func CheckNotReserved(file string) error {
	if runtime.GOOS != "windows" {
		return nil
	}
	return checkNotReservedOnWindows(file)
}

func (p Path) native(dir string) string {
	switch {
	case runtime.GOOS == "windows":
		return windows{dir: dir, temp: os.TempDir(), gitBash: !p.windowsShell}.path(p.text)
	case p.windowsShell:
		return strings.ReplaceAll(p.text, `\`, "/")
	}
	return p.text
}

// AsArgument returns a word of a POSIX shell as a program that is not the shell's own receives it.
// Only Git Bash changes any: it spells out a path that starts with a slash.
func AsArgument(word string) string {
	if runtime.GOOS == "windows" && strings.HasPrefix(word, "/") {
		return filepath.ToSlash(Of(word).native(""))
	}
	return word
}

// MatchedByGitBash returns the files of a pattern such as /d/repo/*.js, which only Git Bash can follow.
func MatchedByGitBash(pattern string) []string {
	native := AsArgument(pattern)
	if native == pattern || !strings.ContainsAny(pattern, "*?[") {
		return nil
	}
	isHidden := func(file string) bool { return strings.HasPrefix(filepath.Base(file), ".") }
	files, _ := filepath.Glob(native) // a bad pattern is a name
	return slices.DeleteFunc(files, func(file string) bool { return isHidden(file) && !isHidden(native) })
}

// Program returns the name of the program that a word starts, without its folder or ".exe".
func Program(word string) string {
	name := word[strings.LastIndexAny(word, `/\`)+1:]
	lower := strings.ToLower(name)
	if plain, isForWindows := strings.CutSuffix(lower, ".exe"); isForWindows {
		return plain
	}
	if lower != name { // on a volume that ignores case, GIT starts git
		if file, err := exec.LookPath(word); err == nil && filepath.IsAbs(file) {
			return strings.TrimSuffix(filepath.Base(disk.Stored(file)), ".exe")
		}
	}
	return name
}

// IsDevice reports whether an absolute path is a device or the kernel's, and so holds nobody's work.
func IsDevice(file string) bool {
	inDev := strings.HasPrefix(file, "/dev/") && !strings.HasPrefix(file, "/dev/shm/")
	isKernels := strings.HasPrefix(file, "/proc/") || strings.HasPrefix(file, "/sys/")
	return inDev || isKernels || strings.HasPrefix(file, devices)
}
