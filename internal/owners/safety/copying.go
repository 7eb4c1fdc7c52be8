package safety

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/mirror"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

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
	_ = s.mirror.Prepare() // if it fails, so does each copy
	ran := s.recentRuns()
	position, lastStart := s.w.Journal.NextPosition(), time.Now().Add(s.Limits.CopyTime)
	lists.InParallel(len(jobs), func(i int) {
		jobs[i].entry, jobs[i].err = s.copy(ctx, jobs[i], time.Now().After(lastStart))
	})
	var gaps []mirror.Gap
	var uncopied *UncopiedError
	for _, done := range jobs {
		switch {
		case done.err == nil:
			// What a command has only added to still holds the earlier content.
			earlier, held := s.index.Files[done.path]
			done.entry.Made = done.worth == ignored && (!held || earlier.Made) && !inGitDir(done.path) &&
				ran.include(done.info.ModTime())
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
		access := disk.WholeAccessOf(jobs[i].source.File, file.info)
		jobs[i].source.Private, again[file.path] = s.isPrivate(file.path, access), true
	}
	rank := func(one job) int {
		switch {
		case one.urgent:
			return 0
		case isGitObject(one.path): // seldom written in place, so it needs a real copy least
			return 4
		case one.linked:
			return 5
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

// copy makes the best copy of a file that time and space allow.
func (s *session) copy(ctx context.Context, one job, late bool) (mirror.Entry, error) {
	if err := ctx.Err(); err != nil {
		return mirror.Entry{}, err
	}
	if late && one.linked {
		return mirror.Entry{}, context.DeadlineExceeded
	}
	if late {
		if entry, err := s.mirror.Link(one.source, mirror.LinkedForNow); err == nil {
			return entry, nil
		}
	}
	entry, err := s.mirror.Copy(ctx, one.source)
	if err == nil {
		return entry, nil
	}
	if one.source.OnlyClone && one.worth == ignored && s.inUsualOutput(one.path) {
		return entry, err // with a link, deleting it would free no space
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
			s.index.Dirs[dir] = disk.WholeAccessOf(s.w.Repo.Abs(dir), info)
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
