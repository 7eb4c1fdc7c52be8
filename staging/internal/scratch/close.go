package scratch

import (
	"context"
	"os"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// PreserveCommitted keeps what was settled in earlier steps, and so is in neither side.
func (t *Worktree) PreserveCommitted(ctx context.Context) error {
	changes, err := t.Repo.Diff(ctx, t.Begun.Upstream, "HEAD")
	if err != nil {
		return err
	}
	ours, err := t.w.Repo.BlobsAt(ctx, t.Begun.Head, git.ChangedPaths(changes))
	if err != nil {
		return err
	}
	return t.preserve(git.ChangedPaths(slices.DeleteFunc(changes, func(c git.Change) bool {
		return c.New == ours[c.Path]
	})))
}

func (t *Worktree) preserve(paths []string) error {
	for _, path := range paths {
		file, err := snapshot.Read(t.Repo.Abs(path))
		if err == nil && file.Oversized() {
			return failure.New(failure.Refused, "%s is too large to keep a copy of", text.Name(t.Repo.Abs(path))).
				Fix("move or delete it, then run the command again")
		} else if err == nil {
			_, err = recorder.Preserve(t.w, path, file, "left in the scratch worktree")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close removes the worktree, after keeping a copy of its uncommitted changes.
func (t *Worktree) Close(ctx context.Context) error {
	status, err := t.Repo.Status(ctx, git.StatusOptions{Ignored: true})
	if err != nil {
		return err
	}
	// Ignored directories and large ignored files are what a build leaves.
	left := git.Paths(slices.DeleteFunc(status.Entries, func(entry git.Entry) bool {
		info, err := os.Lstat(t.Repo.Abs(entry.Path))
		notWorthKeeping := err != nil || info.IsDir() || info.Size() > snapshot.MaxSize
		return entry.Ignored && notWorthKeeping
	}))
	if err := t.preserve(left); err != nil {
		return err
	}
	if len(left) > 0 {
		t.w.Console.Note("%s had uncommitted changes in the scratch worktree, which no commit holds; "+
			"bring one here with: cotenant backup restore FILE", text.Some(left, 5))
	}
	remove(ctx, t.w)
	return nil
}

func remove(ctx context.Context, w *workspace.Workspace) {
	_ = w.Journal.ForgetResolution()
	_ = w.Repo.RemoveWorktree(ctx, w.Journal.ResolutionDir()) // there may be none
	_ = os.RemoveAll(w.Journal.ResolutionDir())
}
