//go:build !linux && !darwin && !windows

package disk

import (
	"errors"
	"os"
)

// Clone is not available on this system.
func Clone(_, _ *os.File) error { return errors.ErrUnsupported }

// FreeSpace is not available on this system.
func FreeSpace(string) (int64, error) { return 0, errors.ErrUnsupported }
