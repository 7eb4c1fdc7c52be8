package safety

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cotenant/cotenant/internal/store/mirror"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// A terrain is the kind of directory that is being walked.
type terrain int

const (
	anyFolder terrain = iota
	// gitsOwn is a git directory, where a branch may have any name and nothing is build output.
	gitsOwn
)

// enter is walk for a directory that may turn out to be a repository, rebuildable, or cotenant's own.
func (s *survey) enter(dir string, value worth, in terrain) []wanted {
	name := s.w.Repo.Abs(dir)
	switch {
	case name == s.w.StateDir:
		return nil
	case in == gitsOwn:
		if path.Base(dir) == "cotenant" && disk.Exists(filepath.Join(filepath.Dir(name), "HEAD")) {
			return nil
		}
	case path.Base(dir) == ".git":
		if name == s.w.Repo.Dir {
			return nil
		}
		in = gitsOwn
	case disk.Exists(filepath.Join(name, ".git")):
		s.pending = append(s.pending, dir)
		return nil
	case s.w.Config.Backup.Skip.MatchEntry(dir, true):
		return nil
	case hasMaker(name):
		s.noteRepositoriesIn(dir)
		return nil
	}
	return s.walk(dir, value, in)
}

// walk lists the files below a directory. Where they are too many it leaves the subdirectories out,
// and keeps the directory's own files if those are few enough.
func (s *survey) walk(dir string, value worth, in terrain) []wanted {
	if gap, known := s.tooMany[dir]; known {
		s.gaps = append(s.gaps, gap)
		return s.fewOwnFiles(dir, value)
	}
	if time.Now().After(s.deadline) { // as on a busy machine, so it is not remembered
		s.gaps = append(s.gaps, mirror.Gap{Path: dir, Why: whyNotReached})
		return nil
	}
	entries, err := readDir(s.w.Repo.Abs(dir), s.limit+1)
	if err != nil && !disk.Absent(err) {
		s.gaps = append(s.gaps, mirror.Gap{Path: dir, Why: why(err)})
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	if in == anyFolder && isMarked(s.w.Repo.Abs(dir), has) {
		s.noteRepositoriesIn(dir)
		return nil
	}
	var files []wanted
	earlierGaps := len(s.gaps)
	for _, entry := range entries {
		file := path.Join(dir, entry.Name())
		if entry.IsDir() {
			files = append(files, s.enter(file, value, in)...)
		} else if s.takes(file, entry, in) {
			files = append(files, wanted{path: file, worth: value})
		}
		if max(len(files), len(entries)) > s.limit {
			s.gaps = s.gaps[:earlierGaps]
			s.leaveOut(dir)
			return s.fewOwnFiles(dir, value)
		}
	}
	return files
}

// takes leaves out sockets, FIFOs and devices, which hold no data, and git's locks, which must not come back.
func (s *survey) takes(file string, entry fs.DirEntry, in terrain) bool {
	if !entry.Type().IsRegular() && entry.Type() != fs.ModeSymlink {
		return false
	}
	if in == gitsOwn {
		return !strings.HasSuffix(file, ".lock")
	}
	return !s.skips(file)
}

// fewOwnFiles lists the files directly in a directory that is left out, such as a database beside a million images.
func (s *survey) fewOwnFiles(dir string, value worth) (files []wanted) {
	few := s.limit / 10
	entries, _ := readDir(s.w.Repo.Abs(dir), few+1) // it is named as a gap anyway
	if len(entries) > few {
		return nil
	}
	for _, entry := range entries {
		if file := path.Join(dir, entry.Name()); s.takes(file, entry, anyFolder) {
			files = append(files, wanted{path: file, worth: value})
		}
	}
	return files
}

// readDir returns up to limit entries, unsorted.
func readDir(name string, limit int) ([]fs.DirEntry, error) {
	dir, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(limit)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}
