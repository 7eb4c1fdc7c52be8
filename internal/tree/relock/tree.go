package relock

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
)

// A tree holds a commit's files, for one package manager to work on. Unlike the trees of package private, it has no
// installed packages and no link to the checkout, so the manager can neither read nor change those.
type tree struct {
	lock *Lock
	root string
}

func (l *Lock) newTree(ctx context.Context) (*tree, error) {
	scratch, err := l.w.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	index := l.w.Repo.WithIndex(filepath.Join(scratch, "index"))
	if err := l.fillIndex(ctx, index); err != nil {
		return nil, err
	}
	committed, err := index.IndexBlobs(ctx)
	if err != nil {
		return nil, err
	}
	inputs, leavesCheckout := l.inputs(slices.Collect(maps.Keys(committed)))
	parent := "" // the system's, as in the checkout a manager would take the tree for a member of its workspace
	if leavesCheckout {
		parent = filepath.Dir(l.w.Repo.Root) // only from there does ../other lead to the same place
	}
	t := &tree{lock: l}
	if t.root, err = os.MkdirTemp(parent, "cotenant-relock-"); err != nil {
		return nil, err
	}
	if err := t.fill(ctx, index, inputs); err != nil {
		t.remove()
		return nil, err
	}
	return t, nil
}

func (l *Lock) fillIndex(ctx context.Context, index *git.Repo) error {
	head, changes := l.commit.Status.Head, l.commit.Changes
	if branch, has := l.w.Journal.BranchOf(l.w.Writer); has {
		view, err := branches.View(ctx, l.w, branch, head)
		if err != nil {
			return err
		}
		changes = git.Combine(view, changes)
	}
	return index.ResetIndex(ctx, head, changes)
}

// inputs lists the settings and local packages in the checkout that the manager may read, and reports whether it
// reads any outside the checkout.
func (l *Lock) inputs(committed []string) (inputs []string, leavesCheckout bool) {
	read := func(file, base string) {
		content, _ := os.ReadFile(l.w.Repo.Abs(file)) // what is missing names nothing
		for _, mentioned := range packagers.PathsIn(content) {
			if target := path.Join(base, mentioned); filepath.IsAbs(mentioned) || !filepath.IsLocal(target) {
				leavesCheckout = true
			} else {
				inputs = append(inputs, target)
			}
		}
	}
	read(l.File.Path, l.dir())
	dirs := l.projectDirs(l.File.Path, committed)
	for _, file := range committed {
		if dirs[path.Dir(file)] && l.packager.IsManifest(file) {
			read(file, path.Dir(file))
		}
	}
	for dir := l.dir(); ; dir = path.Dir(dir) {
		for _, name := range l.packager.Recipe.Settings {
			inputs = append(inputs, path.Join(dir, name))
			read(path.Join(dir, name), dir)
		}
		if dir == "." {
			return lists.Distinct(inputs), leavesCheckout
		}
	}
}

// fill checks the commit out, and copies the inputs that no commit holds: ignored files and submodules.
func (t *tree) fill(ctx context.Context, index *git.Repo, inputs []string) error {
	repo := t.lock.w.Repo
	// Git LFS would otherwise fetch every large file that the checkout has done without.
	checkout := index.Git("checkout-index", "--all", "--prefix="+filepath.ToSlash(t.root)+"/")
	if err := checkout.Env("GIT_LFS_SKIP_SMUDGE=1").Run(ctx); err != nil {
		return err
	}
	for _, input := range inputs {
		if !disk.Exists(repo.Abs(input)) || isInstalled(input) {
			continue
		}
		ignored := !disk.Exists(t.abs(input)) && repo.Ignores(ctx, input)
		if !ignored && !t.inSubmodule(input) {
			continue
		}
		if err := t.copyIn(input); err != nil {
			return err
		}
	}
	return nil
}

func isInstalled(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool {
		return slices.Contains([]string{".git", "node_modules", ".venv", "target"}, name)
	})
}

func (t *tree) inSubmodule(file string) bool {
	for dir := file; dir != "."; dir = path.Dir(dir) {
		if disk.Exists(t.lock.w.Repo.Abs(dir + "/.git")) {
			return true
		}
	}
	return false
}

// copyIn copies a file or a directory from the checkout. A link to a file becomes a copy of that file.
func (t *tree) copyIn(input string) error {
	checkout := os.DirFS(t.lock.w.Repo.Root)
	return fs.WalkDir(checkout, input, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && isInstalled(name):
			return fs.SkipDir
		}
		if info, err := fs.Stat(checkout, name); err != nil || !info.Mode().IsRegular() || isInstalled(name) {
			return nil //nolint:nilerr // a link that leads nowhere is no input
		}
		content, err := fs.ReadFile(checkout, name)
		if err != nil {
			return err
		}
		return t.write(name, content)
	})
}

// write stays inside the tree even where the commit has a link that leads out of it.
func (t *tree) write(file string, content []byte) error {
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(file), 0o700); err != nil {
		return err
	}
	return root.WriteFile(file, content, 0o600)
}

func (t *tree) abs(file string) string { return filepath.Join(t.root, filepath.FromSlash(file)) }

func (t *tree) remove() { _ = os.RemoveAll(t.root) } // the result is good even if some files stay

// run starts a command on a content of the lock file. It returns what the command printed, and made of the file.
func (t *tree) run(ctx context.Context, command []string, start []byte) (printed, made []byte, err error) {
	lock, recipe := t.lock, t.lock.packager.Recipe
	if err := t.write(lock.File.Path, start); err != nil {
		return nil, nil, err
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.abs(lock.dir()), &stdout, &stderr
	awayFromCheckout := []string{"PWD=" + cmd.Dir, "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}
	cmd.Env = git.Environment(append(awayFromCheckout, recipe.Env...)...)
	if err := proc.Wrap(ctx, cmd); errors.Is(err, proc.ErrInterrupted) {
		return nil, nil, err
	} else if err != nil {
		said := string(t.asInCheckout(append(stderr.Bytes(), stdout.Bytes()...)))
		return nil, nil, failure.From(err).Show(lastLines(said))
	}
	if made, err = os.ReadFile(t.abs(lock.File.Path)); err != nil {
		return nil, nil, fmt.Errorf("%s left no lock file: %w", command[0], err)
	}
	return stdout.Bytes(), t.asInCheckout(made), nil
}

// asInCheckout takes the tree's path and name out of a text. npm names a nameless project after its directory.
func (t *tree) asInCheckout(content []byte) []byte {
	checkout := t.lock.w.Repo.Root
	replacer := strings.NewReplacer(t.root, checkout, filepath.Base(t.root), filepath.Base(checkout))
	return []byte(replacer.Replace(string(content)))
}

// lastLines returns the end of a program's messages, indented and safe for a terminal.
func lastLines(said string) (shown string) {
	const most = 12
	all := slices.Collect(strings.Lines(text.Block(text.MaskSecrets(strings.TrimSpace(said)))))
	for _, line := range all[max(0, len(all)-most):] {
		shown += "  " + strings.TrimRight(line, "\n") + "\n"
	}
	return shown
}
