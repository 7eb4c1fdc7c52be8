package hookrun

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// GIT_INDEX_FILE applies to every repository that a hook runs git in, so a clone or a test suite would
// write its own index over the mask. Hooks therefore find a wrapper first on PATH, which uses the mask in
// this working tree and in no other.

// The variables that give the wrapper the path of the mask.
const (
	// addVariable is for hooks that git runs without GIT_INDEX_FILE. The wrapper sets that for this tree.
	addVariable = "COTENANT_MASK_ADD"
	// hideVariable is addVariable for hooks that follow an operation. What these stage and commit goes through
	// the real index, where cotenant's checks see it, and cotenant's own commands are not masked either.
	hideVariable = "COTENANT_MASK_HIDE"
	// removeVariable is for hooks that git runs with GIT_INDEX_FILE. The wrapper unsets that for other trees.
	removeVariable = "COTENANT_MASK_REMOVE"
)

const wrapperScript = `#!/bin/sh
# Written by cotenant: runs git, with the masked index only in the working tree that it belongs to.
export GIT_EXEC_PATH=%s
masked_tree=%s
in_masked_tree() {
  # Keep only the options that choose a repository, by moving them to the end.
  left=$# subcommand=
  while [ "$left" -gt 0 ]; do
    case $1 in
    -C | --git-dir) [ "$left" -gt 1 ] || return 1; set -- "$@" "$1" "$2"; shift 2; left=$((left - 2)) ;;
    -c | --work-tree | --namespace | --config-env | --attr-source)
      [ "$left" -gt 1 ] || return 1; shift 2; left=$((left - 2)) ;;
    --git-dir=*) set -- "$@" "$1"; shift; left=$((left - 1)) ;;
    -*) shift; left=$((left - 1)) ;;
    clone | init | worktree) return 1 ;;
    *) subcommand=$1; break ;;
    esac
  done
  shift "$left"
  [ "$("$GIT_EXEC_PATH/git" "$@" rev-parse --absolute-git-dir 2>/dev/null </dev/null)" -ef "$masked_tree" ]
}
if [ -n "$GIT_INDEX_FILE" ]; then
  [ "$GIT_INDEX_FILE" != "$` + removeVariable + `" ] || in_masked_tree "$@" || unset GIT_INDEX_FILE
elif [ -e "$` + addVariable + `" ]; then
  in_masked_tree "$@" && export GIT_INDEX_FILE="$` + addVariable + `"
elif [ -e "$` + hideVariable + `" ] && [ -z "$` + git.InsideVariable + `" ] && in_masked_tree "$@"; then
  case $subcommand in
  add | stage | rm | mv | commit | push) ;;
  *) export GIT_INDEX_FILE="$` + hideVariable + `" ;;
  esac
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
	if err := disk.Publish(draft, []byte(script)); err != nil {
		return err
	}
	if err := os.Chmod(draft, 0o750); err != nil {
		return err
	}
	return disk.Rename(draft, file)
}

// firstOnPath returns the variables under which a call's hooks find the wrapper before git.
func (w wrapper) firstOnPath(call Call) []string {
	rest := string(os.PathListSeparator) + os.Getenv("PATH")
	if call.Chain != nil {
		return []string{"PATH=" + w.dir + rest}
	}
	// These hooks are started by git, which puts GIT_EXEC_PATH in front of PATH.
	return []string{"GIT_EXEC_PATH=" + w.dir, "PATH=" + w.gitPrograms + rest}
}

// environment returns the variables that put a call's hooks behind the mask.
func (m *mask) environment(ctx context.Context, call Call) ([]string, error) {
	made, usable, err := writeWrapper(ctx, m.w)
	if err != nil {
		return nil, err
	}
	index, rule := m.copy.Index, call.Event.rule()
	namesIndex := rule.onCommit || os.Getenv("GIT_INDEX_FILE") != ""
	switch {
	case usable && rule.place == afterwards:
		return append(made.firstOnPath(call), "GIT_INDEX_FILE", hideVariable+"="+index), nil
	case usable && namesIndex:
		return append(made.firstOnPath(call), "GIT_INDEX_FILE="+index, removeVariable+"="+index), nil
	case usable:
		return append(made.firstOnPath(call), addVariable+"="+index), nil
	case namesIndex || m.expected.framework: // without the mask a framework would stash everybody's work
		// A cotenant command in the hook would take the mask for the real index, so it must refuse.
		return []string{"GIT_INDEX_FILE=" + index, insideVariable(m.w.Repo)}, nil
	}
	return nil, nil
}
