package disk

import (
	"path/filepath"
	"strings"
	"syscall"
)

// storedName asks Windows, which also knows the long name for a short one such as PROGRA~1.
func storedName(dir, name string) string {
	path, err := syscall.UTF16PtrFromString(Exact(filepath.Join(dir, name)))
	if isPattern := strings.ContainsAny(name, `*?<>"`); err != nil || isPattern {
		return name
	}
	var found syscall.Win32finddata
	search, err := syscall.FindFirstFile(path, &found)
	if err != nil {
		return name
	}
	_ = syscall.FindClose(search) // nothing was written
	return syscall.UTF16ToString(found.FileName[:])
}
