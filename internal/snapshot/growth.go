package snapshot

import (
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/disk"
)

// The growth file's length counts what was stored since the last prune. Appending needs no lock.
const growthUnit = 16 << 10

func (s *Store) growthFile() string { return filepath.Join(s.dir, "growth") }

func (s *Store) noteGrowth(size int64) {
	if file, err := os.OpenFile(s.growthFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.Write(make([]byte, 1+size/growthUnit)) // a miscount only delays a prune
		_ = file.Close()
	}
}

// Growth overestimates the bytes stored since ResetGrowth.
func (s *Store) Growth() int64 {
	info, err := os.Stat(s.growthFile())
	if err != nil {
		return 0
	}
	return info.Size() * growthUnit
}

// ResetGrowth starts the count again.
func (s *Store) ResetGrowth() error { return disk.Remove(s.growthFile()) }
