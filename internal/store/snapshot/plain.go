package snapshot

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// A plain object is a file's bytes as they are, under a random id. Taking one in costs neither time nor space,
// whatever its size. Its id says nothing about its content, so it belongs in a list of copies and never in an event.

const plainDir = "plain"

func (s *Store) plainPath(id string) string {
	return filepath.Join(s.dir, plainDir, filepath.Base(id))
}

// IsPlain reports whether a version is a plain object. Get refuses a large one, so use CopyTo.
func (s *Store) IsPlain(version Version) bool {
	return version.Exists() && disk.Exists(s.plainPath(version.ID))
}

// TakeIn makes a plain object of a file in the state directory, which must not be written again.
// It may be gone afterwards.
func (s *Store) TakeIn(file, mode string) (Version, error) {
	info, err := os.Lstat(file)
	if err != nil {
		return Version{}, err
	}
	var random [sha1.Size]byte
	_, _ = rand.Read(random[:]) // it never fails
	version := Version{hex.EncodeToString(random[:]), mode}
	object := s.plainPath(version.ID)
	if err := disk.MakeStateDir(filepath.Dir(object)); err != nil {
		return Version{}, err
	}
	// With a link, a kill before the object is listed leaves the file where it was.
	if os.Link(file, object) != nil {
		if err := disk.Rename(file, object); err != nil {
			return Version{}, err
		}
	}
	s.noteGrowth(version.ID, info.Size())
	return version, nil
}

// copyPlain writes a plain object to w. A link to a file that could not be read has that file's mode,
// which its owner may lift for the moment of opening it.
func copyPlain(w io.Writer, object string) error {
	file, err := os.Open(object)
	if errors.Is(err, fs.ErrPermission) {
		if info, statErr := os.Lstat(object); statErr == nil && os.Chmod(object, info.Mode()|0o400) == nil {
			file, err = os.Open(object)
			_ = os.Chmod(object, info.Mode()) // it has just worked
		}
	}
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
