package replica

import (
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"strconv"
)

// Digest changes whenever anything at or below a path does, apart from the entries for which Choose says Leave.
// name is the path that Choose knows it by. The result is "" if nothing is there.
func (c *Copier) Digest(name, at string) string {
	var all stamp
	_ = filepath.WalkDir(at, func(inner string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be read counts as missing
		}
		path := name + filepath.ToSlash(inner[len(at):])
		if inner != at && c.Choose(path, entry.IsDir()) == Leave {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		all = all.with(uint64(crc32.ChecksumIEEE([]byte(path))))
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			all = all.with(uint64(stampOf(info)))
		}
		return nil
	})
	if all == 0 {
		return ""
	}
	return strconv.FormatUint(uint64(all), 36)
}
