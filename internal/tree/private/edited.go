package private

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// An installed file can be edited in place. If a neighbour's call named it, the journal has the file as it was, and the
// tree gets that. Of any other edit only the time is known, and the caller is told.

// omitOthersEdits keeps the files that neighbours have edited from being copied. placeUnedited supplies them.
func (c *checkout) omitOthersEdits(roots []string) {
	var edited []string
	for _, install := range c.installs {
		edited = append(edited, install.Edited...)
	}
	c.unedited = map[string]snapshot.File{}
	for _, file := range lists.Filter(lists.Distinct(edited), git.NewPathSet(roots).Covers) {
		if c.hasPatchFor(file) || c.tree.omitted.Covers(path.Join(c.path, file)) {
			continue
		}
		if original, editor := c.beforeOthersEdits(file); editor != "" {
			c.omit(file)
			c.unedited[file] = original
			c.tree.withheld = append(c.tree.withheld, withholding{writer: editor, name: path.Join(c.path, file)})
		}
	}
}

// beforeOthersEdits takes a file back over its last edits, as far as those are neighbours'.
// editor is "" if there are none, or the earlier content is no longer stored.
func (c *checkout) beforeOthersEdits(file string) (original snapshot.File, editor string) {
	w, name := c.workspace(), c.shared.Abs(file)
	now, err := snapshot.Read(name)
	events := lists.Filter(w.Journal.History(file), journal.Event.HasContent)
	if err != nil || len(events) == 0 {
		return original, ""
	}
	if info, err := os.Lstat(name); err == nil && info.ModTime().After(events[len(events)-1].Time) {
		return original, "" // it has been installed again, perhaps with that edit as a patch
	}
	version := now.Version
	for _, event := range slices.Backward(events) {
		if event.After != version || event.InDoubt() || !c.tree.isNeighbour(event.Writer) {
			break
		}
		version, editor = event.Before, event.Writer
	}
	if version.Exists() {
		original, err = w.Store.Get(version)
	}
	if err != nil || version == now.Version || version.Mode == git.ModeSymlink {
		return original, ""
	}
	return original, editor
}

// hasPatchFor reports whether the tree has what patch-package makes of an edit to a file's package.
func (c *checkout) hasPatchFor(file string) bool {
	project, _, inNode := strings.Cut(file, "node_modules/")
	patches, _ := fs.ReadDir(os.DirFS(c.repo.Root), path.Join(project, "patches"))
	return inNode && slices.ContainsFunc(patches, func(patch fs.DirEntry) bool {
		return strings.HasPrefix(patch.Name(), strings.ReplaceAll(packagers.PackageOf(file), "/", "+")+"+")
	})
}

// placeUnedited follows the copy, which has removed whatever had those names.
func (c *checkout) placeUnedited() error {
	for file, original := range c.unedited {
		name := c.repo.Abs(file)
		if !original.Exists() || disk.Exists(name) || !c.isReachable(file) { // what try.setup made stays
			continue
		}
		mode := fs.FileMode(0o666)
		if original.Mode == git.ModeExecutable {
			mode = 0o777
		}
		if err := os.WriteFile(name, original.Content, mode); err != nil {
			return err
		}
	}
	return nil
}

// noteEdited takes the copied files that were written after their package manager's last mark.
func (c *checkout) noteEdited(later []string) {
	for _, whole := range later {
		file := c.inner(whole)
		info, err := os.Lstat(c.shared.Abs(file))
		if name := packagers.PackageOf(file); name != "" && err == nil && !c.hasPatchFor(file) {
			if byInstallScript := c.installerAt(info.ModTime()) != ""; !byInstallScript {
				c.tree.doubts = append(c.tree.doubts, doubt{name: name, file: whole})
			}
		}
	}
}
