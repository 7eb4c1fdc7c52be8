package proc

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Find describes a live process. Its name is in lower case, without ".exe".
func Find(pid int) (Process, bool) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return Process{}, false
	}
	defer closeHandle(handle)
	// A process that has ended stays for as long as anybody has a handle to it.
	if state, _ := windows.WaitForSingleObject(handle, 0); state == windows.WAIT_OBJECT_0 {
		return Process{}, false
	}
	var created, unused windows.Filetime
	basics, err := basicsOf(handle)
	if err != nil || windows.GetProcessTimes(handle, &created, &unused, &unused, &unused) != nil {
		return Process{}, false
	}
	started := created.Nanoseconds()
	return Process{
		PID: pid, Parent: int(basics.parent), Name: strings.ToLower(withoutExe(filepath.Base(programOf(handle)))),
		Started: time.Unix(0, started), birth: uint64(started),
	}, true
}

// processBasics is PROCESS_BASIC_INFORMATION. The library's type has a Go pointer for the other process's address.
type processBasics struct{ _, environmentBlock, _, _, _, parent uintptr }

func basicsOf(process windows.Handle) (basics processBasics, err error) {
	err = windows.NtQueryInformationProcess(
		process, windows.ProcessBasicInformation, unsafe.Pointer(&basics), uint32(unsafe.Sizeof(basics)), nil)
	return basics, err
}

func programOf(process windows.Handle) string {
	name := make([]uint16, 4096)
	length := uint32(len(name))
	if windows.QueryFullProcessImageName(process, 0, &name[0], &length) != nil {
		return ""
	}
	return windows.UTF16ToString(name[:length])
}

func withoutExe(program string) string {
	if extension := filepath.Ext(program); strings.EqualFold(extension, ".exe") {
		return strings.TrimSuffix(program, extension)
	}
	return program
}

// Args returns a process's command line, split as git and most programs split it. The program has no ".exe".
func Args(pid int) []string {
	line := parameter(pid, unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.CommandLine))
	args, err := windows.DecomposeCommandLine(line)
	if err != nil || len(args) == 0 {
		return nil
	}
	args[0] = withoutExe(args[0])
	return args
}

// Directory returns a process's working directory, or "".
func Directory(pid int) string {
	dir := parameter(pid, unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.CurrentDirectory))
	if dir == "" {
		return ""
	}
	dir, _ = filepath.EvalSymlinks(dir) // the process may have entered it by a link or a short name
	return dir
}

// parameter reads the text at an offset in a process's parameters, which Windows keeps in that process's own memory.
func parameter(pid int, offset uintptr) string {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION|windows.PROCESS_VM_READ, false, uint32(pid))
	if err != nil {
		return ""
	}
	defer closeHandle(handle)
	read := func(address uintptr, into unsafe.Pointer, size uintptr) bool {
		return windows.ReadProcessMemory(handle, address, (*byte)(into), size, nil) == nil
	}
	var parameters uintptr
	var text struct { // a UNICODE_STRING
		bytes, _ uint16
		address  uintptr
	}
	basics, err := basicsOf(handle)
	found := err == nil &&
		read(basics.environmentBlock+unsafe.Offsetof(windows.PEB{}.ProcessParameters),
			unsafe.Pointer(&parameters), unsafe.Sizeof(parameters)) &&
		read(parameters+offset, unsafe.Pointer(&text), unsafe.Sizeof(text))
	units := make([]uint16, text.bytes/2+1)
	if !found || !read(text.address, unsafe.Pointer(&units[0]), uintptr(text.bytes)) {
		return ""
	}
	return windows.UTF16ToString(units)
}

func allPIDs() []int {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil
	}
	defer closeHandle(snapshot)
	var pids []int
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		pids = append(pids, int(entry.ProcessID))
	}
	return pids
}

// Space identifies the set of processes that the calling process can see. A start is a date on Windows, so a key
// means the same after a reboot.
var Space = sync.OnceValue(func() string {
	host, err := os.Hostname()
	if err != nil {
		return ""
	}
	return "windows " + host
})

// hidden reports whether a process that Find does not show may exist, as another user's does.
func hidden(pid int) bool {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return !errors.Is(err, windows.ERROR_INVALID_PARAMETER)
	}
	defer closeHandle(handle)
	state, _ := windows.WaitForSingleObject(handle, 0)
	return state != windows.WAIT_OBJECT_0
}

func closeHandle(handle windows.Handle) { _ = windows.CloseHandle(handle) } // nothing is written through any
