package private

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
)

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
		if name == excludeFile && was != now {
			was.content, now.content = t.top.withoutPlacedRules(was.content, now.content)
		}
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
	aside, err := e.putAside(edit.name, now)
	if err != nil {
		return err
	}
	w.Console.Note("the %s hook replaces %s in the git directory, which was changed while it ran; that version is in %s",
		e.event, text.Name(edit.name), text.Name(aside))
	return edit.after.writeTo(name)
}

// putAside keeps a file of the git directory that is about to be replaced, and returns where.
func (e *Effects) putAside(name string, file gitFile) (string, error) {
	aside := filepath.Join(e.tree.w.StateDir, "replaced", strings.ReplaceAll(name, "/", "-"))
	if err := disk.MakeStateDir(filepath.Dir(aside)); err != nil {
		return "", err
	}
	return aside, file.writeTo(aside)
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
