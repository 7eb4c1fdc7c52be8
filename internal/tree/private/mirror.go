package private

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// largestCopy is the size above which a file is linked, and not searched for the shared tree's path.
const largestCopy = 4 << 20

// mirror makes a directory of dependencies out of links to its entries. One link to the whole would not do: its own
// links to workspace packages, and the paths written into its scripts, would lead back into the shared tree.
func (t *Tree) mirror(from, to string, top bool) error {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return nil //nolint:nilerr // a package manager has just removed it
	case info.Mode()&fs.ModeSymlink != 0:
		return t.copyLink(from, to)
	case !info.IsDir():
		return t.copyFile(from, to, info)
	case !top && !t.mayLeadBack(from):
		return link(from, to)
	}
	if err := makeDir(to); err != nil {
		return err
	}
	entries, _ := os.ReadDir(from)
	var kept []string
	for _, entry := range entries {
		inner := filepath.Join(from, entry.Name())
		path, _ := disk.Within(t.w.Repo.Root, inner)
		if isScratch(entry.Name()) || t.w.Config.Try.Private.MatchEntry(path, entry.IsDir()) {
			if !isLink(filepath.Join(to, entry.Name())) {
				kept = append(kept, entry.Name())
			}
			continue
		}
		if err := t.mirror(inner, filepath.Join(to, entry.Name()), false); err != nil {
			return err
		}
		kept = append(kept, entry.Name())
	}
	return removeExcept(to, append(kept, scratchNames...)...)
}

// scratchNames are where build tools keep their output among the dependencies.
var scratchNames = []string{".cache", ".vite", ".vite-temp", ".tmp", "__pycache__"}

func isScratch(name string) bool { return slices.Contains(scratchNames, name) }

// mayLeadBack reports whether a directory among the dependencies may hold links or paths into the project.
// Those of launchers do, and those that group packages. A single package does not.
func (t *Tree) mayLeadBack(dir string) bool {
	name, parent := filepath.Base(dir), filepath.Base(filepath.Dir(dir))
	if path, _ := disk.Within(t.w.Repo.Root, dir); t.w.Config.Try.Private.ReachInto(path) {
		return true
	}
	switch {
	case name == ".bin" || strings.HasPrefix(name, "@"):
		return true
	case parent == "node_modules":
		return false
	case parent == "site-packages": // the record of an editable install, which an installer would replace
		return strings.HasSuffix(name, ".dist-info") && disk.Exists(filepath.Join(dir, "direct_url.json"))
	}
	namesPython := strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy")
	isInterpreter := parent == "lib" && namesPython
	return isInterpreter || slices.Contains([]string{"bin", "Scripts", "lib", "Lib", "site-packages", "composer"}, name)
}

// copyAll copies a file or a directory, if there is one, with the shared tree's path replaced.
func (t *Tree) copyAll(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil || strings.HasSuffix(from, ".sample") {
		return nil //nolint:nilerr // there is none
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		return t.copyLink(from, to)
	case !info.IsDir():
		return t.copyFile(from, to, info)
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := makeDir(to); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := t.copyAll(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// copyLink makes a link lead to the private counterpart of its target, if that is in the shared tree.
func (t *Tree) copyLink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return link(t.paths.rewrite(disk.From(filepath.Dir(from), target)), to)
}

// copyFile gives a copy its original's mtime, by which the next use sees that it is up to date.
func (t *Tree) copyFile(from, to string, info fs.FileInfo) error {
	if now, err := os.Stat(to); err == nil && now.ModTime().Equal(info.ModTime()) && now.Mode() == info.Mode() {
		return nil
	}
	if !info.Mode().IsRegular() || info.Size() > largestCopy {
		return link(from, to)
	}
	content, err := os.ReadFile(from)
	if err != nil || lines.IsBinary(content) { // a program may find its libraries by its own real path
		return link(from, to)
	}
	if err := removeAll(to); err != nil {
		return err
	}
	if err := os.WriteFile(to, []byte(t.paths.rewrite(string(content))), 0o600); err != nil {
		return err
	}
	if err := os.Chmod(to, info.Mode()); err != nil {
		return err
	}
	// The mtime comes last, so that a copy which was cut short is never taken for up to date.
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// mostLinkedFiles bounds the work on one directory of data. Past it, the directories inside are linked whole.
const mostLinkedFiles = 5000

// linkFiles makes a real directory with a link to each file in another.
func (t *Tree) linkFiles(from, to string, left *int) error {
	entries, err := os.ReadDir(from)
	*left -= len(entries)
	if err != nil || *left < 0 {
		return link(from, to)
	}
	err = makeDir(to)
	var names []string
	for _, entry := range entries {
		inner, copied := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch {
		case err != nil:
		case entry.IsDir():
			err = t.linkFiles(inner, copied, left)
		case entry.Type()&fs.ModeSymlink != 0:
			err = t.copyLink(inner, copied)
		default:
			err = link(inner, copied)
		}
		names = append(names, entry.Name())
	}
	if err != nil {
		return err
	}
	return removeExcept(to, names...)
}
