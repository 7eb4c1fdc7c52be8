package proc

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/windows"
)

// parentOf finds who started a process. Windows remembers only a number, which may since have gone to a later process.
func parentOf(child Process) (Process, bool) {
	if parent, alive := Find(child.Parent); alive && parent.birth <= child.birth {
		return parent, true
	}
	return Find(shellParentOf(child))
}

// When Git Bash runs a script or another of its own programs, the process in between ends, and Windows loses the
// line. So a hook under husky would not find its git. The shell's own table of processes still has that line.

// listShellProcesses prints each process's number in the shell's table, its parent's, and its number in Windows.
// It starts no other program.
const listShellProcesses = `for p in /proc/[0-9]*; do ` +
	`read -r parent <$p/ppid && read -r pid <$p/winpid && echo ${p#/proc/} $parent $pid; done`

// shellParents holds the answers of shellParentsIn, by the directory of the shell.
var shellParents sync.Map

// shellParentOf returns the PID of a process's parent as Git Bash knows it, or 0.
func shellParentOf(child Process) int {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(child.PID))
	if err != nil {
		return 0
	}
	defer closeHandle(handle)
	dir := filepath.Dir(programOf(handle))
	if _, err := os.Stat(filepath.Join(dir, "msys-2.0.dll")); err != nil || !filepath.IsAbs(dir) {
		return 0
	}
	parents, _ := shellParents.LoadOrStore(dir, sync.OnceValue(func() map[int]int { return shellParentsIn(dir) }))
	return parents.(func() map[int]int)()[child.PID]
}

func shellParentsIn(dir string) map[int]int {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(dir, "sh.exe"), "-c", listShellProcesses)
	cmd.SysProcAttr = Detach()
	table, _ := cmd.Output() // it fails if the last process has just ended
	inWindows, parentInShell := map[string]int{}, map[int]string{}
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			pid, _ := strconv.Atoi(fields[2])
			inWindows[fields[0]], parentInShell[pid] = pid, fields[1]
		}
	}
	parents := map[int]int{}
	for pid, parent := range parentInShell {
		parents[pid] = inWindows[parent]
	}
	return parents
}
