package private

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// hookSettings match the files and directories, at the root, that configure hook managers.
var hookSettings = []string{
	".pre-commit-config.y*ml", "prek.toml", "lefthook*.*", ".lefthook*", ".config/lefthook*", ".lintstagedrc*",
	"lint-staged.config.*",
}

// addHookFiles has the checkout take the hooks' files that its commit turns out to lack, as a hook would pass in
// silence without one. A new file that is surely a neighbour's stays out, like the rest of that writer's work.
func (c *checkout) addHookFiles(ctx context.Context, wanted placements, shared *git.Status) error {
	t := c.tree
	if t.exported {
		return nil
	}
	var uncommitted []git.Entry
	for _, file := range c.hookFiles() {
		wanted[file] = placement{kind: data, hookFile: true}
		if entry, found := shared.Find(file); found && !entry.Ignored {
			uncommitted = append(uncommitted, entry)
		}
	}
	if len(uncommitted) == 0 {
		return nil
	}
	files, err := attribution.Inspect(ctx, c.workspace(), uncommitted)
	for _, file := range files {
		credit, whole := file.Credit(), path.Join(c.path, file.Path)
		isSure := len(credit.Writers) > 0 && !credit.Unknown && !credit.Unsure && !credit.MayBeSave
		switch entry, _ := shared.Find(file.Path); {
		case entry.Head.Exists(): // the tree has the commit's
			if c.path == "." && slices.ContainsFunc(credit.Writers, t.w.Owns) {
				t.hookFilesEdited = append(t.hookFilesEdited, whole)
			}
		case isSure && len(lists.Filter(credit.Writers, t.isNeighbour)) == len(credit.Writers):
			delete(wanted, file.Path)
			t.hookFilesLeft = append(t.hookFilesLeft, whole)
		default:
			t.hookFilesTaken = append(t.hookFilesTaken, whole)
		}
	}
	return err
}

// NeighboursHookFiles lists the hooks and their settings that the tree lacks for being a neighbour's new files.
func (t *Tree) NeighboursHookFiles() []string {
	return lists.Filter(t.hookFilesLeft, func(file string) bool { return !disk.Exists(t.Repo().Abs(file)) })
}

// noteHookFiles says which uncommitted files the hooks are made of, and which they do without.
func (t *Tree) noteHookFiles(content Content) {
	if left := t.NeighboursHookFiles(); len(left) > 0 {
		t.w.Console.Warn("the hooks run without %s, which a neighbour has made and not committed",
			text.Some(t.w.Paths.AllTyped(left), 5))
	}
	changed := git.NewPathSet(git.ChangedPaths(content.Changes))
	edited := lists.Filter(t.hookFilesEdited, func(file string) bool { return !changed[file] && !t.top.holdsAsOnDisk(file) })
	if len(edited) > 0 {
		t.w.Console.Note("the hooks run as committed, without your change to %s; it counts once a commit has it",
			text.Some(t.w.Paths.AllTyped(edited), 5))
	}
	taken := lists.Filter(t.hookFilesTaken, func(file string) bool { return slices.Contains(t.top.state.Placed, file) })
	if len(taken) > 0 {
		t.w.Console.Note("the hooks run with the uncommitted %s", text.Some(t.w.Paths.AllTyped(taken), 5))
	}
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
	if inside, found := (console.Paths{Repo: c.shared}).InTree(dir); found && dir != "" && inside != "." {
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
