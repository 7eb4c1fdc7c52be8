package private

import (
	"bytes"
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
)

//go:embed sitecustomize.py
var pythonRedirect []byte

// Run runs cmd in the directory that matches the caller's. Paths into the shared tree,
// among its arguments and its variables, are made to lead into this one.
func (t *Tree) Run(ctx context.Context, cmd *exec.Cmd) error {
	below, found := t.callersDir()
	if !found {
		return failure.New(failure.General,
			"the private tree has no directory %s, as nothing in it is committed or yours; nothing was run",
			text.Name(below)).
			Fix("run this from a directory above it, or name its files: cotenant try FILE... -- COMMAND")
	}
	cmd.Dir = t.Repo().Abs(below)
	// An ignored tool that was found on PATH, as in bin/, is run from there. A neighbour's new script is not.
	program := t.paths.rewrite(cmd.Path)
	inTree, _ := t.w.Paths.InTree(cmd.Path)
	if program == cmd.Path || disk.Exists(program) || filepath.IsAbs(cmd.Args[0]) || !t.w.Repo.Ignores(ctx, inTree) {
		cmd.Path = program
	}
	for i, arg := range cmd.Args {
		cmd.Args[i] = t.paths.rewrite(arg)
	}
	if err := t.Enter(cmd); err != nil {
		return err
	}
	return proc.Wrap(ctx, cmd)
}

// callersDir returns the caller's directory as a path from the root, and whether the tree has that directory.
func (t *Tree) callersDir() (below string, found bool) {
	below, _ = disk.Within(t.w.Repo.Root, t.w.Paths.Dir)
	return below, disk.IsDir(t.Repo().Abs(below))
}

// Enter makes the variables of cmd lead into the tree. It also gives cmd a share in the tree's lock,
// so that nobody refills the tree under cmd if this process is killed.
func (t *Tree) Enter(cmd *exec.Cmd) error {
	python := t.slot.file("python")
	if redirect := filepath.Join(python, "sitecustomize.py"); !hasContent(redirect, pythonRedirect) {
		if err := disk.Publish(redirect, pythonRedirect); err != nil {
			return cannotMake(err)
		}
	}
	var env []string
	pythonPath := python
	for _, variable := range cmd.Environ() {
		switch name, value, _ := strings.Cut(variable, "="); {
		case slices.Contains(git.RepositoryVariables, name):
		case name == "PYTHONPATH" && value != "":
			pythonPath += string(os.PathListSeparator) + t.paths.rewrite(value)
		case name == "CARGO_TARGET_DIR" && filepath.IsAbs(value):
			// cargo judges earlier output by mtimes, whichever tree built it.
			env = append(env, name+"="+t.slot.file("cargo"))
		default:
			env = append(env, name+"="+t.paths.rewrite(value))
		}
	}
	cmd.Env = append(env, "PWD="+cmd.Dir, "PYTHONPATH="+pythonPath,
		"COTENANT_SHARED_TREE="+t.w.Repo.Root, "COTENANT_PRIVATE_TREE="+t.Repo().Root)
	// uv run would bring the packages, which are shared, in line with this tree's lock file.
	if disk.Exists(t.w.Repo.Abs(".venv")) {
		cmd.Env = append(cmd.Env, "UV_NO_SYNC=1")
	}
	t.lock.Share(cmd)
	return nil
}

func hasContent(name string, want []byte) bool {
	content, _ := os.ReadFile(name)
	return bytes.Equal(content, want)
}
