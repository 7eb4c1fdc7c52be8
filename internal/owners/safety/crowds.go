package safety

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// addIgnoredFiles adds the files of the repository at root that a pattern ignores, the smallest directories first.
// There may be millions, so those past the limit are only counted.
func (s *survey) addIgnoredFiles(root string, byDirectory map[string][]string) {
	dirs := slices.SortedFunc(maps.Keys(byDirectory), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(byDirectory[a]), len(byDirectory[b])), strings.Compare(a, b))
	})
	room, roomForRare := s.limit, s.limit/10
	for _, dir := range dirs {
		listed := byDirectory[dir]
		if s.inToolsOwn(path.Join(root, listed[0])) {
			continue
		}
		files, fit := s.unskipped(root, listed, room)
		if fit {
			room -= len(files)
		} else {
			s.leaveOut(path.Join(root, dir))
			files, _ = s.unskipped(root, rarest(listed, roomForRare), roomForRare)
			roomForRare -= len(files)
		}
		if len(files) > 0 {
			s.groups = append(s.groups, group{path.Join(root, dir), files})
		}
	}
}

// unskipped returns the listed files that are not left out on purpose, or false if they are more than most.
func (s *survey) unskipped(root string, listed []string, most int) (files []wanted, fit bool) {
	for _, name := range listed {
		if file := path.Join(root, name); !s.skips(file) {
			files = append(files, wanted{path: file, worth: ignored})
		}
		if len(files) > most {
			return nil, false
		}
	}
	return files, true
}

// rarest returns up to most of a directory's files whose extension few others have, such as .env among a million logs.
func rarest(files []string, most int) (rare []string) {
	kindOf := func(file string) string { return strings.TrimRight(path.Ext(file), "0123456789") }
	counts := map[string]int{}
	for _, file := range files {
		counts[kindOf(file)]++
	}
	for _, file := range files {
		if len(rare) < most && counts[kindOf(file)] <= min(most, len(files)/10) {
			rare = append(rare, file)
		}
	}
	return rare
}
