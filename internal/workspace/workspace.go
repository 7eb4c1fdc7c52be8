// Package workspace joins a repository, its configuration, its journal and the
// calling writer, and holds what every operation does with them.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/config"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/writer"
)

// A Caller is provenance.Caller for the packages below that one. The two convert to each other.
type Caller struct {
	Dir      string
	Writer   string
	Timeout  time.Duration
	Messages io.Writer
}

// A Workspace is one working tree as one writer sees it.
type Workspace struct {
	*Console
	Repo     *git.Repo
	Config   *config.Config
	Journal  *journal.Journal
	Store    *snapshot.Store
	Writer   string
	Dir      string // where the caller stands
	StateDir string
	// Passive is set in hooks, where the writer has not looked at the branch it is on.
	Passive bool
	// Glancing is set where only present verdicts are wanted, and committed history need not be read.
	Glancing bool
	agent    string
}

// Directory returns the caller's directory, absolute and free of symlinks.
func Directory(caller Caller) (string, error) {
	dir, err := filepath.Abs(caller.Dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if info, statErr := os.Stat(dir); err == nil && (statErr != nil || !info.IsDir()) {
		err = errors.New("not a directory")
	}
	if err != nil {
		return "", fmt.Errorf("cannot work in %q: %w", caller.Dir, err)
	}
	return dir, nil
}

// Open finds the caller's working tree.
func Open(ctx context.Context, caller Caller) (*Workspace, error) {
	return open(ctx, caller, config.Load)
}

// OpenLenient is Open for hooks and repairs, which go on with the defaults when the configuration is broken.
func OpenLenient(ctx context.Context, caller Caller) (*Workspace, error) {
	return open(ctx, caller, func(root string) (*config.Config, error) { return LenientConfig(NewConsole(caller), root), nil })
}

// LenientConfig loads the configuration, or warns and returns the defaults.
func LenientConfig(console *Console, root string) *config.Config {
	loaded, err := config.Load(root)
	if err != nil {
		console.Warn("%v; going on with the defaults", err)
		return config.Default()
	}
	return loaded
}

func open(ctx context.Context, caller Caller, load func(string) (*config.Config, error)) (*Workspace, error) {
	identity, err := writer.Identify(caller.Writer)
	if err != nil {
		return nil, err
	}
	dir, err := Directory(caller)
	if err != nil {
		return nil, err
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	loaded, err := load(repo.Root)
	if err != nil {
		return nil, err
	}
	return New(NewConsole(caller), repo, loaded, identity, dir), nil
}

// StateDirOf returns where the worktree with a given git directory keeps its state.
func StateDirOf(gitDir string) string { return filepath.Join(gitDir, "cotenant") }

// New assembles a Workspace from parts already found.
func New(console *Console, repo *git.Repo, loaded *config.Config, identity writer.Identity, dir string) *Workspace {
	state := StateDirOf(repo.Dir)
	w := &Workspace{
		Console: console, Repo: repo, Config: loaded, Dir: dir, StateDir: state, Store: snapshot.At(state),
		Journal: journal.At(state, func(err error) { console.Warn("%v", err) }), Writer: identity.Name, agent: identity.Agent,
	}
	if identity.Anonymous() {
		w.Writer = w.recognise(identity.Agent)
	} else if identity.Agent != "" {
		w.Writer = w.Journal.Unalias(identity.Name)
	}
	return w
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

// As returns the same workspace as another writer sees it.
func (w *Workspace) As(name string) *Workspace {
	other := *w
	other.Writer, other.agent, other.Passive = name, "", true
	return &other
}
