package private

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/cotenant/cotenant/internal/store/replica"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A private tree is a repository of its own, made afresh for each use. It borrows the shared one's objects, and
// has copies of its settings, refs and hooks. So a commit, a reset, a stash or a gc there reaches nothing shared.

// What a private git directory takes from the shared one.
var (
	copiedState = []string{"hooks", "info", "shallow", "cotenant/hooks", "git-crypt", "crypt"} // the last two are keys
	// operationState tells hooks of a merge or the like in progress.
	operationState = []string{
		"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "ORIG_HEAD",
		"rebase-merge", "rebase-apply",
	}
)

func (c *checkout) makeGitDir(ctx context.Context, root string) error {
	dir := filepath.Join(root, ".git")
	files, err := c.refs(ctx)
	if err != nil {
		return err
	}
	if err := disk.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "refs"), 0o777); err != nil {
		return err
	}
	files["HEAD"] = "ref: refs/heads/unborn\n" // setHead names the real one
	largeFiles, err := c.largeFileStore()
	if err != nil {
		return err
	}
	config, err := c.configFiles(ctx, largeFiles)
	if err != nil {
		return err
	}
	maps.Copy(files, config)
	files["objects/info/alternates"] = strings.Join(c.shared.ObjectDirs(), "\n") + "\n"
	files["cotenant/"+workspace.SharedRootFile] = c.shared.Root
	for name, content := range files {
		if err := writeFile(filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	if err := c.tree.copyState(ctx, c.shared.CommonDir, dir, copiedState); err != nil {
		return err
	}
	// Each worktree has its own patterns.
	return c.tree.copyState(ctx, c.shared.Dir, dir, []string{"info/sparse-checkout"})
}

// copyState copies those of some names that exist from one git directory to another.
func (t *Tree) copyState(ctx context.Context, from, to string, names []string) error {
	var roots []replica.Root
	for _, name := range names {
		root := replica.Root{Name: ".git/" + name, From: filepath.Join(from, name), To: filepath.Join(to, name)}
		if name == "info" { // files are written into it, so it must not become a link
			root.From, _ = filepath.EvalSymlinks(root.From)
		}
		if disk.Exists(root.From) {
			if err := os.MkdirAll(filepath.Dir(root.To), 0o777); err != nil {
				return err
			}
			roots = append(roots, root)
		}
	}
	copier := t.copier()
	copier.Choose = func(file string, _ bool) replica.Choice {
		if strings.HasSuffix(file, ".sample") {
			return replica.Leave
		}
		return replica.Copy
	}
	outcome, err := copier.Sync(ctx, &replica.Manifest{}, roots)
	if err == nil && len(outcome.LeftOut) > 0 { // it may be a hook
		err = outcome.LeftOut[0].Cause
	}
	return err
}

// refs returns the files, by name, that hold a copy of the shared refs. The stash stays behind.
func (c *checkout) refs(ctx context.Context) (map[string]string, error) {
	listed, err := c.shared.Git("for-each-ref", "--format=%(objectname) %(refname) %(symref)").Line(ctx)
	files := map[string]string{}
	var packed strings.Builder
	for line := range strings.Lines(listed) {
		switch fields := strings.Split(strings.TrimSuffix(line, "\n"), " "); {
		case len(fields) < 3 || fields[1] == "refs/stash":
		case fields[2] != "":
			files[fields[1]] = "ref: " + fields[2] + "\n"
		default:
			packed.WriteString(fields[0] + " " + fields[1] + "\n")
		}
	}
	files["packed-refs"] = packed.String()
	return files, err
}

func (c *checkout) setHead(ctx context.Context, content Content) error {
	head, ref := content.Parent+"\n", "refs/heads/"+content.Branch
	if content.Branch != "" && content.Parent != "" {
		if err := writeFile(filepath.Join(c.repo.Dir, ref), head); err != nil {
			return err
		}
	}
	if content.Branch != "" {
		head = "ref: " + ref + "\n"
	}
	if content.Committing {
		if err := c.tree.copyState(ctx, c.shared.Dir, c.repo.Dir, operationState); err != nil {
			return err
		}
	}
	return writeFile(filepath.Join(c.repo.Dir, "HEAD"), head)
}

func writeFile(name, content string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(content), 0o666)
}
