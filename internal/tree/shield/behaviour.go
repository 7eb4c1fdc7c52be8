package shield

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
)

// hookBehaviour is what hooks are expected to do to the tree, judging by their scripts. It decides what is marked, and how.
type hookBehaviour struct {
	// framework: they stash every unstaged change, and fail if any file changes while they run.
	framework bool
	// resets: they run git reset --hard when a task fails, as lint-staged does.
	resets bool
	// restages: they git add the files of the commit, and check none out.
	restages bool
}

// IsFramework reports whether a hook script or command runs pre-commit or prek.
// Those fail when any file changes while they run, so everything outside the commit must be hidden from them.
func IsFramework(script []byte) bool {
	return mentions(script, "hook-impl", "pre-commit run", "pre_commit", "prek run")
}

func behaviourOf(script []byte, root string) hookBehaviour {
	lintStaged, reverts := mentions(script, "lint-staged"), !mentions(script, "--no-stash", "--no-revert")
	if !lintStaged && mentions(script, "npm", "yarn", "bun ") {
		manifest, _ := os.ReadFile(filepath.Join(root, "package.json"))
		lintStaged, reverts = mentions(manifest, "lint-staged"), !mentions(manifest, "--no-stash", "--no-revert")
	}
	return hookBehaviour{
		framework: IsFramework(script),
		resets:    lintStaged && reverts || mentions(script, "reset --hard"),
		restages:  (lintStaged || mentions(script, "lefthook", "git add")) && !mentions(script, "git checkout", "git restore"),
	}
}

func mentions(script []byte, signs ...string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(script, []byte(sign)) })
}
