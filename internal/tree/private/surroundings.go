package private

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
)

// A private tree lies at the shared tree's own path below its slot, among links to whatever lies around that. So tools
// that go by its name, and relative paths that climb out of it, find what they do from the shared tree.

// rootIn returns where a slot keeps the counterpart of the shared tree at root.
func rootIn(s slot, root string) string {
	below := strings.Trim(root[len(filepath.VolumeName(root)):], string(filepath.Separator))
	return filepath.Join(s.file("up"), cmp.Or(below, "root"))
}

// checkLength refuses a root in which git could not work on Windows. core.longpaths helps only with the files below it.
func checkLength(root string) error {
	const longest = 260 - 40 - len(`\.git`) // git's limit for the path of its own directory
	if length := utf8.RuneCountInString(root); runtime.GOOS == "windows" && length > longest {
		return failure.New(failure.General,
			"cannot make a private tree: its path would have %d characters, and git on Windows allows %d; nothing was run",
			length, longest).
			Fix(`name a short directory, such as C:\c, in XDG_CACHE_HOME`)
	}
	return nil
}

// makeAncestors makes sure that no directory above the tree is a link, through which it could be the shared one.
func (t *Tree) makeAncestors(dir string) error {
	if dir == string(t.slot) {
		return nil
	}
	if err := t.makeAncestors(filepath.Dir(dir)); err != nil {
		return err
	}
	return makeDir(dir)
}

func (t *Tree) linkSurroundings() error {
	shared, private := t.w.Repo.Root, t.paths.private
	for ; shared != filepath.Dir(shared); shared, private = filepath.Dir(shared), filepath.Dir(private) {
		if err := t.linkSiblings(filepath.Dir(shared), filepath.Dir(private), filepath.Base(private)); err != nil {
			return err
		}
	}
	return nil
}

// mostSiblings bounds the links in one directory. With more entries, as in /tmp, none is made there.
const mostSiblings = 1000

// linkSiblings gives the directory to a link to each entry of from but one.
func (t *Tree) linkSiblings(from, to, own string) error {
	var entries []os.DirEntry
	if dir, err := os.Open(from); err == nil { // what cannot be listed is not linked
		entries, _ = dir.ReadDir(mostSiblings + 1)
		_ = dir.Close()
	}
	if len(entries) > mostSiblings {
		entries = nil
	}
	names := []string{own}
	for _, entry := range entries {
		// A repository around the checkout is not the private tree's to change.
		if name := entry.Name(); name != own && name != ".git" {
			target := filepath.Join(from, name)
			if !entry.IsDir() && !entry.Type().IsRegular() { // it may be another name for the checkout
				target = t.paths.lead(target)
			}
			if err := link(target, filepath.Join(to, name)); err != nil && !disk.LinksForbidden(err) {
				return err
			}
			names = append(names, name)
		}
	}
	return removeExcept(to, names...)
}
