package hooks_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/hooks"
)

// The installed hooks run the program that called Install, so it must pass
// "hook EVENT" on to [hooks.RunGit], as cotenant does.
func ExampleInstall() {
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"} {
		_ = os.Unsetenv(name) // as in git, these would win over the directory
	}
	dir, err := os.MkdirTemp("", "example-")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	for _, args := range [][]string{{"init", "--template="}, {"config", "core.hooksPath", ".git/hooks"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = dir, []string{"HOME=" + dir}
		if err := git.Run(); err != nil {
			log.Panic(err)
		}
	}

	options := hooks.InstallOptions{NoReferenceTransaction: true}
	changes, err := hooks.Install(context.Background(), hooks.Caller{Dir: dir}, options)
	if err != nil {
		log.Panic(err)
	}
	for _, change := range changes {
		if hook, isFile := strings.CutPrefix(change, "installed "); isFile {
			fmt.Println(filepath.Base(hook))
		}
	}
	// Output:
	// post-index-change
	// pre-commit
	// pre-push
}
