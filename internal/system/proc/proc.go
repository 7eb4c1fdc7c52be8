// Package proc asks the operating system about other processes and runs wrapped commands.
// Where a system does not tell, the answer is empty.
package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Process is a running program.
type Process struct {
	PID     int
	Parent  int
	Name    string
	Started time.Time
	Running bool   // and not waiting; only Linux tells
	birth   uint64 // the start in the system's own units, which never drifts
}

// Key identifies the process, and differs for a later process with the same PID.
func (p Process) Key() string { return fmt.Sprintf("%d@%d", p.PID, p.birth) }

// Ancestors lists the parent of this process, its parent, and so on.
func Ancestors() []Process { return slices.Collect(ancestors) }

func ancestors(yield func(Process) bool) {
	const most = 32
	process, found := Find(os.Getpid())
	for i := 0; found && i < most; i++ {
		process, found = parentOf(process)
		found = found && yield(process)
	}
}

// NearestGit returns the PID and arguments of the git command that this process runs under.
func NearestGit() (int, []string) {
	for ancestor := range ancestors {
		if ancestor.Name == "git" || strings.HasPrefix(ancestor.Name, "git-") {
			args := Args(ancestor.PID)
			if len(args) == 0 {
				return 0, nil
			}
			if verb, dashed := strings.CutPrefix(filepath.Base(args[0]), "git-"); dashed {
				return ancestor.PID, append([]string{verb}, args[1:]...)
			}
			return ancestor.PID, args[1:]
		}
	}
	return 0, nil
}

// Describe names a process for a message.
func Describe(pid int) string {
	if pid <= 0 {
		return "another process"
	}
	if process, ok := Find(pid); ok {
		return fmt.Sprintf("%s (pid %d)", process.Name, pid)
	}
	return fmt.Sprintf("pid %d", pid)
}

// All lists the live processes.
func All() []Process {
	var all []Process
	for _, pid := range allPIDs() {
		if process, ok := Find(pid); ok {
			all = append(all, process)
		}
	}
	return all
}

// Children lists the live processes that one has started.
func Children(pid int) (children []Process) {
	for _, id := range possibleChildren(pid) {
		if process, ok := Find(id); ok && process.Parent == pid {
			children = append(children, process)
		}
	}
	return children
}

func descendants(root int) []int {
	all := All()
	found := slices.DeleteFunc(slices.Clone(all), func(process Process) bool { return process.PID != root })
	var pids []int
	for i := 0; i < len(found); i++ {
		for _, process := range all {
			// On Windows an orphan keeps its parent's PID, which a later process may have been given.
			if process.Parent == found[i].PID && process.PID != root && process.birth >= found[i].birth {
				found, pids = append(found, process), append(pids, process.PID)
			}
		}
	}
	return pids
}

// Ended reports whether the process with a key is known to have ended. space is the Space in which the key was taken.
func Ended(key, space string) bool {
	text, _, _ := strings.Cut(key, "@")
	pid, err := strconv.Atoi(text)
	if err != nil || space == "" || space != Space() || pid == os.Getpid() {
		return false
	}
	process, alive := Find(pid)
	if !alive {
		return !hidden(pid)
	}
	return process.Key() != key
}
