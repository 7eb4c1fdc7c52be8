package private

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// clean removes what earlier commands left that git does not track. Ignored build output stays, to keep builds quick.
func (c *checkout) clean(ctx context.Context, staying git.PathSet) error {
	isPlaced := func(path string) bool { return staying[strings.TrimSuffix(path, "/")] }
	strays, err := c.strays(ctx, isPlaced)
	if err != nil {
		return err
	}
	if err := record.Save(c.dirTimesFile(), storedDirTimes{c.dirs}); err != nil {
		return err
	}
	sourcesStay := !c.tree.changedHands && !c.lostFile
	if !sourcesStay {
		if err := c.removeHiddenOutput(); err != nil {
			return err
		}
	}
	others, err := c.repo.Untracked(ctx, strays)
	others = slices.DeleteFunc(c.openAround(others, staying), isPlaced)
	if err != nil || len(others) == 0 {
		return err
	}
	dotted := make([]string, len(others)) // or git would take a leading colon for magic
	for i, path := range others {
		dotted[i] = "./" + path
	}
	// check-ignore fails if no path is ignored.
	ignored, _ := c.repo.Git("check-ignore", "-z", "--stdin").Globs().InputPaths(dotted).Fields(ctx)
	isIgnored := git.NewPathSet(ignored)
	for _, path := range others {
		if err := c.tidy(strings.TrimSuffix(path, "/"), isIgnored["./"+path], sourcesStay); err != nil {
			return err
		}
	}
	return nil
}

// removeHiddenOutput removes what was built outside the tree's files, and in the scratch directories of its packages.
func (c *checkout) removeHiddenOutput() error {
	err := keepOnlyCargoCache(c.tree.slot.file("cargo"))
	for _, file := range c.state.Placed {
		if path.Base(file) == "node_modules" && c.isReachable(file+"/entry") {
			for _, name := range scratchNames {
				err = errors.Join(err, disk.RemoveAll(c.repo.Abs(file+"/"+name)))
			}
		}
	}
	return err
}

// openAround replaces each untracked directory that holds something which stays by its entries.
func (c *checkout) openAround(others []string, staying git.PathSet) (opened []string) {
	above := git.PathSet{}
	for file := range staying {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			above[dir+"/"] = true
		}
	}
	for ; len(others) > 0; others = others[1:] {
		dir := others[0]
		if !above[dir] {
			opened = append(opened, dir)
			continue
		}
		entries, _ := os.ReadDir(c.repo.Abs(dir)) // placing fails where this does
		for _, entry := range entries {
			if entry.IsDir() {
				others = append(others, dir+entry.Name()+"/")
			} else {
				others = append(others, dir+entry.Name())
			}
		}
	}
	return opened
}

// tidy decides on one leftover. sourcesStay says that what was built last time came from no code that is now absent.
func (c *checkout) tidy(file string, ignored, sourcesStay bool) error {
	switch name := c.repo.Abs(file); {
	case !c.isOutput(file, ignored):
		return disk.RemoveAll(name)
	case !sourcesStay:
		return keepOnlyCargoCache(name)
	}
	return nil
}

// isOutput reports whether a leftover is a cache or build output that a later build can use.
func (c *checkout) isOutput(file string, ignored bool) bool {
	t, name := c.tree, c.repo.Abs(file)
	switch {
	case !t.trusted || t.exported || isLink(name):
		return false
	case path.Base(file) == "__pycache__" && t.justUsed:
		return false // Python tells a changed source only by its size and the second of its mtime
	case isCache(name):
		return ignored || disk.Exists(filepath.Join(name, ".gitignore"))
	case !ignored:
		return false
	}
	kind, _ := c.kindOf(c.repo, file)
	return kind != data
}
