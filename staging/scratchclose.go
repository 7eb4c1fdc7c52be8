package staging

import (
	"context"
	"os"
	"slices"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/text"
)

// preserveCommitted keeps what was settled in earlier steps, and so is in neither side.
func (s *syncer) preserveCommitted(ctx context.Context, scratch *git.Repo, begun resolution) error {
	changes, err := scratch.Diff(ctx, begun.Upstream, "HEAD")
	if err != nil {
		return err
	}
	ours, err := s.Repo.BlobsAt(ctx, begun.Head, git.ChangedPaths(changes))
	if err != nil {
		return err
	}
	return s.preserveScratch(scratch, git.ChangedPaths(slices.DeleteFunc(changes, func(c git.Change) bool { return c.New == ours[c.Path] })))
}

func (s *syncer) preserveScratch(scratch *git.Repo, paths []string) error {
	for _, path := range paths {
		file, err := snapshot.Read(scratch.Abs(path))
		if err == nil && file.Oversized() {
			return failure.New(failure.Refused, "%s is too large to keep a copy of", text.Name(scratch.Abs(path))).Fix("move or delete it, then run the command again")
		} else if err == nil {
			_, err = s.Preserve(path, file, "left in the scratch worktree")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *syncer) closeScratch(ctx context.Context, scratch *git.Repo) error {
	status, err := scratch.Status(ctx, git.StatusOptions{Ignored: true})
	if err != nil {
		return err
	}
	// Ignored directories and large ignored files are what a build leaves.
	left := git.Paths(slices.DeleteFunc(status.Entries, func(entry git.Entry) bool {
		info, err := os.Lstat(scratch.Abs(entry.Path))
		return entry.Ignored && (err != nil || info.IsDir() || info.Size() > snapshot.MaxSize)
	}))
	if err := s.preserveScratch(scratch, left); err != nil {
		return err
	}
	if len(left) > 0 {
		s.Note("%s had uncommitted changes in the scratch worktree, which no commit holds; bring one here with: cotenant backup restore FILE", text.Some(left, 5))
	}
	s.removeScratch(ctx)
	return nil
}

func (s *syncer) removeScratch(ctx context.Context) {
	_ = os.Remove(resolutionFile(s.Workspace))
	_ = s.Repo.Git("worktree", "remove", "--force", "--force", scratchDir(s.Workspace)).Run(ctx) // there may be none
	_ = os.RemoveAll(scratchDir(s.Workspace))
}
