package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
)

// ErrNoWorkTree is wrapped by the failure to find a working tree.
var ErrNoWorkTree = errors.New("not in a git working tree")

// ErrNoRepository is the ErrNoWorkTree of a directory that git has nothing to do with.
var ErrNoRepository = fmt.Errorf("%w", ErrNoWorkTree)

// A Repo is one working tree. Its paths are absolute and free of symlinks.
type Repo struct {
	Root      string
	Dir       string // this worktree's git directory
	CommonDir string // the git directory that linked worktrees share
	Index     string // the index that commands use
	// Outside marks a Repo that stands for the files in no repository. Such a Repo has no commit, every file is
	// untracked, and git never runs.
	Outside bool
	env     []string
	from    string
	prepare func(*exec.Cmd)

	scratchObjects string // where new objects go, if not into the repository
}

// RepositoryVariables tie git to one repository, so a command in another repository must not inherit them.
var RepositoryVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"}

// Open finds the working tree that git would use in dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	otherCommands.Add(1) // a program that uses this library may have changed anything since its last call
	locate := Find
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR"} {
		if os.Getenv(name) != "" {
			locate = ask
		}
	}
	repo, err := locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" {
		repo = repo.WithIndex(disk.From(repo.Root, index))
	}
	return repo, nil
}

// Find finds the working tree around dir, whatever the environment points at.
// The usual layouts are read from disk, which spares most commands a git process.
func Find(ctx context.Context, dir string) (*Repo, error) {
	ceilings := filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES"))
	for root := dir; ; root = filepath.Dir(root) {
		if disk.Exists(filepath.Join(root, ".git")) {
			if repo := readLayout(root); repo != nil {
				return repo, nil
			}
			return askWithout(ctx, dir, RepositoryVariables)
		}
		if disk.Exists(filepath.Join(root, "HEAD")) && disk.IsDir(filepath.Join(root, "objects")) {
			return nil, failure.New(failure.General, "%w: %q is a bare repository or a git directory",
				ErrNoWorkTree, root).
				Fix("run this in a checkout, or name one with -C DIR")
		}
		if parent := filepath.Dir(root); parent == root || slices.Contains(ceilings, parent) {
			return nil, failure.New(failure.General, "%w: %q is not a git repository, nor inside one",
				ErrNoRepository, dir).
				Fix("run this in a checkout, name one with -C DIR, or create one: git init")
		}
	}
}

// readLayout returns nil for anything that only git can judge.
func readLayout(root string) *Repo {
	dir := filepath.Join(root, ".git")
	linked := false
	if pointer, err := os.ReadFile(dir); err == nil {
		target, ok := strings.CutPrefix(strings.TrimRight(string(pointer), "\r\n"), "gitdir: ")
		if !ok {
			return nil
		}
		dir, linked = disk.From(root, target), true
	}
	dir, err := disk.Resolve(dir)
	if err != nil || !disk.Exists(filepath.Join(dir, "HEAD")) {
		return nil
	}
	common := dir
	if pointer, err := os.ReadFile(filepath.Join(dir, "commondir")); err == nil {
		common = disk.Stored(disk.From(dir, strings.TrimRight(string(pointer), "\r\n")))
	}
	config, _ := os.ReadFile(filepath.Join(common, "config"))
	if !linked && mayMoveRoot(config) {
		return nil
	}
	return &Repo{Root: root, Dir: dir, CommonDir: common, Index: filepath.Join(dir, "index"), env: RepositoryVariables}
}

// mayMoveRoot reports whether a config file may set core.worktree or core.bare, in any spelling. git is then asked.
func mayMoveRoot(config []byte) bool {
	words := strings.ToLower(strings.NewReplacer(" ", "", "\t", "").Replace(string(config)))
	return strings.Contains(words, "worktree=") || strings.Count(words, "bare") > strings.Count(words, "bare=false")
}

func ask(ctx context.Context, dir string) (*Repo, error) { return askWithout(ctx, dir, nil) }

func askWithout(ctx context.Context, dir string, unset []string) (*Repo, error) {
	ask := Anywhere(dir, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
	out, err := ask.Env(unset...).Line(ctx)
	if Exited(err, 128) {
		return nil, failure.New(failure.General, "%w (a bare repository has none): %w", ErrNoWorkTree, err)
	} else if err != nil {
		return nil, err
	}
	paths := strings.Split(filepath.FromSlash(out), "\n")
	if len(paths) != 3 {
		return nil, failure.New(failure.General, "the path of this repository holds a newline, which git cannot report")
	}
	for i := range paths {
		paths[i] = disk.Stored(paths[i])
	}
	return &Repo{
		Root: paths[0], Dir: paths[1], CommonDir: paths[2], Index: filepath.Join(paths[1], "index"),
		env: []string{"GIT_INDEX_FILE", "GIT_DIR=" + paths[1], "GIT_WORK_TREE=" + paths[0]},
	}, nil
}

// WithEnv returns the same repository with changes to its commands' environment.
func (r *Repo) WithEnv(changes ...string) *Repo {
	changed := *r
	changed.env = slices.Concat(r.env, changes)
	return &changed
}

// Preparing returns the same repository, with each of its git processes passed to prepare before it starts.
func (r *Repo) Preparing(prepare func(*exec.Cmd)) *Repo {
	changed := *r
	changed.prepare = prepare
	return &changed
}

// From returns the same repository reading pathspecs as if they were typed in dir.
func (r *Repo) From(dir string) *Repo {
	changed := *r
	changed.from = dir
	return &changed
}

// Abs turns a path relative to the root into an absolute one.
func (r *Repo) Abs(path string) string {
	return disk.Exact(filepath.Join(r.Root, filepath.FromSlash(path)))
}

// Operation names the merge, rebase, cherry-pick, revert or am in progress, or is "".
func (r *Repo) Operation(ctx context.Context) string {
	for _, marker := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if disk.Exists(filepath.Join(r.Dir, marker[0])) {
			return marker[1]
		}
	}
	// With reftable these two are refs, not files; both operations leave MERGE_MSG.
	if disk.Exists(filepath.Join(r.Dir, "MERGE_MSG")) {
		for _, marker := range [][2]string{{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
			if id, _ := r.Resolve(ctx, marker[0]); id != "" {
				return marker[1]
			}
		}
	}
	return ""
}
