package disk

import (
	"os"

	"github.com/rogpeppe/go-internal/robustio"
)

// On Windows a file cannot be renamed or replaced while any program has it open, nor opened during a rename.
// Readers, indexers and virus scanners let go within moments, so the functions here try again for two seconds.

// Rename is os.Rename that outlasts a reader.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err == nil || Absent(err) { // the library would wait for a missing file too
		return err
	}
	return robustio.Rename(from, to)
}

// ReadFile is os.ReadFile that outlasts a rename.
func ReadFile(name string) ([]byte, error) { return robustio.ReadFile(name) }
