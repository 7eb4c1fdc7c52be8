// Package scratch is the worktree in which pull --resolve lets somebody settle a conflict, away from the shared tree.
package scratch

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Worktree is an open scratch worktree. Only the holder of the remote's lock may use it.
type Worktree struct {
	Repo  *git.Repo
	Begun journal.Resolution
	w     *workspace.Workspace
}

// ErrNone reports that there is no scratch worktree.
var ErrNone = failure.New(failure.General, "no conflict is being settled").Fix("begin with: cotenant pull --resolve")

// Open finds the scratch worktree.
func Open(ctx context.Context, w *workspace.Workspace) (*Worktree, error) {
	begun, open, err := w.Journal.OpenResolution()
	if err != nil {
		return nil, err
	}
	if !open {
		remove(ctx, w)
		return nil, ErrNone
	}
	repo, err := git.Find(ctx, w.Journal.ResolutionDir())
	return &Worktree{repo, begun, w}, err
}

// Rebase makes a scratch worktree, and there begins to rebase the commits in fork..tip onto the upstream.
func Rebase(
	ctx context.Context, w *workspace.Workspace, begun journal.Resolution, fork, tip string,
) (*Worktree, error) {
	command := []string{
		"rebase", "--no-autostash", "--no-autosquash", "--no-update-refs", "--merge", "--onto", begun.Upstream, fork,
	}
	if !w.Config.Files.Manifests.Empty() { // a failing command stops it after each commit, for Drive to check them
		command = slices.Insert(command, 1, "--exec=false", "--no-reschedule-failed-exec", "--empty=drop")
	}
	return begin(ctx, w, begun, tip, command)
}

// Merge makes a scratch worktree, and there begins to merge the upstream into tip.
func Merge(
	ctx context.Context, w *workspace.Workspace, begun journal.Resolution, tip, message string,
) (*Worktree, error) {
	command := []string{"merge", "--no-autostash", "--ff", "-m", message, begun.Upstream}
	if !w.Config.Files.Manifests.Empty() { // Drive commits once it has checked them
		command = slices.Insert(command, 1, "--no-commit")
	}
	return begin(ctx, w, begun, tip, command)
}

func begin(
	ctx context.Context, w *workspace.Workspace, begun journal.Resolution, start string, command []string,
) (*Worktree, error) {
	remove(ctx, w)
	repo, err := w.Repo.AddWorktree(ctx, w.Journal.ResolutionDir(), start)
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

func (t *Worktree) save() error { return t.w.Journal.SaveResolution(t.Begun) }

func (t *Worktree) run(ctx context.Context, args ...string) error {
	// The pull copies notes once it has landed.
	return t.Repo.Git(append([]string{"-c", "notes.rewrite.rebase=false"}, args...)...).
		Globs().Env("GIT_EDITOR=true").Run(ctx)
}
