package private

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// Hooks keep settings, and leave marks for later hooks, in files at the top of the git directory.

// gitsOwnFiles match the files there that are git's, of which a private tree has its own.
var gitsOwnFiles = []string{
	"*HEAD", "*MSG", "MERGE_*", "AUTO_MERGE", "BISECT_*", "NOTES_*", "*.lock", "index*", "sharedindex.*", "config*",
	"packed-refs*", "shallow", "description", "gc.*", "commondir", "gitdir", "locked",
}

// gitFiles has the contents of the other small files there, by name.
type gitFiles map[string][]byte

func readGitFiles(dir string) gitFiles {
	files := gitFiles{}
	entries, _ := os.ReadDir(dir) // git would have failed
	for _, entry := range entries {
		isGits := slices.ContainsFunc(gitsOwnFiles, func(pattern string) bool {
			matched, _ := path.Match(pattern, entry.Name()) // the patterns are valid
			return matched
		})
		if isGits || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Size() <= replica.LargestText {
			if content, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil { // else no hook can read it
				files[entry.Name()] = content
			}
		}
	}
	return files
}

func (f gitFiles) agreeOn(name string, other gitFiles) bool {
	_, here := f[name]
	_, there := other[name]
	return here == there && bytes.Equal(f[name], other[name])
}

// A gitFileEdit is what hooks did to one such file.
type gitFileEdit struct {
	name          string
	before, after gitFiles // in the shared tree's terms
	mode          os.FileMode
}

// lendGitFiles copies the shared files in. What it returns lists the changes to them since.
func (t *Tree) lendGitFiles(ctx context.Context) (edits func() []gitFileEdit, err error) {
	shared := readGitFiles(t.w.Repo.Dir)
	if err := t.copyState(ctx, t.w.Repo.Dir, t.Repo().Dir, slices.Collect(maps.Keys(shared))); err != nil {
		return nil, err
	}
	lent := readGitFiles(t.Repo().Dir)
	return func() (edits []gitFileEdit) {
		now, names := readGitFiles(t.Repo().Dir), maps.Clone(lent)
		maps.Copy(names, now)
		for name := range names {
			if lent.agreeOn(name, now) {
				continue
			}
			edit := gitFileEdit{name: name, before: shared, after: now}
			if info, err := os.Lstat(filepath.Join(t.Repo().Dir, name)); err == nil {
				if _, wasRead := now[name]; !wasRead { // it has grown past the limit, and is not deleted
					continue
				}
				if edit.mode = info.Mode().Perm(); !isBinary(now[name]) {
					now[name] = []byte(t.paths.rewriteBack(string(now[name])))
				}
			}
			edits = append(edits, edit)
		}
		return edits
	}, nil
}

// addedLines returns what the edit put after the last line of a file that was there, if it did nothing else.
func (e gitFileEdit) addedLines() []byte {
	before, existed := e.before[e.name]
	added, onlyAdds := bytes.CutPrefix(e.after[e.name], before)
	if !existed || !onlyAdds || len(before) > 0 && !bytes.HasSuffix(before, []byte("\n")) {
		return nil
	}
	return added
}

// makeIn makes the edit in a git directory, unless somebody has changed that file meanwhile.
// Added lines follow those that other hooks have added.
func (e gitFileEdit) makeIn(dir string) error {
	name, now := filepath.Join(dir, e.name), readGitFiles(dir)
	_, wasRead := now[e.name]
	content, stays := e.after[e.name]
	switch added := e.addedLines(); {
	case len(added) > 0 && wasRead && bytes.HasPrefix(now[e.name], e.before[e.name]):
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		_, err = file.Write(added)
		return errors.Join(err, file.Close())
	case now.agreeOn(e.name, e.after):
		return nil
	case !now.agreeOn(e.name, e.before), !wasRead && disk.Exists(name):
		return errors.New("it was changed here too")
	case !stays:
		return disk.Remove(name)
	}
	return os.WriteFile(name, content, e.mode)
}
