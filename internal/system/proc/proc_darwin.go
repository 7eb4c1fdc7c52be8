package proc

import (
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Find describes a live process.
func Find(pid int) (Process, bool) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid || info.Proc.P_stat == zombie {
		return Process{}, false
	}
	started := info.Proc.P_starttime.Nano()
	return Process{
		PID: pid, Parent: int(info.Eproc.Ppid), Name: unix.ByteSliceToString(info.Proc.P_comm[:]),
		Started: time.Unix(0, started), birth: uint64(started),
	}, true
}

// Args returns a process's command line.
func Args(pid int) []string {
	// The layout is the argument count, the executable's path, padding, then the arguments.
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(len(words), int(binary.LittleEndian.Uint32(raw)))]
}

// Directory returns a process's working directory, or "". It makes the system call behind libproc's proc_pidinfo.
func Directory(pid int) string {
	const callPIDInfo, vnodePathInfo = 2, 9
	// This is a struct proc_vnodepathinfo: the working directory, and then the root.
	var answer [2]struct {
		_    [152]byte
		path [1024]byte
	}
	size, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, callPIDInfo, uintptr(pid), vnodePathInfo, 0,
		uintptr(unsafe.Pointer(&answer)), unsafe.Sizeof(answer))
	if errno != 0 || size != unsafe.Sizeof(answer) {
		return ""
	}
	return unix.ByteSliceToString(answer[0].path[:])
}

func allPIDs() []int {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, len(all))
	for i := range all {
		pids[i] = int(all[i].Proc.P_pid)
	}
	return pids
}

// OpenForWriting returns nothing: macOS lists open files only through libproc.
func OpenForWriting() map[string]int { return nil }

// OpenElsewhere reports false: macOS has no leases to ask with.
func OpenElsewhere(*os.File) bool { return false }

// Locks finds file locks by trying them.
type Locks struct{}

// ReadLocks prepares to ask about many files.
func ReadLocks() Locks { return Locks{} }

// Holder reports whether path is locked. The holder is never known.
func (Locks) Holder(path string) (pid int, held bool) { return 0, Flocked(path) }

func endsWithParent() *syscall.SysProcAttr { return nil }

// Space identifies the set of processes that the calling process can see.
var Space = sync.OnceValue(func() string {
	boot, _ := unix.Sysctl("kern.bootsessionuuid") // without the boot's id, no process counts as ended
	return boot
})

// hidden reports whether a process that Find does not show may exist, hidden by a sandbox.
func hidden(pid int) bool { return errors.Is(unix.Kill(pid, 0), unix.EPERM) }
