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
	"github.com/cotenant/cotenant/internal/proc"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/writer"
)

// A Caller says who is asking, and from where. The zero value is this process in its own directory.
type Caller struct {
	Dir      string        // paths are relative to it
	Writer   string        // "" takes the writer from the environment
	Timeout  time.Duration // for locks and live writers; 0 is two minutes, and a negative one does not wait
	Messages io.Writer     // notes, warnings and the output of hooks; nil discards them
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

// New assembles a Workspace from parts already found.
func New(console *Console, repo *git.Repo, loaded *config.Config, identity writer.Identity, dir string) *Workspace {
	state := filepath.Join(repo.Dir, "cotenant")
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

// recognise finds the session behind a shell that shows only its agent's kind:
// the one whose process is above this one, or else the only one running a command.
func (w *Workspace) recognise(kind string) string {
	sessions := slices.DeleteFunc(w.ActiveWriters(), func(s journal.Writer) bool { return s.Agent != kind || s.Name == kind })
	if len(sessions) == 0 {
		return kind
	}
	calls := w.Journal.Calls()
	running := func(s journal.Writer) bool {
		return slices.ContainsFunc(calls, func(c journal.Call) bool { return c.Writer == s.Name && c.Kind == journal.Shell })
	}
	for _, ancestor := range proc.Ancestors() {
		if below := filter(sessions, func(s journal.Writer) bool { return s.Process == ancestor.Key() }); len(below) > 0 {
			if sessions = below; len(below) == 1 {
				return below[0].Name
			}
			break
		}
	}
	if sessions = filter(sessions, running); len(sessions) == 1 {
		return sessions[0].Name
	}
	return kind
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

// Named reports whether the caller is a named writer rather than the person.
func (w *Workspace) Named() bool { return w.Writer != writer.Person }

// IsActive reports whether a named writer is still at work.
func (w *Workspace) IsActive(name string) bool {
	return name != "" && name != writer.Person && w.Journal.Writer(name).Active(w.Config.Live.Idle.Duration)
}

// ActiveWriters lists the named writers that are at work, the caller included.
func (w *Workspace) ActiveWriters() []journal.Writer {
	return filter(w.Journal.WritersSince(time.Now().Add(-w.Config.Live.Idle.Duration)), func(s journal.Writer) bool {
		return !s.Ended && s.Name != writer.Person
	})
}

// ActiveOthers names the other writers that are at work.
func (w *Workspace) ActiveOthers() []string {
	var names []string
	for _, other := range w.ActiveWriters() {
		if other.Name != w.Writer {
			names = append(names, other.Name)
		}
	}
	return names
}

// Touch records that the caller is at work, and returns what is known of it.
func (w *Workspace) Touch(edit func(*journal.Writer)) journal.Writer {
	state, err := w.Journal.Touch(w.Writer, func(state *journal.Writer) {
		if w.agent != "" {
			state.Agent = w.agent
		}
		if branch, known := w.Repo.BranchOnDisk(); known && (state.Branch == "" || !w.Passive) {
			state.Branch = branch
		}
		if edit != nil {
			edit(state)
		}
	})
	w.Unrecorded(err)
	return state
}

// SawBranch remembers the branch that the caller is on. It returns the one of its last command, if that was another.
func (w *Workspace) SawBranch(branch string) string {
	if !w.Named() {
		return ""
	}
	previous := w.Journal.Writer(w.Writer).Branch
	w.Touch(func(state *journal.Writer) { state.Branch = branch })
	if previous == branch {
		return ""
	}
	return previous
}

// ForgetBranch is for a caller that is switching branch itself, and so needs no warning of it.
func (w *Workspace) ForgetBranch() { w.Touch(func(state *journal.Writer) { state.Branch = "" }) }

// As returns the same workspace as another writer sees it.
func (w *Workspace) As(name string) *Workspace {
	other := *w
	other.Writer, other.agent, other.Passive = name, "", true
	return &other
}
