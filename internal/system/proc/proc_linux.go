package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// Find describes a live process.
func Find(pid int) (Process, bool) {
	stat, err := os.ReadFile(procPath(pid, "stat"))
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if err != nil || open < 0 || end < open {
		return Process{}, false
	}
	fields := strings.Fields(string(stat[end+1:]))
	if len(fields) < 20 || fields[0] == "Z" {
		return Process{}, false
	}
	process := Process{PID: pid, Name: string(stat[open+1 : end]), Running: fields[0] == "R" || fields[0] == "D"}
	process.Parent, _ = strconv.Atoi(fields[1])
	process.birth, _ = strconv.ParseUint(fields[19], 10, 64)
	var uptime unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) == nil {
		const tick = 10 * time.Millisecond // USER_HZ is 100 on every architecture
		process.Started = time.Now().Add(time.Duration(process.birth)*tick - time.Duration(uptime.Nano()))
	}
	return process, true
}

// Args returns a process's command line.
func Args(pid int) []string {
	line, err := os.ReadFile(procPath(pid, "cmdline"))
	if err != nil || len(line) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
}

// Directory returns a process's working directory, or "".
func Directory(pid int) string {
	dir, _ := os.Readlink(procPath(pid, "cwd"))
	return dir
}

func allPIDs() []int {
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// possibleChildren spares a look at every process, where the kernel lists a shell's children.
func possibleChildren(pid int) (pids []int) {
	listed, err := os.ReadFile(procPath(pid, "task/"+strconv.Itoa(pid)+"/children"))
	if err != nil {
		return allPIDs()
	}
	for word := range strings.FieldsSeq(string(listed)) {
		child, _ := strconv.Atoi(word) // the kernel wrote it
		pids = append(pids, child)
	}
	return pids
}

// OpenForWriting maps each file that another process has open for writing to that process.
func OpenForWriting() map[string]int {
	writers := map[string]int{}
	for _, pid := range allPIDs() {
		if pid == os.Getpid() {
			continue
		}
		descriptors, _ := os.ReadDir(procPath(pid, "fd"))
		for _, descriptor := range descriptors {
			link := procPath(pid, "fd/"+descriptor.Name())
			// The link's own permission bits give the mode that the file was opened in.
			if info, err := os.Lstat(link); err != nil || info.Mode()&0o200 == 0 {
				continue
			}
			if target, err := os.Readlink(link); err == nil {
				writers[target] = pid
			}
		}
	}
	return writers
}

// OpenElsewhere reports whether file is known to be open through another descriptor too,
// which is when the kernel refuses a write lease on it.
func OpenElsewhere(file *os.File) bool {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return errors.Is(err, unix.EAGAIN)
}

// Locks is the kernel's table of exclusive file locks at one moment.
type Locks struct{ holders map[uint64][]heldLock }

type heldLock struct {
	pid    int
	device string
}

// ReadLocks reads the table once, to ask about many files.
func ReadLocks() Locks {
	table, _ := os.ReadFile("/proc/locks")
	locks := Locks{holders: map[uint64][]heldLock{}}
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) < 6 || fields[3] != "WRITE" {
			continue
		}
		cut := strings.LastIndexByte(fields[5], ':')
		inode, _ := strconv.ParseUint(fields[5][cut+1:], 10, 64)
		pid, _ := strconv.Atoi(fields[4])
		locks.holders[inode] = append(locks.holders[inode], heldLock{pid, fields[5][:max(cut, 0)]})
	}
	return locks
}

// Holder reports whether path is locked, and by which process if that is known.
func (l Locks) Holder(path string) (pid int, held bool) {
	var stat unix.Stat_t
	if len(l.holders) == 0 || unix.Stat(path, &stat) != nil {
		return 0, false
	}
	for _, lock := range l.holders[stat.Ino] {
		majorText, minorText, _ := strings.Cut(lock.device, ":")
		major, _ := strconv.ParseUint(majorText, 16, 32)
		minor, _ := strconv.ParseUint(minorText, 16, 32)
		// btrfs and overlayfs give stat another device than the table, so ask the file too.
		if unix.Mkdev(uint32(major), uint32(minor)) == stat.Dev || Flocked(path) {
			return lock.pid, true
		}
	}
	return 0, false
}

func endsWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }

// Space identifies the set of processes that the calling process can see. A sandbox or a container has its own set,
// with other PIDs.
var Space = sync.OnceValue(func() string {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if bootErr != nil || err != nil {
		return ""
	}
	return strings.TrimSpace(string(boot)) + " " + namespace
})

// hidden reports whether a process that Find does not show may exist. /proc can be mounted to hide other users'.
func hidden(pid int) bool { return errors.Is(unix.Kill(pid, 0), unix.EPERM) }
