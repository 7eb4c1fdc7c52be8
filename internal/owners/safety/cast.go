package safety

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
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
	// Status is that of the whole working tree, with ignored files. Without it, every file counts.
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
		if _, cacheErr := Over(beyond, path).Cast(ctx, call, Known{}); cacheErr == nil {
			return Coverage{}, nil
		}
	}
	return coverage, err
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
	return Coverage{Gaps: found.gaps}, nil
}

func (n *Net) cover(
	ctx context.Context, call Call, early loadedIndex, found *survey, files []wanted, first git.PathSet,
) (Coverage, error) {
	// Enough time must be left to save the index, or the next try could not go on from here.
	deadline := time.Now().Add(n.Limits.TotalTime)
	if latest, set := ctx.Deadline(); set && latest.Add(-2*time.Second).Before(deadline) {
		deadline = latest.Add(-2 * time.Second)
	}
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
	coverage := Coverage{gaps, s.index.Files}
	if uncopied != nil {
		return coverage, uncopied
	}
	if err := s.sync(first); err != nil {
		return Coverage{}, err
	}
	return coverage, s.begin(call)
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

// A job is one file to be copied.
type job struct {
	wanted
	source mirror.Source
	urgent bool
	linked bool // it already has a link, which will do if time runs out
	entry  mirror.Entry
	err    error
}

// copyAll copies files, the most valuable and then the smallest first.
// It returns the gaps, and the first work that failed.
func (s *session) copyAll(ctx context.Context, files []wanted, first git.PathSet) ([]mirror.Gap, *UncopiedError) {
	if len(files) == 0 {
		return nil, nil
	}
	jobs := s.plan(files, first)
	position, lastStart := s.w.Journal.NextPosition(), time.Now().Add(s.Limits.CopyTime)
	lists.InParallel(len(jobs), func(i int) {
		jobs[i].entry, jobs[i].err = s.copy(ctx, jobs[i], time.Now().After(lastStart))
	})
	var gaps []mirror.Gap
	var uncopied *UncopiedError
	for _, done := range jobs {
		switch {
		case done.err == nil:
			done.entry.Taken = int64(position)
			s.set(done.path, done.entry)
		case done.linked, errors.Is(done.err, disk.ErrNotRegular), !disk.Exists(done.source.File):
		case uncopied == nil && stopsWork(done):
			uncopied = &UncopiedError{Path: done.path, Cause: done.err}
		default:
			gaps = append(gaps, mirror.Gap{Path: done.path, Why: why(done.err)})
		}
	}
	return gaps, uncopied
}

func stopsWork(failed job) bool {
	// The next try surely gets further, unless one large file takes all of its time.
	needsAnotherTry := errors.Is(failed.err, context.DeadlineExceeded) && failed.info.Size() <= snapshot.MaxSize
	if failed.worth == work {
		return disk.Full(failed.err) || needsAnotherTry
	}
	return failed.worth == uncommitted
}

// plan puts files in order, and marks those for whose bytes there is no room.
func (s *session) plan(files []wanted, first git.PathSet) []job {
	jobs, again, noted := make([]job, len(files)), git.PathSet{}, git.PathSet{}
	for i, file := range files {
		s.noteDirectories(file.path, noted)
		entry, held := s.index.Files[file.path]
		jobs[i] = job{
			wanted: file, urgent: first.Covers(file.path), linked: held && entry.Method == mirror.LinkedForNow,
			source: mirror.Source{Path: file.path, File: s.w.Repo.Abs(file.path)},
		}
		jobs[i].source.Private, again[file.path] = s.isPrivate(file.path, disk.AccessOf(file.info)), true
	}
	rank := func(one job) int {
		switch {
		case one.urgent:
			return 0
		case one.linked:
			return 4
		}
		return 1 + int(uncommitted-one.worth)
	}
	slices.SortFunc(jobs, func(a, b job) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.info.Size(), b.info.Size()))
	})
	room := s.room(again)
	const small = 64 << 10 // such as .env, which is worth the last free space
	for i := range jobs {
		size := jobs[i].info.Size()
		mustBeCopied := jobs[i].worth == uncommitted && size <= snapshot.MaxSize
		jobs[i].source.OnlyClone = size > max(small, min(room, s.Limits.FileBytes)) && !mustBeCopied
		if !jobs[i].source.OnlyClone {
			room -= size
		}
	}
	return jobs
}

// room returns how many more bytes may be copied, if the present copies of some files are replaced.
func (s *session) room(replaced git.PathSet) int64 {
	room := s.Limits.TotalBytes
	for file, entry := range s.index.Files {
		if entry.Method == mirror.Copied && !replaced[file] {
			room -= entry.Size
		}
	}
	if free, err := disk.FreeSpace(s.mirror.Dir); err == nil {
		room = min(room, free-s.Limits.SpareBytes)
	}
	return room
}

func isGitObject(file string) bool { return strings.Contains(file, "/.git/objects/") }

// copy makes the best copy of a file that time and space allow.
func (s *session) copy(ctx context.Context, one job, late bool) (mirror.Entry, error) {
	if err := ctx.Err(); err != nil {
		return mirror.Entry{}, err
	}
	if late && one.linked {
		return mirror.Entry{}, context.DeadlineExceeded
	}
	// git never writes an object in place, so a link is as good as a copy.
	if isObject := isGitObject(one.path); isObject || late {
		method := mirror.LinkedForNow
		if isObject {
			method = mirror.Linked
		}
		if entry, err := s.mirror.Link(one.source, method); err == nil {
			return entry, nil
		}
	}
	entry, err := s.mirror.Copy(ctx, one.source)
	if err == nil {
		return entry, nil
	}
	// A small file that could not be copied, as on a full disk, is tried again by the next call.
	method := mirror.LinkedForNow
	if one.source.OnlyClone || one.info.Size() > snapshot.MaxSize {
		method = mirror.Linked
	} else if one.err = err; stopsWork(one) { // a link would not keep it from being overwritten
		return entry, err
	}
	if entry, linkErr := s.mirror.Link(one.source, method); linkErr == nil {
		return entry, nil
	}
	if errors.Is(err, mirror.ErrOnlyClone) && one.worth == uncommitted { // no limit holds for that
		one.source.OnlyClone = false
		return s.mirror.Copy(ctx, one.source)
	}
	return entry, err
}

// noteDirectories remembers who may use the directories above a file, as they may be removed with it.
func (s *session) noteDirectories(file string, noted git.PathSet) {
	for dir := path.Dir(file); dir != "." && !noted[dir]; dir = path.Dir(dir) {
		noted[dir] = true
		if info, err := os.Lstat(s.w.Repo.Abs(dir)); err == nil {
			s.index.Dirs[dir] = disk.AccessOf(info)
		}
	}
}

// isPrivate reports whether a file, or a directory above it, keeps out the group that may share the state directory.
func (s *session) isPrivate(file string, access disk.Access) bool {
	closed := func(access disk.Access) bool {
		if access.GID == s.group {
			return access.Mode&0o040 == 0
		}
		return access.Mode&0o004 == 0
	}
	private := closed(access)
	for dir := path.Dir(file); dir != "." && !private; dir = path.Dir(dir) {
		private = closed(s.index.Dirs[dir])
	}
	return private
}
