package git

import (
	"strings"
)

// A PathSet holds files and directories, relative to the root.
type PathSet map[string]bool

// NewPathSet makes a set of paths.
func NewPathSet(paths []string) PathSet {
	set := make(PathSet, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// Covers reports whether the set holds path or a directory above it.
func (s PathSet) Covers(path string) bool {
	for !s[path] {
		slash := strings.LastIndexByte(path, '/')
		if slash < 0 {
			return s["."]
		}
		path = path[:slash]
	}
	return true
}
