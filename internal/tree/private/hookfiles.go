package private

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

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
