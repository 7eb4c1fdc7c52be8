//go:build !windows

package proc

import (
	"os"
	"os/exec"
	"syscall"
)

func parentOf(child Process) (Process, bool) {
	if child.Parent <= 1 {
		return Process{}, false
	}
	return Find(child.Parent)
}

// A family is a command and all that it starts.
type family struct{ head int }

func startFamily(cmd *exec.Cmd) (family, error) {
	cmd.SysProcAttr = endsWithParent()
	if err := cmd.Start(); err != nil {
		return family{}, err
	}
	return family{cmd.Process.Pid}, nil
}

func (f family) signal(sig syscall.Signal) {
	for _, pid := range append([]int{f.head}, descendants(f.head)...) {
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Signal(sig) // it may have ended already
		}
	}
}

func (family) release() {}

// Interrupt asks a process to end. Only Windows, which can but kill it, needs to know whether it has to tidy up.
func Interrupt(process *os.Process, _ bool) error { return process.Signal(os.Interrupt) }
