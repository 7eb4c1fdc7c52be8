package githook

import (
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/internal/system/proc"
)

// git runs no hook for git apply. But in "git diff | git apply -R", apply waits for diff, which does run one.

// patcherOf returns the git apply or the patch that may be reading what a process prints, if there is one.
// In "git apply -R <(git diff)", that is above the process, or beside the subshell that started it.
func patcherOf(pid int) (proc.Process, bool) {
	for {
		if patcher, found := patcherBeside(pid); found {
			return patcher, true
		}
		process, _ := proc.Find(pid)
		parent, found := proc.Find(process.Parent)
		if !found || isPatcher(parent) {
			return parent, found
		}
		above, _ := proc.Find(parent.Parent)
		args := proc.Args(parent.PID)
		if isSubshell := len(args) > 0 && slices.Equal(args, proc.Args(above.PID)); !isSubshell && !isPatcher(above) {
			return proc.Process{}, false
		}
		pid = parent.PID
	}
}

// patcherBeside returns the git apply or the patch that the shell has started beside a process, if there is one.
func patcherBeside(pid int) (proc.Process, bool) {
	diff, found := proc.Find(pid)
	for patience := time.Now().Add(time.Second); found; time.Sleep(2 * time.Millisecond) {
		shell, _ := proc.Find(diff.Parent) // before its children, or it could start one in between
		if !strings.HasSuffix(strings.TrimSuffix(shell.Name, ".exe"), "sh") {
			break
		}
		siblings := slices.DeleteFunc(proc.Children(diff.Parent), func(p proc.Process) bool { return p.PID == pid })
		if at := slices.IndexFunc(siblings, isPatcher); at >= 0 {
			return siblings[at], true
		}
		// The shell may not have got to the rest of the pipeline yet.
		isStarting := func(p proc.Process) bool { return p.Running && p.Name == shell.Name }
		if !slices.ContainsFunc(append(siblings, shell), isStarting) || time.Now().After(patience) {
			break
		}
	}
	return proc.Process{}, false
}

func isPatcher(process proc.Process) bool {
	if process.Name != "git" {
		return process.Name == "patch"
	}
	args := proc.Args(process.PID)
	if len(args) == 0 { // it is just starting
		return true
	}
	command := options.ParseGit(args[1:])
	return command.Verb == "apply" && mayDiscard(command)
}
