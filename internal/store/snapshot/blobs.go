package snapshot

import (
	"encoding/hex"
	"io"
	"os"

	"github.com/cotenant/cotenant/internal/system/disk"
)

// IsBlob reports whether a stored version has the content of a git blob. A plain object must be read for that.
func (s *Store) IsBlob(version Version, id string) (bool, error) {
	info, err := os.Stat(s.plainPath(version.ID))
	if err != nil { // then it is named by its content
		return version.ID == id, nil
	}
	sum := blobHash(info.Size())
	err = s.CopyTo(sum, version)
	return hex.EncodeToString(sum.Sum(nil)) == id, err
}

// Measure returns the size of a regular file of any size, and the id that its content has as a git blob.
func Measure(path string) (id string, size int64, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return "", 0, err
	} else if !info.Mode().IsRegular() {
		return "", 0, disk.NotRegular(path, info)
	}
	sum := blobHash(info.Size())
	file, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), info.Size(), err
}

// Measure is the function Measure for a stored version.
func (s *Store) Measure(version Version) (id string, size int64, err error) {
	if s.IsPlain(version) {
		return Measure(s.plainPath(version.ID))
	}
	var counted byteCount
	err = s.CopyTo(&counted, version)
	return version.ID, int64(counted), err
}

// A byteCount is a writer that only counts.
type byteCount int64

func (c *byteCount) Write(data []byte) (int, error) {
	*c += byteCount(len(data))
	return len(data), nil
}
