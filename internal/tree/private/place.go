package private

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// A placement is how something that git does not track gets from the shared tree into a private one.
type placement int

const (
	byLink  placement = iota
	byFiles           // real directories of links, so that deleting or adding a file there changes nothing shared
	byEntries
	byCopy
)

// placements says, by path, what a checkout of commit takes from the shared tree.
func (c *checkout) placements(ctx context.Context, commit string, shared *git.Status) (map[string]placement, error) {
	wanted := map[string]placement{}
	for _, entry := range shared.Entries {
		if entry.Ignored {
			c.placeIgnored(entry.Path, wanted)
		}
	}
	if c.tree.exported {
		// Tools and settings, such as node_modules/.bin on PATH, are used where they are, and cannot get deployed.
		for file := range wanted {
			c.tree.paths.unchanged = append(c.tree.paths.unchanged, path.Join(c.path, file))
		}
		return nil, nil
	}
	// Without its own files a hook manager would pass in silence.
	for _, file := range c.hookFiles() {
		wanted[file] = byCopy
	}
	tracked, err := c.repo.BlobsAt(ctx, commit, slices.Collect(maps.Keys(wanted)))
	for file := range tracked {
		for ; file != "."; file = path.Dir(file) {
			delete(wanted, file)
		}
	}
	// A hook's file may lie in an ignored directory, which then brings it along.
	maps.DeleteFunc(wanted, func(file string, _ placement) bool {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if _, placed := wanted[dir]; placed {
				return true
			}
		}
		return false
	})
	return wanted, err
}

func (c *checkout) placeIgnored(file string, wanted map[string]placement) {
	settings, whole := c.tree.w.Config.Try, path.Join(c.path, file)
	switch kind := c.kindOf(c.shared, file); {
	case kind == dependencies, kind == data && settings.Private.ReachInto(whole):
		wanted[file] = byEntries
	case kind == data && disk.IsDir(c.shared.Abs(file)) && !settings.Share.MatchEntry(whole, true):
		wanted[file] = byFiles
	case kind == data:
		wanted[file] = byLink
	case settings.Share.ReachInto(whole):
		entries, _ := os.ReadDir(c.shared.Abs(file))
		for _, entry := range entries {
			inner := whole + "/" + entry.Name()
			if settings.Share.MatchEntry(inner, entry.IsDir()) || settings.Share.ReachInto(inner) {
				c.placeIgnored(file+"/"+entry.Name(), wanted)
			}
		}
	default:
		c.tree.unshared = append(c.tree.unshared, whole)
	}
}

// hookSettings match the files and directories, at the root, that configure hook managers.
var hookSettings = []string{
	".pre-commit-config.y*ml", "prek.toml", "lefthook*.*", ".lefthook*", ".config/lefthook*", ".lintstagedrc*",
	"lint-staged.config.*",
}

// hookFiles lists the files in the shared tree that its hooks are made of.
func (c *checkout) hookFiles() []string {
	var roots, files []string
	tree := os.DirFS(c.shared.Root)
	for _, pattern := range hookSettings {
		matches, _ := fs.Glob(tree, pattern) // the patterns are valid
		roots = append(roots, matches...)
	}
	dir := c.shared.HooksDir(c.settings)
	if git.IsHuskyDir(dir) {
		dir = filepath.Dir(dir)
	}
	if inside, found := (console.Paths{Root: c.shared.Root}).InTree(dir); found && dir != "" && inside != "." {
		roots = append(roots, inside)
	}
	for _, root := range roots {
		// A missing hook is noticed before it is run.
		_ = fs.WalkDir(tree, root, func(file string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && c.isHookFile(root, file) {
				files = append(files, file)
			}
			return nil
		})
	}
	return files
}

// isHookFile keeps a neighbour's new script out where core.hooksPath is a folder such as scripts/,
// which holds more than hooks.
func (c *checkout) isHookFile(root, file string) bool {
	name := strings.ToLower(root)
	holdsOnlyHooks := strings.Contains(name, "hook") || strings.Contains(name, "husky")
	return root == file || holdsOnlyHooks || !strings.Contains(path.Base(file), ".")
}

// place makes the links and copies, and has git ignore them: the rule dir/ does not match a link.
func (c *checkout) place(wanted map[string]placement) error {
	c.state.Placed = nil
	rules := "\n"
	for _, file := range slices.Sorted(maps.Keys(wanted)) {
		from, to := c.shared.Abs(file), c.repo.Abs(file)
		if !c.makeParents(file, wanted[file] == byCopy) {
			continue
		}
		var err error
		switch {
		case wanted[file] == byCopy:
			err = c.tree.copyAll(from, to)
		case wanted[file] == byEntries:
			err = c.tree.mirror(from, to, true)
		case wanted[file] == byFiles:
			err = c.tree.linkFiles(from, to, new(mostLinkedFiles))
		case isLink(from):
			err = c.tree.copyLink(from, to)
		default:
			err = link(from, to)
		}
		if err != nil {
			return err
		}
		c.state.Placed = append(c.state.Placed, file)
		literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
		rules += "/" + literal.Replace(file) + "\n"
	}
	exclude := filepath.Join(c.repo.Dir, "info", "exclude")
	inherited, _ := os.ReadFile(exclude)
	if err := disk.Remove(exclude); err != nil { // it may be a link to the shared one
		return err
	}
	return writeFile(exclude, string(inherited)+rules)
}

// makeParents reports whether a path has a real directory to go in.
// It makes a missing one, unless that would be a neighbour's new package.
func (c *checkout) makeParents(file string, always bool) bool {
	dir := path.Dir(file)
	if dir == "." || c.isReachable(file) {
		return true
	}
	if !always && packagers.HoldsDependencies(path.Base(file)) {
		return false
	}
	return c.makeParents(dir, true) && os.Mkdir(c.repo.Abs(dir), 0o777) == nil
}
