package private

import (
	"bytes"
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/store/record"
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
	for i, arg := range cmd.Args {
		t.paths.learn(arg)
		cmd.Args[i] = t.paths.rewrite(arg)
	}
	if err := t.Enter(cmd); err != nil {
		return err
	}
	t.findProgram(cmd)
	leave := t.slot.markLingering(cmd)
	defer leave()
	return proc.Wrap(ctx, cmd)
}

// findProgram looks a command's program up again, as its PATH and its directory are now the tree's.
func (t *Tree) findProgram(cmd *exec.Cmd) {
	name := cmd.Args[0]
	if cmd.Path = t.paths.rewrite(cmd.Path); filepath.Base(name) != name {
		return
	}
	cmd.Path, cmd.Err = name, &exec.Error{Name: name, Err: exec.ErrNotFound}
	for _, dir := range filepath.SplitList(lookUp(cmd.Env, "PATH")) {
		if found, err := exec.LookPath(filepath.Join(disk.From(cmd.Dir, dir), name)); err == nil {
			cmd.Path, cmd.Err = t.paths.lead(found), nil // a link on PATH may lead into the shared tree
			return
		}
	}
}

// lookUp returns the value of a variable, whose name has any case on Windows.
func lookUp(env []string, wanted string) string {
	for _, variable := range slices.Backward(env) {
		name, value, _ := strings.Cut(variable, "=")
		if name == wanted || runtime.GOOS == "windows" && strings.EqualFold(name, wanted) {
			return value
		}
	}
	return ""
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
			return t.cannotMake(err)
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
	cmd.Env = append(cmd.Env, t.toolVariables(cmd.Env)...)
	t.lock.Share(cmd)
	return nil
}

// toolVariables keep what tools do in this tree apart from the checkout, and from other trees.
func (t *Tree) toolVariables(env []string) []string {
	number := filepath.Base(string(t.slot))
	variables := []string{
		"COTENANT_TREE=" + number,
		// By default Compose goes by the directory's name, and would replace the checkout's containers and volumes.
		"COMPOSE_PROJECT_NAME=cotenant-" + record.Name(t.w.Repo.Root)[:8] + "-" + number,
		// By default uv installs hard links to its cache, as it did in the checkout. A write to one would reach all.
		"UV_LINK_MODE=copy",
	}
	variables = append(variables, t.pnpmVariables()...)
	// uv run would bring an environment outside the checkout in line with this tree.
	environment := lookUp(env, "UV_PROJECT_ENVIRONMENT")
	if _, inside := disk.Within(t.paths.private, environment); filepath.IsAbs(environment) && !inside {
		variables = append(variables, "UV_NO_SYNC=1")
	}
	return variables
}

func hasContent(name string, want []byte) bool {
	content, _ := os.ReadFile(name)
	return bytes.Equal(content, want)
}
