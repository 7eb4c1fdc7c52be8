package private

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A private tree is a repository of its own, made afresh for each use. It borrows the shared one's objects and
// settings, and has copies of its refs and hooks. So a commit, a reset, a stash or a gc there reaches nothing shared.

// What a private git directory takes from the shared one.
var (
	copiedState = []string{"hooks", "info", "shallow", "cotenant/hooks"}
	linkedState = []string{"lfs", "git-crypt", "crypt"} // the stores and keys of filters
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
	if err := removeAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "refs"), 0o777); err != nil {
		return err
	}
	files["HEAD"] = "ref: refs/heads/unborn\n" // setHead names the real one
	files["config"] = c.config(ctx)
	files["objects/info/alternates"] = filepath.Join(c.shared.CommonDir, "objects") + "\n"
	files["cotenant/"+workspace.SharedRootFile] = c.shared.Root
	for name, content := range files {
		if err := writeFile(filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	for _, name := range copiedState {
		from := filepath.Join(c.shared.CommonDir, name)
		if name == "info" { // files are written into it, so it must not become a link
			from, _ = filepath.EvalSymlinks(from)
		}
		if err := c.tree.copyAll(from, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	for _, name := range linkedState {
		if from := filepath.Join(c.shared.CommonDir, name); disk.Exists(from) {
			if err := link(from, filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	// Each worktree has its own patterns.
	patterns := filepath.Join("info", "sparse-checkout")
	return c.tree.copyAll(filepath.Join(c.shared.Dir, patterns), filepath.Join(dir, patterns))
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

func (c *checkout) config(ctx context.Context) string {
	var out strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	set := func(key, value string) {
		section, name, _ := strings.Cut(key, ".")
		fmt.Fprintf(&out, "[%s]\n\t%s = \"%s\"\n", section, name, quote.Replace(value))
	}
	set("core.repositoryformatversion", "1")
	// git reads these from no included file.
	for _, key := range []string{"extensions.objectformat", "extensions.partialclone"} {
		if value := c.settings.Get(key); value != "" {
			set(key, value)
		}
	}
	included := append(c.conditionalIncludes(ctx), filepath.Join(c.shared.CommonDir, "config"))
	if c.settings.Bool("extensions.worktreeconfig") {
		included = append(included, filepath.Join(c.shared.Dir, "config.worktree"))
	}
	for _, file := range included {
		set("include.path", file)
	}
	// None of these would pay off in a directory that is made afresh, and some would leave a process running.
	for _, key := range []string{
		"core.bare", "core.fsmonitor", "core.untrackedcache", "core.splitindex", "core.ignorestat", "index.sparse",
		"maintenance.auto",
	} {
		set(key, "false")
	}
	set("gc.auto", "0")
	if c.tree.exported {
		set("core.sparsecheckout", "false")
	}
	if dir := c.hooksPath(); dir != "" {
		set("core.hookspath", dir)
	}
	return out.String()
}

// conditionalIncludes lists the files that the user's settings include for the shared repository's place,
// such as a work identity.
func (c *checkout) conditionalIncludes(ctx context.Context) []string {
	goesByPlace := func(s git.Setting) bool { return strings.HasPrefix(s.Key, "includeif.gitdir") }
	if !slices.ContainsFunc(c.settings, goesByPlace) {
		return nil
	}
	origins := func(call *git.Call) (files []string) {
		fields, _ := call.Fields(ctx) // there may be no global settings
		for pair := range slices.Chunk(fields, 2) {
			file, isFile := strings.CutPrefix(pair[0], "file:")
			if isFile && filepath.IsAbs(file) && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
		return files
	}
	list := []string{"config", "--global", "--includes", "--list", "--show-origin", "-z"}
	here := origins(c.shared.Git(list...))
	anywhere := origins(git.Anywhere(string(c.tree.slot), list...).Env(git.RepositoryVariables...))
	return lists.Filter(here, func(file string) bool { return !slices.Contains(anywhere, file) })
}

// hooksPath returns what core.hooksPath must be there, or "" if the shared setting will do.
func (c *checkout) hooksPath() string {
	typed, dir := c.settings.Get("core.hookspath"), c.shared.HooksDir(c.settings)
	if typed == "" || filepath.IsLocal(typed) {
		return ""
	}
	return c.tree.paths.rewrite(dir)
}

func (c *checkout) setHead(content Content) error {
	head, ref := content.Parent+"\n", "refs/heads/"+content.Branch
	if content.Branch != "" && content.Parent != "" {
		if err := writeFile(filepath.Join(c.repo.Dir, ref), head); err != nil {
			return err
		}
	}
	if content.Branch != "" {
		head = "ref: " + ref + "\n"
	}
	for _, name := range operationState {
		if content.Committing {
			if err := c.tree.copyAll(filepath.Join(c.shared.Dir, name), filepath.Join(c.repo.Dir, name)); err != nil {
				return err
			}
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
