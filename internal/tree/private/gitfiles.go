package private

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// Hooks keep settings and caches, and leave marks for later hooks, in the git directory. Whatever there is not git's
// own is copied in for them, and their changes are made again in the shared one.

// gitsOwnFiles match the paths there of which a private tree has its own.
var gitsOwnFiles = strings.Fields(`
	HEAD ORIG_HEAD FETCH_HEAD REBASE_HEAD REVERT_HEAD CHERRY_PICK_HEAD MERGE_* AUTO_MERGE BISECT_* NOTES_*
	*_EDITMSG SQUASH_MSG *.lock index index.* next-index-* sharedindex.* config config.worktree packed-refs*
	shallow description gc.* commondir gitdir locked fsmonitor--daemon* objects refs reftable logs/HEAD logs/refs
	modules worktrees branches rebase-merge rebase-apply sequencer rr-cache lost-found
	info/refs info/sparse-checkout hooks/*.sample lfs cotenant`)

// An entry at the top of the git directory is read only within these bounds. git-annex keeps whole data sets there.
const (
	mostGitFiles = 1000
	mostGitBytes = 16 << 20
)

// A gitFile is a file, a directory, or a link with its target as its content. The zero gitFile is a missing one.
type gitFile struct {
	exists  bool
	mode    fs.FileMode
	content string
}

func (f gitFile) isRegular() bool { return f.exists && f.mode.IsRegular() }

func readGitFile(name string) (gitFile, error) {
	info, err := os.Lstat(name)
	if disk.Absent(err) {
		return gitFile{}, nil
	} else if err != nil {
		return gitFile{}, err
	}
	file := gitFile{exists: true, mode: info.Mode()}
	if file.mode&fs.ModeSymlink != 0 {
		file.content, err = os.Readlink(name)
	} else if file.isRegular() {
		var content []byte
		content, err = os.ReadFile(name)
		file.content = string(content)
	}
	return file, err
}

// gitFiles is what a git directory holds besides git's own files.
type gitFiles struct {
	byPath map[string]gitFile
	unread git.PathSet // the entries at its top that are too large, or cannot be read
}

func isGitsOwn(file string) bool {
	return slices.ContainsFunc(gitsOwnFiles, func(pattern string) bool {
		matched, _ := path.Match(pattern, file) // the patterns are valid
		return matched
	})
}

func readGitFiles(dir string) gitFiles {
	files := gitFiles{byPath: map[string]gitFile{}, unread: git.PathSet{}}
	entries, _ := os.ReadDir(dir) // git would have failed
	for _, entry := range entries {
		if found, err := readGitEntry(dir, entry.Name()); err == nil {
			maps.Copy(files.byPath, found)
		} else {
			files.unread[entry.Name()] = true
		}
	}
	return files
}

var errTooLarge = errors.New("it is too large for a private tree, or cannot be read")

// readGitEntry reads all that is at or below one name. A database's companions go with it, and are not listed.
func readGitEntry(dir, top string) (map[string]gitFile, error) {
	found, size := map[string]gitFile{}, int64(0)
	err := filepath.WalkDir(filepath.Join(dir, top), func(name string, entry fs.DirEntry, err error) error {
		file := filepath.ToSlash(name[len(dir)+1:])
		switch {
		case disk.Absent(err): // somebody has just removed it
			return nil
		case err != nil:
			return err
		case isGitsOwn(file) && entry.IsDir():
			return fs.SkipDir
		case isGitsOwn(file), replica.IsCompanion(name):
			return nil
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			size += info.Size()
		}
		if size > mostGitBytes || len(found) > mostGitFiles {
			return errTooLarge
		}
		found[file], err = readGitFile(name)
		return err
	})
	return found, err
}

func topOf(file string) string {
	top, _, _ := strings.Cut(file, "/")
	return top
}

// lendGitFiles copies the shared files in, and returns those that it could not.
func (t *Tree) lendGitFiles(ctx context.Context) (unlent git.PathSet, err error) {
	shared := readGitFiles(t.w.Repo.Dir)
	var files []string
	for _, file := range slices.Sorted(maps.Keys(shared.byPath)) {
		switch found := shared.byPath[file]; {
		case slices.Contains(copiedState, topOf(file)): // it is there already
		case found.mode.IsDir():
			if err := os.MkdirAll(filepath.Join(t.Repo().Dir, file), found.mode.Perm()|0o700); err != nil {
				return nil, err
			}
		case found.isRegular():
			files = append(files, file)
		}
	}
	return shared.unread, t.copyState(ctx, t.w.Repo.Dir, t.Repo().Dir, files)
}
