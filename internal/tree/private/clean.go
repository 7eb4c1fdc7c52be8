package private

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
)

// clean removes what earlier commands left that git does not track. Ignored build output stays, to keep builds quick.
func (c *checkout) clean(ctx context.Context, placed map[string]placement) error {
	isPlaced := func(path string) bool { _, found := placed[strings.TrimSuffix(path, "/")]; return found }
	strays, err := c.strays(ctx, isPlaced)
	if err != nil {
		return err
	}
	if err := record.Save(c.dirTimesFile(), storedDirTimes{c.dirs}); err != nil {
		return err
	}
	others, err := c.repo.Untracked(ctx, strays)
	others = slices.DeleteFunc(others, isPlaced)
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
	outputHolds := len(ignored) > 0 && !c.tree.changedHands && !c.lostFile
	for _, path := range others {
		if name := strings.TrimSuffix(path, "/"); !c.keeps(name, isIgnored["./"+path], outputHolds) {
			if err := removeAll(c.repo.Abs(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// keeps decides on one leftover. outputHolds says that what was built last time came from no code that is now absent.
func (c *checkout) keeps(file string, ignored, outputHolds bool) bool {
	t, name := c.tree, c.repo.Abs(file)
	switch {
	case !t.trusted || t.exported || isLink(name):
		return false
	case path.Base(file) == "__pycache__" && t.justUsed:
		return false // Python tells a changed source only by its size and the second of its mtime
	case isCache(name): // the tool that keeps a cache checks it before use
		return ignored || disk.Exists(filepath.Join(name, ".gitignore"))
	}
	return ignored && outputHolds && c.kindOf(c.repo, file) != data
}
