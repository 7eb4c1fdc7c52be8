// Package standby keeps a second git directory outside the checkout, for a command that removes the first. Its large files
// are hard links where the two places allow that, so it takes next to no space.
package standby

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
)

// Lifetime is how long a standby is kept after it was last brought up to date.
const Lifetime = 7 * 24 * time.Hour

// A Shelf is the directory that holds every checkout's standbys.
type Shelf string

// A Standby stands in for the git directory of one repository.
type Standby struct{ dir string }

// Of returns the standby of the repository at a root. mark tells that repository from earlier ones there.
func (s Shelf) Of(root, mark string) Standby {
	return Standby{filepath.Join(string(s), record.Name(root), record.Name(mark))}
}

// At lists the standbys of the repositories that a root has had, the latest first.
func (s Shelf) At(root string) (found []Standby) {
	for _, dir := range record.Files(filepath.Join(string(s), record.Name(root)), "") {
		if one := (Standby{dir}); !one.Updated().IsZero() {
			found = append(found, one)
		}
	}
	slices.SortFunc(found, func(a, b Standby) int { return b.Updated().Compare(a.Updated()) })
	return found
}

// Around is At for the nearest root, at or above a path, that has any.
func (s Shelf) Around(path string) (root string, found []Standby) {
	for root = path; ; root = filepath.Dir(root) {
		if found = s.At(root); len(found) > 0 || root == filepath.Dir(root) {
			return root, found
		}
	}
}

// RemoveMarked removes the standbys of one repository, under whichever roots it has had.
func (s Shelf) RemoveMarked(mark string) error { return s.removeNamed(record.Name(mark)) }

func (s Shelf) removeNamed(name string) (err error) {
	for _, checkout := range record.Files(string(s), "") {
		err = errors.Join(err, Standby{filepath.Join(checkout, name)}.Remove())
	}
	return err
}

// RemoveAt removes the standbys of all the repositories that a root has had, also from before they were moved there.
func (s Shelf) RemoveAt(root string) (err error) {
	checkout := filepath.Join(string(s), record.Name(root))
	for _, dir := range record.Files(checkout, "") {
		err = errors.Join(err, s.removeNamed(filepath.Base(dir)))
	}
	return errors.Join(err, disk.RemoveAll(checkout))
}

// RemoveExpired covers every checkout's standbys, as the checkout may be gone.
func (s Shelf) RemoveExpired() (err error) {
	for _, checkout := range record.Files(string(s), "") {
		for _, dir := range record.Files(checkout, "") {
			if info, statErr := os.Stat(dir); statErr == nil && time.Since(info.ModTime()) > Lifetime {
				err = errors.Join(err, Standby{dir}.Remove())
			}
		}
	}
	return err
}

// ID names the standby among those of its root.
func (s Standby) ID() string { return text.Short(filepath.Base(s.dir)) }

// Dir returns the standby's git directory.
func (s Standby) Dir() string { return filepath.Join(s.dir, "git") }

func (s Standby) stateFile() string { return filepath.Join(s.dir, "state.json") }

// Updated returns when the standby was last brought up to date, or the zero time if there is none.
func (s Standby) Updated() time.Time {
	info, err := os.Stat(s.stateFile())
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Remove deletes the standby. Its state goes first, so that a standby which is half removed is never trusted.
func (s Standby) Remove() error {
	if err := disk.Remove(s.stateFile()); err != nil {
		return err
	}
	err := disk.RemoveAll(s.dir)
	_ = os.Remove(filepath.Dir(s.dir)) // only if it is empty
	return err
}

// Missing lists the files and folders of the git directory that the last update had to leave out.
func (s Standby) Missing() (paths []string) {
	known, _, _ := record.Load[state](s.stateFile()) // a damaged one is made again by the next update
	for dir, one := range known.Folders {
		for _, name := range one.Missing {
			paths = append(paths, filepath.ToSlash(filepath.Join(dir, name)))
		}
	}
	slices.Sort(paths)
	return paths
}

// A state is what is stored of a standby between updates.
type state struct {
	// Swept is when every folder was last compared.
	Swept   time.Time         `json:"swept"`
	Folders map[string]folder `json:"folders"`
}

// A folder is how one directory stood at the last update.
type folder struct {
	// Modified is its mtime then, or 0 if it must be compared again whatever its mtime.
	Modified int64       `json:"modified,omitempty"`
	Mode     fs.FileMode `json:"mode"`
	Below    []string    `json:"below,omitempty"`
	Copied   int64       `json:"copied,omitempty"` // the bytes of its files that could not be linked
	Missing  []string    `json:"missing,omitempty"`
	// Gone says since when the source has lacked each entry that is still held.
	Gone map[string]time.Time `json:"gone,omitempty"`
}
