package snapshot

import (
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// The growth file's length counts what was stored since the last prune. Appending needs no lock.
const growthUnit = 16 << 10

func (s *Store) growthFile() string { return filepath.Join(s.dir, "growth") }

// noteGrowth counts a unit for one in four of the small objects, each of which takes a 4 KiB block.
func (s *Store) noteGrowth(id string, size int64) {
	if size < growthUnit/4 && id[0] >= '4' {
		return
	}
	_ = disk.EnsureState(s.growthFile()) // a miscount only delays a prune
	if file, err := os.OpenFile(s.growthFile(), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = file.Write(make([]byte, 1+size/growthUnit))
		_ = file.Close()
	}
}

// Growth estimates the bytes stored since ResetGrowth.
func (s *Store) Growth() int64 {
	info, err := os.Stat(s.growthFile())
	if err != nil {
		return 0
	}
	return info.Size() * growthUnit
}

// ResetGrowth starts the count again.
func (s *Store) ResetGrowth() error { return disk.Remove(s.growthFile()) }
