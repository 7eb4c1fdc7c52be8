package private

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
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

// A gitFileEdit is what hooks did to one such file.
type gitFileEdit struct {
	name          string
	before, after gitFile // in the shared tree's terms
}

func (e *Effects) collectGitFiles() {
	t, before := e.tree, e.before.files
	after := readGitFiles(t.Repo().Dir)
	for _, top := range slices.Sorted(maps.Keys(after.unread)) {
		if !before.unread[top] {
			e.dropped = append(e.dropped, text.Name(top)+" in the git directory, which is too large,")
		}
	}
	ledBack := func(file gitFile) gitFile {
		if !strings.Contains(file.content, "\x00") {
			file.content = t.paths.rewriteBack(file.content)
		}
		return file
	}
	var removals []gitFileEdit
	for _, name := range lists.Distinct(slices.AppendSeq(slices.Collect(maps.Keys(after.byPath)), maps.Keys(before.byPath))) {
		was, now := before.byPath[name], after.byPath[name]
		switch {
		case was == now, before.unread[topOf(name)], after.unread[topOf(name)]:
		case now.exists:
			e.gitFiles = append(e.gitFiles, gitFileEdit{name, ledBack(was), ledBack(now)})
		default:
			removals = append(removals, gitFileEdit{name: name, before: ledBack(was)})
		}
	}
	slices.Reverse(removals) // a directory goes after what is in it
	e.gitFiles = append(removals, e.gitFiles...)
}

// addedLines returns what the edit put after the last line of a file that was there, if it did nothing else.
func (e gitFileEdit) addedLines() string {
	added, onlyAdds := strings.CutPrefix(e.after.content, e.before.content)
	endsLine := e.before.content == "" || strings.HasSuffix(e.before.content, "\n")
	if !e.before.isRegular() || e.after.mode != e.before.mode || !onlyAdds || !endsLine {
		return ""
	}
	return added
}

// makeGitFile makes an edit in the shared git directory. If somebody has changed that file meanwhile, the two changes
// are merged. Failing that the later one stays, as under git, and the other is put aside.
func (e *Effects) makeGitFile(ctx context.Context, edit gitFileEdit) error {
	w := e.tree.w
	name := filepath.Join(w.Repo.Dir, edit.name)
	if slices.Contains(copiedState, topOf(edit.name)) {
		name = filepath.Join(w.Repo.CommonDir, edit.name)
	}
	if disk.IsDir(name) && edit.after.mode.IsDir() {
		return nil
	}
	if e.before.unlent[topOf(edit.name)] && !edit.before.exists && disk.Exists(name) {
		return errTooLarge
	}
	if slices.ContainsFunc(companionsOf(name), replica.IsCompanion) && slices.ContainsFunc(companionsOf(name), disk.Exists) {
		return errors.New("it is a database that is open here")
	}
	now, err := readGitFile(name)
	switch added := edit.addedLines(); {
	case err != nil:
		return err
	case added != "" && now.isRegular():
		return appendTo(name, added)
	case now == edit.after:
		return nil
	case now == edit.before, !now.exists, now.mode.IsDir():
		return edit.after.writeTo(name)
	case edit.before.isRegular() && now.isRegular() && edit.after.isRegular():
		merged, clean, err := merge.ByLines(ctx, merge.Sides{
			Base: []byte(edit.before.content), Theirs: []byte(now.content), Ours: []byte(edit.after.content),
		})
		if err != nil {
			return err
		} else if clean {
			return gitFile{true, edit.after.mode, string(merged)}.writeTo(name)
		}
	}
	aside := filepath.Join(w.StateDir, "replaced", strings.ReplaceAll(edit.name, "/", "-"))
	if err := disk.MakeStateDir(filepath.Dir(aside)); err != nil {
		return err
	}
	if err := now.writeTo(aside); err != nil {
		return err
	}
	w.Console.Note("the %s hook replaces %s in the git directory, which was changed while it ran; that version is in %s",
		e.event, text.Name(edit.name), text.Name(aside))
	return edit.after.writeTo(name)
}

func appendTo(name, added string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(added)
	return errors.Join(err, file.Close())
}

// writeTo puts a gitFile in the place of whatever has a name, unless that is a directory with something in it.
func (f gitFile) writeTo(name string) error {
	if !f.isRegular() || disk.IsDir(name) {
		if err := disk.Remove(name); err != nil || !f.exists {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	switch {
	case f.mode.IsDir():
		return os.Mkdir(name, f.mode.Perm()|0o700)
	case f.mode&fs.ModeSymlink != 0:
		return link(f.content, name)
	case !f.isRegular():
		return errors.New("it is no file")
	}
	next := name + "." + rand.Text() + ".lock" // it may be a script that is running
	err := os.WriteFile(next, []byte(f.content), f.mode.Perm())
	if err == nil {
		err = os.Chmod(next, f.mode.Perm()) // the umask may have taken some away
	}
	if err == nil {
		err = disk.Rename(next, name)
	}
	if err != nil {
		return errors.Join(err, disk.Remove(next))
	}
	return nil
}
