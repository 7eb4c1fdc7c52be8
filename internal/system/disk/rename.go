package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"time"

	"github.com/rogpeppe/go-internal/robustio"
)

// On Windows a file cannot be renamed, replaced or deleted while any program has it open, nor opened during a rename.
// Readers, indexers and virus scanners let go within moments, so the functions here try again for two seconds.

// ErrHeldOpen is wrapped by the error for a file that Windows does not let go.
var ErrHeldOpen = errors.New("another program has it open")

// HeldOpen reports whether a program keeps a file open, on a system that therefore refuses to replace it.
func HeldOpen(path string) bool {
	for start := time.Now(); isOpen(path); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 2*time.Second {
			return true
		}
	}
	return false
}

// Rename is os.Rename that outlasts a reader, and replaces a read-only file on Windows too.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err == nil || Absent(err) { // the library would wait for a missing file too
		return err
	}
	restore := allowWriting(to)
	err := robustio.Rename(from, to)
	if err == nil {
		return nil
	}
	restore()
	if isOpen(to) {
		return fmt.Errorf("%q: %w", to, ErrHeldOpen)
	}
	return err
}

// Delete is os.Remove that outlasts a reader.
func Delete(path string) error {
	err := os.Remove(path)
	if err == nil || Absent(err) || runtime.GOOS != "windows" {
		return err
	}
	if HeldOpen(path) {
		return fmt.Errorf("%q: %w", path, ErrHeldOpen)
	}
	return os.Remove(path)
}

// allowWriting lifts Windows' read-only mark from a file, as that also forbids syncing and replacing it.
func allowWriting(path string) (restore func()) {
	const writable fs.FileMode = 0o200
	if runtime.GOOS == "windows" {
		info, err := os.Lstat(path)
		if err == nil && info.Mode().IsRegular() && info.Mode()&writable == 0 && os.Chmod(path, writable) == nil {
			return func() { _ = os.Chmod(path, info.Mode()) } // what was just allowed is allowed again
		}
	}
	return func() {}
}

// CrossesVolumes reports whether a rename failed because its two paths are on different file systems.
func CrossesVolumes(err error) bool { return errors.Is(err, errOtherVolume) }

// ReadFile is os.ReadFile that outlasts a rename.
func ReadFile(name string) ([]byte, error) { return robustio.ReadFile(name) }
