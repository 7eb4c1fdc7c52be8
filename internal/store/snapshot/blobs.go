package snapshot

import (
	"encoding/hex"
	"os"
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
