// Package workspace joins a repository, its configuration, its journal and the calling writer.
package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace/config"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// A Caller is a request, with what the environment and the clock said when it was made.
type Caller struct {
	writer.Identity
	Dir     string // absolute and free of symlinks
	Console *console.Console
	Now     time.Time
	// InsideOf is the git directory of the cotenant operation whose hook is calling, or "".
	InsideOf string
	// KeepBranch keeps the branch that the writer last saw on record. Hooks set it: their writer has not looked at the
	// branch, so a switch must still stop the writer's next commit.
	KeepBranch bool
	Elsewhere  bool // the caller's directory is outside the working tree that is being opened

	borrowsName bool // the name is not the one by which whoever reads the output is known
	standsIn    bool // somebody else acts in the writer's name, which is no sign that the writer is at work
}

// Identify finds out who is making a request, and from where.
func Identify(request console.Request) (Caller, error) {
	identity, err := writer.Identify(request.Writer)
	if err != nil {
		return Caller{}, err
	}
	dir, err := request.Directory()
	caller := NewCaller(identity, dir, console.New(request))
	caller.borrowsName = identity.Agent == "" && writer.InAgentsShell() // by --as or the variable
	return caller, err
}

// NewCaller is Identify for a writer that is already known.
func NewCaller(identity writer.Identity, dir string, out *console.Console) Caller {
	return Caller{Identity: identity, Dir: dir, Console: out, Now: time.Now(), InsideOf: os.Getenv(git.InsideVariable)}
}

// A Workspace is one working tree as one writer sees it. Its fields never change.
type Workspace struct {
	Repo     *git.Repo
	Config   *config.Config
	Journal  *journal.Journal
	Store    *snapshot.Store
	StateDir string
	Console  *console.Console
	Paths    console.Paths
	Writer   string
	Parent   string    // the writer whose subagent Writer is, or ""
	Now      time.Time // the moment at which writers count as active or not

	caller Caller
}

// Open finds the working tree of a request.
func Open(ctx context.Context, request console.Request) (*Workspace, error) {
	caller, err := Identify(request)
	if err != nil {
		return nil, err
	}
	repo, err := git.Open(ctx, caller.Dir)
	if errors.Is(err, git.ErrNoRepository) {
		if root, kept := Standbys().Around(caller.Dir); len(kept) > 0 {
			err = failure.From(err).Fix("or bring back the one that was here: %s", OfferStandby(root, kept[0]))
		}
	}
	if err != nil {
		return nil, err
	}
	loaded, err := ConfigFor(caller.Console, repo, ".")
	if err != nil {
		return nil, err
	}
	return New(caller, repo, loaded).actingFor(ctx, request.For)
}

// OpenLenient is Open for repairs, which go on even if no good configuration is known.
func OpenLenient(ctx context.Context, request console.Request) (*Workspace, error) {
	caller, err := Identify(request)
	if err != nil {
		return nil, err
	}
	repo, err := git.Open(ctx, caller.Dir)
	if err != nil {
		return nil, err
	}
	return New(caller, repo, LenientConfig(caller.Console, repo)), nil
}

// StateDirOf returns where the worktree with a given git directory keeps its state.
func StateDirOf(gitDir string) string { return filepath.Join(gitDir, "cotenant") }

// New assembles a Workspace from parts already found.
func New(caller Caller, repo *git.Repo, loaded *config.Config) *Workspace {
	state := StateDirOf(repo.Dir)
	shareState(repo, state)
	w := &Workspace{
		Repo: repo, Config: loaded, StateDir: state, Store: snapshot.At(state).Borrowing(repo),
		Journal: journal.At(state, func(err error) { caller.Console.Warn("%v", err) }),
		Console: caller.Console, Paths: console.Paths{Repo: repo, Dir: caller.Dir, Elsewhere: caller.Elsewhere},
		Now: caller.Now, caller: caller,
	}
	w.Journal.NameBranchFiles(repo)
	w.Writer, w.Parent = w.identify()
	return w
}

// InsideHook reports whether the caller runs under a hook of a cotenant operation in this tree.
func (w *Workspace) InsideHook() bool { return w.caller.InsideOf == w.Repo.Dir }

// As returns the same workspace as another writer sees it.
func (w *Workspace) As(name string) *Workspace {
	caller := w.caller
	caller.Identity, caller.KeepBranch, caller.borrowsName = writer.Identity{Name: name}, true, true
	caller.standsIn = true
	return New(caller, w.Repo, w.Config)
}

// WithRepo returns the same workspace working on another index of its repository.
func (w *Workspace) WithRepo(repo *git.Repo) *Workspace {
	changed := *w
	changed.Repo = repo
	return &changed
}

// Later returns the same workspace at the present time, for a command that has waited long.
func (w *Workspace) Later() *Workspace {
	changed := *w
	changed.Now = time.Now()
	return &changed
}

// Silent returns the same workspace with its notes and warnings discarded.
func (w *Workspace) Silent() *Workspace {
	changed := *w
	changed.Console = console.New(console.Request{Timeout: w.Console.Timeout})
	return &changed
}
