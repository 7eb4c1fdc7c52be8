package disk

import (
	"path/filepath"
	"runtime"
	"strings"
)

// Git Bash and Node can make files that most programs on Windows cannot open, git among them. Windows takes a name
// such as nul or aux.c for a device's, and drops the dots and spaces that end a name, unless a path has one of these prefixes.
const (
	exactPrefix      = `\\?\`
	exactSharePrefix = `\\?\UNC\`
)

// IsMisread reports whether the system takes a clean path, as most programs spell it, for something other than that file.
func IsMisread(path string) bool {
	if runtime.GOOS != "windows" {
		return false
	}
	below := filepath.FromSlash(path[len(filepath.VolumeName(path)):])
	name := below[strings.LastIndexByte(below, '\\')+1:]
	if name == "" || name == "." {
		return false
	}
	// IsLocal asks Windows, whose versions differ in the names that they take for devices.
	return !filepath.IsLocal(name) || strings.Contains(below+`\`, `.\`) || strings.Contains(below+`\`, ` \`)
}

// Exact spells a clean, absolute path so that the system opens that very file.
func Exact(path string) string {
	if !IsMisread(path) || !filepath.IsAbs(path) || strings.HasPrefix(path, exactPrefix) || strings.HasPrefix(path, `\\.\`) {
		return path
	}
	if share, isRemote := strings.CutPrefix(path, `\\`); isRemote {
		return exactSharePrefix + share
	}
	return exactPrefix + path
}

// usual undoes Exact.
func usual(path string) string {
	rest, isExact := strings.CutPrefix(path, exactPrefix)
	if runtime.GOOS != "windows" || !isExact {
		return path
	}
	if share, isRemote := strings.CutPrefix(path, exactSharePrefix); isRemote {
		return `\\` + share
	}
	if filepath.IsAbs(rest) { // and not a volume that has no letter
		return rest
	}
	return path
}
