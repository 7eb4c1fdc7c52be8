package share

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/proc"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/relock"
)

// fitLocks makes the share's lock files match its manifests. A lock file that was left is taken after all if the share
// changes its dependencies: whoever builds next rewrites it, so it need not be the work of the manifest's writer.
func (s *Work) fitLocks(ctx context.Context) error {
	taken := s.paths()
	locks := lists.Distinct(lists.Filter(slices.Concat(taken, s.Left), relock.IsLock))
	if len(locks) == 0 || len(taken) == 0 {
		return nil
	}
	status, err := branches.Status(ctx, s.w, git.StatusOptions{})
	if err != nil {
		return err
	}
	changes, err := s.Changes(ctx)
	if err != nil {
		return err
	}
	for _, path := range locks {
		entry, listed := status.Find(path)
		if info, err := os.Lstat(s.w.Repo.Abs(path)); err != nil || !info.Mode().IsRegular() || !listed {
			continue
		}
		if beingRemoved := entry.Staged == 'D'; beingRemoved || entry.Conflicted {
			continue
		}
		lock, err := relock.Inspect(ctx, s.w, relock.Commit{Status: status, Changes: changes}, entry)
		if err != nil {
			return err
		}
		if chosen := slices.Contains(taken, path); chosen || lock.Needed() {
			if err := s.fitLock(ctx, lock, chosen); err != nil {
				return err
			}
		}
	}
	return nil
}

// fitLock takes one lock file. chosen says that the request itself took it.
func (s *Work) fitLock(ctx context.Context, lock *relock.Lock, chosen bool) error {
	file := lock.File
	if !lock.Outruns() {
		mixed, err := lock.HoldsOthersVersions(ctx)
		if err != nil {
			return err
		}
		if !mixed || !s.request.Mine {
			if !chosen {
				s.Whole = append(s.Whole, file.Entry)
				s.Left, s.Likely = without(s.Left, file.Path), without(s.Likely, file.Path)
			}
			return nil
		}
	}
	stored, found, err := lock.Stored(ctx)
	if err != nil {
		return err
	}
	if found {
		return s.takeLockAs(ctx, file, stored, "is taken as you left it, without the changes by "+lock.Neighbours())
	}
	if s.request.OnlyLook {
		s.dropLock(file.Path)
		s.w.Console.Note("%s is not shown; a commit makes it again without the changes by %s, as cotenant diff does",
			s.w.Paths.Shown(file.Path), lock.Neighbours())
		return nil
	}
	made, err := lock.Remake(ctx)
	switch {
	case err == nil:
		return s.takeLockAs(ctx, file, made, "was made again, without the uncommitted changes by "+lock.Neighbours())
	case errors.Is(err, proc.ErrInterrupted):
		return err
	}
	problem := lock.Refusal(failure.Conflict).Show(failure.From(err).Detail)
	problem.Reason += ", and could not be made again without them: " + err.Error()
	if !chosen || !s.request.ForCommit {
		s.dropLock(file.Path)
		s.w.Console.Note("%s; it was left out", problem.Reason)
		return nil
	}
	return problem.WithOutcome("nothing was "+s.request.Undone).
		Fix("have theirs committed first, or leave the lock file out by naming your other files after --mine").
		Fix("or take theirs too, if they agree: %s", lock.TakeAll())
}

// takeLockAs puts a content in the share in place of the file on disk. how says where the content came from.
func (s *Work) takeLockAs(ctx context.Context, file *attribution.File, content snapshot.File, how string) error {
	blob, err := s.store(ctx, file, content)
	if err != nil {
		return err
	}
	s.dropLock(file.Path)
	s.Likely = without(s.Likely, file.Path)
	if blob != file.Head {
		s.Parts[file.Path] = Portion{Change: git.Change{Path: file.Path, Old: file.Head, New: blob}}
	}
	if content.ID == file.Current().ID {
		s.Left = without(s.Left, file.Path)
	} else {
		s.w.Console.Note("%s %s", s.w.Paths.Shown(file.Path), how)
	}
	return nil
}

func (s *Work) dropLock(path string) {
	s.Whole = slices.DeleteFunc(s.Whole, func(entry git.Entry) bool { return entry.Path == path })
	delete(s.Parts, path)
	if !slices.Contains(s.Left, path) {
		s.Left = append(s.Left, path)
	}
}

func without(paths []string, path string) []string {
	return slices.DeleteFunc(paths, func(other string) bool { return other == path })
}
