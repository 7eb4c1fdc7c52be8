package private

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
)

// clean removes what earlier commands left that git does not track. Ignored build output stays, to keep builds quick.
func (c *checkout) clean(ctx context.Context, placed map[string]placement) error {
	others, err := c.repo.Git("ls-files", "-z", "--others", "--directory").Fields(ctx)
	others = slices.DeleteFunc(others, func(path string) bool { _, found := placed[strings.TrimSuffix(path, "/")]; return found })
	if err != nil || len(others) == 0 {
		return err
	}
	dotted := make([]string, len(others)) // or git would take a leading colon for magic
	for i, path := range others {
		dotted[i] = "./" + path
	}
	ignored, _ := c.repo.Git("check-ignore", "-z", "--stdin").Globs().InputPaths(dotted).Fields(ctx) // it fails if there are none
	isIgnored := git.NewPathSet(ignored)
	outputHolds := len(ignored) > 0 && !c.tree.changedHands && !c.lostFiles(ctx)
	for _, path := range others {
		if name := strings.TrimSuffix(path, "/"); !c.keeps(name, isIgnored["./"+path], outputHolds) {
			if err := removeAll(c.repo.Abs(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// lostFiles reports whether a file has gone since the last use. A build notices a changed source, but leaves a lost one's output.
func (c *checkout) lostFiles(ctx context.Context) bool {
	if c.previous == c.state.Commit {
		return false
	}
	changes, err := c.repo.Diff(ctx, c.previous, c.state.Commit)
	return err != nil || slices.ContainsFunc(changes, func(change git.Change) bool { return !change.New.Exists() })
}

// keeps decides on one leftover. outputHolds says that what was built last time came from no code that is now absent.
func (c *checkout) keeps(file string, ignored, outputHolds bool) bool {
	t, name := c.tree, c.repo.Abs(file)
	switch {
	case !t.trusted || isLink(name):
		return false
	case path.Base(file) == "__pycache__" && t.justUsed: // Python tells a changed source only by its size and the second of its mtime
		return false
	case isCache(name) && (ignored || disk.Exists(filepath.Join(name, ".gitignore"))): // its tool checks it before use
		return true
	}
	return ignored && outputHolds && c.kindOf(c.repo, file) != data
}
