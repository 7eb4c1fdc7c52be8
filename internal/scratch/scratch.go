// Package scratch is the worktree in which pull --resolve lets somebody settle a conflict, away from the shared tree.
package scratch

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Resolution is what is stored of a conflict being settled.
type Resolution struct {
	Branch   string `json:"branch"`
	Head     string `json:"head"` // the branch's tip when it began
	Upstream string `json:"upstream"`
	Writer   string `json:"writer"`
	Aside    bool   `json:"aside,omitempty"` // the branch is one that a writer has taken
	// Left is each conflicted file as git left it when it stopped at the commit Stop.
	Left map[string]snapshot.Version `json:"left,omitempty"`
	Stop string                      `json:"stop,omitempty"`
}

// A Worktree is an open scratch worktree. Only the holder of the remote's lock may use it.
type Worktree struct {
	Repo  *git.Repo
	Begun Resolution
	w     *workspace.Workspace
}

// Dir is where a working tree keeps its scratch worktree.
func Dir(w *workspace.Workspace) string { return filepath.Join(w.StateDir, "resolve") }

func resolutionFile(w *workspace.Workspace) string { return Dir(w) + ".json" }

// SharedRoot returns the root of the shared tree if root is that of a scratch worktree, and else "".
func SharedRoot(root string) string {
	if !strings.HasSuffix(filepath.ToSlash(root), "/cotenant/resolve") {
		return ""
	}
	shared, _ := os.ReadFile(root + ".root")
	return string(shared)
}

// NoteRoot stores what SharedRoot returns.
func NoteRoot(w *workspace.Workspace) error { return disk.Publish(Dir(w)+".root", []byte(w.Repo.Root)) }

// ErrNone reports that there is no scratch worktree.
var ErrNone = failure.New(failure.General, "no conflict is being settled").Fix("begin with: cotenant pull --resolve")

// Begun returns the resolution that is open, if one is. It takes no lock, and changes nothing.
func Begun(w *workspace.Workspace) (Resolution, bool) {
	begun, found, _ := record.Load[Resolution](resolutionFile(w)) // Open reports a failure
	return begun, found && disk.Exists(filepath.Join(Dir(w), ".git"))
}

// Open finds the scratch worktree.
func Open(ctx context.Context, w *workspace.Workspace) (*Worktree, error) {
	begun, found, err := record.Load[Resolution](resolutionFile(w))
	if err != nil {
		return nil, err
	}
	if !found || !disk.Exists(filepath.Join(Dir(w), ".git")) {
		remove(ctx, w)
		return nil, ErrNone
	}
	repo, err := git.Find(ctx, Dir(w))
	return &Worktree{repo, begun, w}, err
}

// Rebase makes a scratch worktree, and there begins to rebase the commits in fork..tip onto the upstream.
func Rebase(ctx context.Context, w *workspace.Workspace, begun Resolution, fork, tip string) (*Worktree, error) {
	command := []string{"rebase", "--no-autostash", "--no-autosquash", "--no-update-refs", "--merge", "--onto", begun.Upstream, fork}
	if !w.Config.Files.Manifests.Empty() { // a failing command stops it after each commit, for Drive to check them
		command = slices.Insert(command, 1, "--exec=false", "--no-reschedule-failed-exec", "--empty=drop")
	}
	return begin(ctx, w, begun, tip, command)
}

// Merge makes a scratch worktree, and there begins to merge the upstream into tip.
func Merge(ctx context.Context, w *workspace.Workspace, begun Resolution, tip, message string) (*Worktree, error) {
	command := []string{"merge", "--no-autostash", "--ff", "-m", message, begun.Upstream}
	if !w.Config.Files.Manifests.Empty() { // Drive commits once it has checked them
		command = slices.Insert(command, 1, "--no-commit")
	}
	return begin(ctx, w, begun, tip, command)
}

func begin(ctx context.Context, w *workspace.Workspace, begun Resolution, start string, command []string) (*Worktree, error) {
	remove(ctx, w)
	repo, err := w.Repo.AddWorktree(ctx, Dir(w), start, false)
	if err != nil {
		return nil, err
	}
	tree := &Worktree{repo, begun, w}
	if err := tree.run(ctx, command...); err != nil && repo.Operation(ctx) == "" {
		remove(ctx, w)
		return nil, err
	}
	return tree, tree.save()
}

func (t *Worktree) save() error { return record.SaveDurably(resolutionFile(t.w), t.Begun) }

func (t *Worktree) run(ctx context.Context, args ...string) error {
	// The pull copies notes once it has landed.
	return t.Repo.Git(append([]string{"-c", "notes.rewrite.rebase=false"}, args...)...).Globs().Env("GIT_EDITOR=true").Run(ctx)
}
