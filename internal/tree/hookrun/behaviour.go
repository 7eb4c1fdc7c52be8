package hookrun

import (
	"os"
	"path/filepath"
)

// A behaviour is what hooks are expected to do to the tree, judging by their scripts. It decides what the mask hides.
type behaviour struct {
	// framework hooks stash every unstaged change, and fail if any file changes while they run.
	framework bool
	// resets is set for hooks that run git reset --hard when a task fails, as lint-staged does.
	resets bool
	// restages is set for hooks that git add the files of the commit, and check none out.
	restages bool
}

func (r *Runner) behaviourOf(call Call) behaviour {
	if call.Chain == nil {
		script, _ := r.scripts(call.Event)
		return behaviourOfScript(script, r.w.Repo.Root)
	}
	// git runs the config hooks itself, and a framework that has called cotenant is not in the chain.
	return behaviourOfScript(call.Chain.scripts(), r.w.Repo.Root)
}

func behaviourOfScript(script []byte, root string) behaviour {
	starter := script // the text that may start lint-staged
	if !mentions(script, "lint-staged") && mentions(script, "npm", "yarn", "bun ") {
		starter, _ = os.ReadFile(filepath.Join(root, "package.json"))
	}
	lintStaged := mentions(starter, "lint-staged")
	lintStagedReverts := lintStaged && !mentions(starter, "--no-stash", "--no-revert")
	adds := lintStaged || mentions(script, "lefthook", "git add")
	return behaviour{
		framework: IsFramework(script),
		resets:    lintStagedReverts || mentions(script, "reset --hard"),
		restages:  adds && !mentions(script, "git checkout", "git restore"),
	}
}
