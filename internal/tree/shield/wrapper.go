package shield

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// GIT_INDEX_FILE applies to every repository that a hook runs git in, so a clone or a test suite would
// write its own index over the shield's. Hooks therefore find a wrapper first on PATH, which uses the
// shield's index in this working tree and in no other.

// The variables that tell the wrapper which index is the shield's.
const (
	// addVariable is for hooks that git runs without GIT_INDEX_FILE. The wrapper sets it for this tree.
	addVariable = "COTENANT_SHIELD_ADD"
	// removeVariable is for hooks that git runs with GIT_INDEX_FILE. The wrapper unsets it for other trees.
	removeVariable = "COTENANT_SHIELD_REMOVE"
)

const wrapperScript = `#!/bin/sh
# Written by cotenant: runs git, with the shield's index only in the working tree that it belongs to.
export GIT_EXEC_PATH=%s
shielded_tree=%s
in_shielded_tree() {
  # Keep only the options that choose a repository, by moving them to the end.
  left=$#
  while [ "$left" -gt 0 ]; do
    case $1 in
    -C | --git-dir) [ "$left" -gt 1 ] || return 1; set -- "$@" "$1" "$2"; shift 2; left=$((left - 2)) ;;
    -c | --work-tree | --namespace | --config-env | --attr-source) [ "$left" -gt 1 ] || return 1; shift 2; left=$((left - 2)) ;;
    --git-dir=*) set -- "$@" "$1"; shift; left=$((left - 1)) ;;
    -*) shift; left=$((left - 1)) ;;
    clone | init | worktree) return 1 ;;
    *) break ;;
    esac
  done
  shift "$left"
  [ "$("$GIT_EXEC_PATH/git" "$@" rev-parse --absolute-git-dir 2>/dev/null </dev/null)" -ef "$shielded_tree" ]
}
if [ -z "$GIT_INDEX_FILE" ]; then
  [ -e "$` + addVariable + `" ] && in_shielded_tree "$@" && export GIT_INDEX_FILE="$` + addVariable + `"
elif [ "$GIT_INDEX_FILE" = "$` + removeVariable + `" ]; then
  in_shielded_tree "$@" || unset GIT_INDEX_FILE
fi
exec "$GIT_EXEC_PATH/git" "$@"
`

// A wrapper is the directory that holds the wrapper script, and the one that holds git's own programs.
type wrapper struct{ dir, gitPrograms string }

// writeWrapper reports false on systems where a script on PATH cannot stand in for git.
// The script is never removed, as a build tool that a hook runs may remember where it found git.
func writeWrapper(ctx context.Context, w *workspace.Workspace) (wrapper, bool, error) {
	if runtime.GOOS == "windows" || strings.ContainsRune(w.StateDir, os.PathListSeparator) {
		return wrapper{}, false, nil
	}
	programs, err := w.Repo.ExecPath(ctx)
	if err != nil || !disk.Exists(filepath.Join(programs, "git")) {
		return wrapper{}, false, err
	}
	script := fmt.Sprintf(wrapperScript, text.ScriptQuote(programs), text.ScriptQuote(w.Repo.Dir))
	made := wrapper{filepath.Join(w.StateDir, "wrappers", record.Name(script)), programs}
	file := filepath.Join(made.dir, "git")
	if !disk.Exists(file) {
		if err := publishExecutable(file, script); err != nil {
			return wrapper{}, false, err
		}
	}
	_, notRunnable := exec.LookPath(file) // as on a file system that is mounted noexec
	return made, notRunnable == nil, nil
}

// publishExecutable makes the file appear with its mode, as another hook may look for it at any moment.
func publishExecutable(file, script string) error {
	draft := file + "." + rand.Text()
	if err := errors.Join(disk.Publish(draft, []byte(script)), os.Chmod(draft, 0o750)); err != nil {
		return err
	}
	return disk.Rename(draft, file)
}

// forChild puts the wrapper first for a hook that cotenant starts itself.
func (w wrapper) forChild() []string {
	return []string{"PATH=" + w.dir + string(os.PathListSeparator) + os.Getenv("PATH")}
}

// forGit puts the wrapper first for a hook that git starts. git puts GIT_EXEC_PATH in front of PATH.
func (w wrapper) forGit() []string {
	return []string{"GIT_EXEC_PATH=" + w.dir, "PATH=" + w.gitPrograms + string(os.PathListSeparator) + os.Getenv("PATH")}
}

// getsIndexFromGit reports whether git sets GIT_INDEX_FILE for an event's hooks.
func getsIndexFromGit(event string) bool {
	commitEvents := []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-merge-commit"}
	return slices.Contains(commitEvents, event) || os.Getenv("GIT_INDEX_FILE") != ""
}

// environment returns the variables that put an event's hooks behind the shield.
// onPath is wrapper.forChild or wrapper.forGit.
func (s *Shield) environment(ctx context.Context, event string, expected hookBehaviour, onPath func(wrapper) []string) ([]string, error) {
	index := s.repo.Index
	if !getsIndexFromGit(event) && !s.hides {
		return nil, nil
	}
	made, usable, err := writeWrapper(ctx, s.workspace)
	switch {
	case err != nil:
		return nil, err
	case usable && getsIndexFromGit(event):
		return append(onPath(made), "GIT_INDEX_FILE="+index, removeVariable+"="+index), nil
	case usable:
		return append(onPath(made), addVariable+"="+index), nil
	case getsIndexFromGit(event) || expected.framework: // a framework would stash everybody's work without it
		return []string{"GIT_INDEX_FILE=" + index}, nil
	}
	return nil, nil
}
