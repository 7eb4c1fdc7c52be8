package safety

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/mirror"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Known is what the caller already knows of the files under a net.
type Known struct {
	// Status is that of the whole working tree, with IgnoredApart. Without it, every file counts.
	Status *git.Status
	// Unsaved lists the uncommitted files that no snapshot holds.
	Unsaved []string
	// First lists the files and directories that the call is seen to destroy. They are copied first, and synced.
	First []string
}

// CastAnywhere casts the net over root. Where a repository's state directory cannot be written, as in some sandboxes,
// the user's cache keeps the copies.
func CastAnywhere(ctx context.Context, w *workspace.Workspace, root string, call Call, tree Known) (Coverage, error) {
	coverage, err := Over(w, root).Cast(ctx, call, tree)
	var uncopied *UncopiedError
	if errors.As(err, &uncopied) && uncopied.records && !w.Repo.Outside {
		beyond := w.Beyond()
		path, _ := beyond.Paths.InTree(w.Repo.Root)
		var there Known
		for _, file := range tree.Unsaved {
			there.Unsaved = append(there.Unsaved, path+"/"+file)
		}
		if _, cacheErr := Over(beyond, path).Cast(ctx, call, there); cacheErr == nil {
			return Coverage{}, nil
		}
	}
	return coverage, err
}

// CastOverWorktree copies a linked worktree's files to the user's cache, as its own records go when it is removed.
func CastOverWorktree(ctx context.Context, w *workspace.Workspace, root string, call Call) error {
	beyond := w.Beyond()
	path, _ := beyond.Paths.InTree(root)
	_, err := Over(beyond, path).Cast(ctx, call, Known{})
	return err
}

// Cast brings the copies up to date and opens a call. Its only error is an *UncopiedError.
// Ignored data that cannot be copied is no error, but a gap.
func (n *Net) Cast(ctx context.Context, call Call, tree Known) (Coverage, error) {
	// Finding the files takes most of the time, and needs no lock.
	early, first := n.load(), git.NewPathSet(tree.First)
	// No call is to be denied on an old count.
	found := n.newSurvey(lists.Filter(early.Gaps, func(gap mirror.Gap) bool { return !first.Covers(gap.Path) }))
	files := found.run(ctx, n.root, tree.Status, tree.Unsaved)
	lists.InParallel(len(files), func(i int) {
		if info, err := os.Lstat(n.w.Repo.Abs(files[i].path)); err == nil && snapshot.ModeOf(info) != "" {
			files[i].info = info
		}
	})
	files = slices.DeleteFunc(files, func(file wanted) bool { return file.info == nil })
	coverage, err := n.cover(ctx, call, early, found, files, first)
	var uncopied *UncopiedError
	if err == nil || errors.As(err, &uncopied) {
		return coverage, err
	}
	// The net's own records have failed, so it vouches for no file.
	for _, file := range files {
		if file.worth > ignored {
			return Coverage{}, &UncopiedError{Path: file.path, Cause: err, records: true}
		}
		found.gaps = append(found.gaps, mirror.Gap{Path: file.path, Why: why(err)})
	}
	n.w.Console.WarnIfUnjournalled(err)
	return Coverage{Gaps: n.worthTelling(found.gaps)}, nil
}

func (n *Net) cover(
	ctx context.Context, call Call, early loadedIndex, found *survey, files []wanted, first git.PathSet,
) (Coverage, error) {
	deadline := deadlineWithin(ctx, n.Limits.TotalTime)
	s, err := n.open(ctx, early)
	if err != nil {
		return Coverage{}, err
	}
	defer s.lock.Release()
	seen := make(map[string]fs.FileInfo, len(files))
	for _, file := range files {
		seen[file.path] = file.info
	}
	looked := seen
	if slices.ContainsFunc(s.calls, func(call *openCall) bool { return call.over }) { // perhaps only since that look
		looked = nil
	}
	stale, err := s.review(ctx, looked)
	if err != nil {
		return Coverage{}, err
	}
	s.dropUnwanted(seen, found.gaps)
	fits := min(s.room(nil), n.Limits.FileBytes, snapshot.MaxSize)
	files = slices.DeleteFunc(slices.Clone(files), func(file wanted) bool {
		entry, held := s.index.Files[file.path]
		hasRoomNow := entry.Method == mirror.Linked && entry.Size <= fits && !isGitObject(file.path)
		return held && !stale[file.path] && entry.Method != mirror.LinkedForNow && !hasRoomNow
	})
	copying, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	gaps, uncopied := s.copyAll(copying, files, first)
	gaps = append(found.gaps, gaps...)
	s.setHeader(gaps, found.repositories)
	s.watchTips(ctx, found.repositories)
	if err := s.save(); err != nil {
		return Coverage{}, err
	}
	s.forgetEnded()
	coverage := Coverage{n.worthTelling(gaps), s.index.Files}
	if uncopied != nil {
		return coverage, uncopied
	}
	if err := s.sync(first); err != nil {
		return Coverage{}, err
	}
	if call.Key == "" {
		return coverage, nil
	}
	return coverage, s.begin(call)
}

// deadlineWithin returns when to stop copying. Enough time must be left to save how far that got, or the next try
// could not go on from there.
func deadlineWithin(ctx context.Context, allowed time.Duration) time.Time {
	deadline := time.Now().Add(allowed)
	if latest, set := ctx.Deadline(); set && latest.Add(-2*time.Second).Before(deadline) {
		return latest.Add(-2 * time.Second)
	}
	return deadline
}

// dropUnwanted forgets the files that are still there, but have been committed or are left out now.
// While a call is open they stay, as it was promised their copies. So do those in a directory that was not reached.
func (s *session) dropUnwanted(wanted map[string]fs.FileInfo, gaps []mirror.Gap) {
	if slices.ContainsFunc(s.calls, func(call *openCall) bool { return !call.over }) {
		return
	}
	notReached := git.PathSet{}
	for _, gap := range gaps {
		if gap.Why == whyNotReached {
			notReached[gap.Path] = true
		}
	}
	for file := range s.index.Files {
		if wanted[file] == nil && !notReached.Covers(file) {
			s.drop(file)
		}
	}
}

func (s *session) setHeader(gaps []mirror.Gap, repositories []string) {
	const mostStored = 200
	slices.SortFunc(gaps, func(a, b mirror.Gap) int {
		return cmp.Or(cmp.Compare(b.Counted, a.Counted), strings.Compare(a.Path, b.Path))
	})
	gaps = gaps[:min(len(gaps), mostStored)]
	s.changed = s.changed || !slices.Equal(gaps, s.index.Gaps) || !slices.Equal(repositories, s.index.Repositories)
	s.index.Gaps, s.index.Repositories = gaps, repositories
}

// sync makes the copies of some files and directories survive a power cut.
func (s *session) sync(paths git.PathSet) error {
	if len(paths) == 0 {
		return nil
	}
	var files []string
	for file, entry := range s.index.Files {
		if paths.Covers(file) && !entry.Method.IsLink() {
			files = append(files, s.mirror.CopyOf(file))
		}
	}
	if len(files) == 0 {
		return nil
	}
	err := disk.SyncAll(append(files, s.mirror.IndexFile()))
	if !errors.Is(err, fs.ErrPermission) { // another user's private copy cannot be opened
		return err
	}
	return nil
}
