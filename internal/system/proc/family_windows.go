package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Detach puts a child out of reach of this console's Ctrl-C, and of its closing.
func Detach() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// A family is a command and all that it starts, which Windows keeps together in a job.
type family struct{ job windows.Handle }

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// startFamily starts cmd. If this process is killed, the family ends too: on Windows it cannot inherit our locks.
func startFamily(cmd *exec.Cmd) (family, error) {
	// It waits until it is in the job, or its first children would stay outside.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED}
	if err := quoteForBatchFile(cmd); err != nil {
		return family{}, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return family{}, err
	}
	f := family{job}
	if err = f.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err == nil {
		err = cmd.Start()
	}
	if err == nil {
		if err = f.admit(cmd.Process); err != nil {
			_, _ = cmd.Process.Kill(), cmd.Wait()
		}
	}
	if err != nil {
		closeHandle(job)
	}
	return f, err
}

func (f family) admit(process *os.Process) error {
	const rights = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	handle, err := windows.OpenProcess(rights, false, uint32(process.Pid))
	if err != nil {
		return err
	}
	defer closeHandle(handle)
	if err := windows.AssignProcessToJobObject(f.job, handle); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(handle)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (f family) limit(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(f.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// signal ends the family, as Windows has no way to ask. Ctrl-C has reached each member already, through the console.
func (f family) signal(sig syscall.Signal) {
	if sig != syscall.SIGINT {
		_ = windows.TerminateJobObject(f.job, 128+uint32(sig)) // it may have ended already
	}
}

// release lets what the command has left running go on, such as a build tool's server.
func (f family) release() {
	_ = f.limit(0) // else that ends with the job
	closeHandle(f.job)
}

// Interrupt asks a process to end. Windows can only kill it, and does so unless it has to tidy up.
func Interrupt(process *os.Process, mustTidyUp bool) error {
	if mustTidyUp {
		return errors.ErrUnsupported
	}
	below := descendants(process.Pid) // the git on PATH is often a launcher of the real one
	err := process.Kill()
	for _, pid := range below {
		if child, err := os.FindProcess(pid); err == nil {
			_, _ = child.Kill(), child.Release() // it may have ended already
		}
	}
	return err
}
