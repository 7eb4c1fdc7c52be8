//go:build !windows

package disk

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/unicode/norm"
)

// What is known of directories, by their paths. One volume may have both kinds, as ext4 does.
var (
	heedCase sync.Map // those that tell upper from lower case
	listings sync.Map // a *listing for each of the others
)

// storedName reads a directory only if another spelling finds something there too.
func storedName(dir, name string) string {
	if _, heeds := heedCase.Load(dir); heeds && IsASCII(name) {
		return name
	}
	others := otherSpellings(name)
	if len(others) == 0 || !Exists(filepath.Join(dir, name)) {
		return name
	}
	if !slices.ContainsFunc(others, func(other string) bool { return Exists(filepath.Join(dir, other)) }) {
		if IsASCII(name) && Exists(filepath.Join(dir, name)) { // it has not just been removed
			heedCase.Store(dir, true)
		}
		return name
	}
	entries := list(dir)
	candidates := entries[Fold(name)]
	if slices.Contains(candidates, name) {
		return name
	}
	if len(candidates) == 0 { // the volume folds more than Fold does, such as ß and ss
		for _, names := range entries {
			candidates = append(candidates, names...)
		}
		slices.Sort(candidates)
	} else if len(candidates) == 1 {
		return candidates[0]
	}
	for _, candidate := range candidates {
		if SameFile(filepath.Join(dir, name), filepath.Join(dir, candidate)) {
			return candidate
		}
	}
	return name
}

// otherSpellings returns a name in another case and in another normalisation, as far as it has those.
func otherSpellings(name string) (others []string) {
	for _, pair := range [][2]func(string) string{{strings.ToUpper, strings.ToLower}, {norm.NFD.String, norm.NFC.String}} {
		if other := pair[0](name); other != name {
			others = append(others, other)
		} else if other = pair[1](name); other != name {
			others = append(others, other)
		}
	}
	return others
}

// A listing holds a directory's names under their Fold.
type listing struct {
	of    os.FileInfo
	names map[string][]string
}

// list keeps what it has read for as long as the directory is unchanged, as a command may name thousands of its files.
func list(dir string) map[string][]string {
	kept, _ := listings.Load(dir)
	if kept, found := kept.(*listing); found && Unchanged(dir, kept.of) {
		return kept.names
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	const tick = 20 * time.Millisecond // a second change within one tick of the clock leaves the same mtime
	info, statErr := file.Stat()
	hasSettled := statErr == nil && time.Since(info.ModTime()).Abs() > tick
	all, err := file.Readdirnames(-1)
	names := make(map[string][]string, len(all))
	for _, name := range all {
		folded := Fold(name)
		names[folded] = append(names[folded], name)
	}
	if err == nil && hasSettled {
		listings.Store(dir, &listing{info, names})
	}
	return names
}
