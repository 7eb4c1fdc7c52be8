//go:build !linux && !darwin && !windows

package proc

import (
	"os"
	"syscall"
)

// Find knows no process on this system.
func Find(int) (Process, bool) { return Process{}, false }

// Args knows no command line on this system.
func Args(int) []string { return nil }

// Directory knows no working directory on this system.
func Directory(int) string { return "" }

// OpenForWriting knows no open file on this system.
func OpenForWriting() map[string]int { return nil }

// OpenElsewhere knows no open file on this system.
func OpenElsewhere(*os.File) bool { return false }

// Locks knows no lock on this system.
type Locks struct{}

// ReadLocks prepares to ask about many files.
func ReadLocks() Locks { return Locks{} }

// Holder reports no lock.
func (Locks) Holder(string) (pid int, held bool) { return 0, false }

// Flocked reports no lock.
func Flocked(string) bool { return false }

// Detach does nothing on this system.
func Detach() *syscall.SysProcAttr { return nil }

func allPIDs() []int                       { return nil }
func endsWithParent() *syscall.SysProcAttr { return nil }

// Space is unknown on this system, so no process counts as ended.
func Space() string { return "" }

func hidden(int) bool { return true }
