// Package ring keeps earlier versions of a file in a spaced ring, and stores
// multi-part state in an envelope that cannot be half-read.
package ring

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failpoint"
)

// A Ring holds generations of one file as Base.bak, Base.bak.1 and so on, newest first.
// Hold the file's lock while changing it.
type Ring struct {
	Base        string
	Generations int
	// Spacing is how old the newest generation must be before another is added,
	// so that a burst of bad writes cannot flush the good copies.
	Spacing time.Duration
}

// A Generation is one plain file in a Ring.
type Generation struct {
	Path string
	Time time.Time
}

// MaxGenerations is the most that a Ring holds.
const MaxGenerations = 100

func (r Ring) slot(n int) string {
	if n == 0 {
		return r.Base + ".bak"
	}
	return fmt.Sprintf("%s.bak.%d", r.Base, n)
}

// List returns the generations on disk, newest first.
func (r Ring) List() []Generation {
	var generations []Generation
	for n := range MaxGenerations {
		if info, err := os.Lstat(r.slot(n)); err == nil && info.Mode().IsRegular() {
			generations = append(generations, Generation{r.slot(n), info.ModTime()})
		}
	}
	return generations
}

// Save makes content the newest generation, durably, unless the newest is
// younger than Spacing or already holds it. It reports whether it saved.
func (r Ring) Save(ctx context.Context, content []byte, mode fs.FileMode) (bool, error) {
	if err := ctx.Err(); err != nil || r.Generations <= 0 || !r.due(content) {
		return false, err
	}
	dir := filepath.Dir(r.Base)
	if err := disk.MakeDirs(dir, 0o700); err != nil {
		return false, err
	}
	// The copy is whole before anything moves, so a full disk costs no generation.
	sum := sha256.Sum256([]byte(filepath.Base(r.Base)))
	temp := filepath.Join(dir, fmt.Sprintf(".cotenant-ring-%x.tmp", sum[:8]))
	err := errors.Join(disk.Remove(temp), failpoint.Reach("ring.write"))
	if err == nil {
		err = os.WriteFile(temp, content, 0o600)
	}
	if err == nil {
		disk.Inherit(temp, true)
		err = errors.Join(disk.Sync(temp), os.Chmod(temp, mode.Perm()))
	}
	if err == nil {
		err = r.rotateIn(temp)
	}
	if err != nil {
		_ = os.Remove(temp)
		return false, fmt.Errorf("save a generation of %q: %w", r.Base, err)
	}
	return true, disk.SyncDir(dir)
}

func (r Ring) due(content []byte) bool {
	info, err := os.Stat(r.slot(0))
	if err != nil || !info.Mode().IsRegular() {
		return true
	}
	if time.Since(info.ModTime()).Abs() < r.Spacing {
		return false
	}
	newest, err := os.ReadFile(r.slot(0))
	return err != nil || !bytes.Equal(newest, content)
}

// rotateIn shifts only as far as the first gap, which an interrupted rotation may have left.
func (r Ring) rotateIn(newest string) error {
	free := 0
	for free < min(r.Generations, MaxGenerations)-1 && disk.Exists(r.slot(free)) {
		free++
	}
	for n := free; n >= 0; n-- {
		from := newest
		if n > 0 {
			from = r.slot(n - 1)
		}
		if err := failpoint.Reach("ring.rename"); err != nil {
			return err
		}
		if disk.IsDir(from) {
			return fmt.Errorf("%q is a directory", from)
		}
		if err := disk.Rename(from, r.slot(n)); err != nil {
			return err
		}
	}
	return nil
}

// Trim deletes the generations past the ring's size and returns how many there were.
func (r Ring) Trim() (int, error) {
	generations := r.List()
	extra := generations[min(len(generations), max(r.Generations, 0)):]
	for _, generation := range extra {
		if err := disk.Remove(generation.Path); err != nil {
			return 0, err
		}
	}
	return len(extra), nil
}
