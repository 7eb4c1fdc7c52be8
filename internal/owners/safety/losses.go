package safety

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/mirror"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A Loss is a content that has left the disk, and is now listed as a backup.
type Loss struct {
	Path    string           `json:"path"`
	Version snapshot.Version `json:"version"`
	Removed bool             `json:"removed,omitempty"` // and not replaced
	// Overwritten is set if a call replaced it whole, and no command had made it.
	Overwritten bool `json:"overwritten,omitempty"`
}

// A fate is what has become of a file since it was copied.
type fate int

const (
	// intact: the copy is still the file's content.
	intact fate = iota
	// outdated: the file has grown, or was changed while no call was open. Nothing needs keeping.
	outdated
	// advanced: a database or the like went on to its next state during a call.
	advanced
	// rewritten: a nested repository's own file changed during a call. judgeRewritten gives it one of the other fates.
	rewritten
	replaced
	removed
)

// A finding is a file whose fingerprint is not that of its copy.
type finding struct {
	path    string
	entry   mirror.Entry
	fate    fate
	version snapshot.Version // of the copy, once it is a backup
	err     error
	// showsDamage marks the one file that stands for a damaged repository.
	showsDamage bool
}

// isCurrent reports whether one stat shows that a file still is as it was copied.
func isCurrent(entry mirror.Entry, info fs.FileInfo) bool {
	return info != nil && entry.Settled && entry.Fingerprint == disk.FingerprintOf(info)
}

// review makes backups of the copies whose content has left the disk, and returns the paths whose copies are outdated.
// seen holds the files that the caller has just looked at.
func (s *session) review(ctx context.Context, seen map[string]fs.FileInfo) (git.PathSet, error) {
	var findings []finding
	for file, entry := range s.index.Files {
		if !isCurrent(entry, seen[file]) {
			findings = append(findings, finding{path: file, entry: entry})
		}
	}
	soon, cancel := context.WithTimeout(ctx, s.Limits.CopyTime)
	defer cancel()
	lists.InParallel(len(findings), func(i int) { findings[i].fate = s.fateOf(soon, &findings[i]) })
	s.judgeRewritten(findings)
	stale := git.PathSet{}
	var lost []finding
	for _, found := range findings {
		switch found.fate {
		case intact:
			s.set(found.path, found.entry)
		case outdated: // it stays until it is replaced, as a neighbour's call may still remove the file
			stale[found.path] = true
		default:
			lost = append(lost, found)
		}
	}
	return stale, s.keep(soon, lost)
}

// fateOf compares a file with its copy. For an intact one it brings the finding's entry up to date.
func (s *session) fateOf(ctx context.Context, found *finding) fate {
	file, entry := s.w.Repo.Abs(found.path), found.entry
	info, err := os.Lstat(file)
	if err != nil && !disk.Absent(err) { // its directory cannot be read just now
		return intact
	} else if err != nil || snapshot.ModeOf(info) == "" {
		return removed
	}
	if isCurrent(entry, info) {
		return intact
	}
	now := mirror.EntryOf(file, info, entry.Method)
	now.Taken, now.Made = entry.Taken, entry.Made
	if entry.Method.IsLink() {
		if link, err := os.Lstat(s.mirror.CopyOf(found.path)); err == nil && os.SameFile(link, info) {
			found.entry = now
			return intact
		}
	}
	matters := len(s.calls) > 0
	sameLength := now.Size == entry.Size
	if !matters && !sameLength {
		return outdated
	}
	holds := now.Symlink == entry.Symlink && now.Size >= entry.Size && s.mirror.Holds(ctx, found.path, file)
	switch {
	case holds && sameLength && now.Access == entry.Access && !entry.Method.IsLink():
		found.entry = now
		return intact
	case matters && inGitDir(found.path) && (!holds || !sameLength):
		return rewritten
	case !matters, holds && !entry.Symlink:
		return outdated
	case !entry.Made && disk.Created(file).After(entry.Written()): // a new file is no next state of the old one
		return replaced
	case now.Size >= entry.Size/2 && isMachineState(s.mirror.CopyOf(found.path)) && isMachineState(file):
		return advanced
	}
	return replaced
}

// isMachineState reports whether a file is binary, or larger than anybody writes by hand.
func isMachineState(name string) bool {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	start, _ := io.ReadAll(io.LimitReader(file, 8000)) // what cannot be read counts as text, which is kept longer
	return info.Size() > snapshot.MaxSize || lines.IsBinary(start)
}

// keep lists lost copies as backups, durably, and only then takes them off the index.
func (s *session) keep(ctx context.Context, lost []finding) error {
	if len(lost) == 0 {
		return nil
	}
	slices.SortFunc(lost, func(a, b finding) int { return strings.Compare(a.path, b.path) })
	lists.InParallel(len(lost), func(i int) { lost[i].version, lost[i].err = s.store(ctx, lost[i]) })
	var copies []journal.Copy
	var versions []snapshot.Version
	var losses []Loss
	access, suspect, now := map[string]disk.Access{}, s.suspect(), time.Now()
	for _, found := range lost {
		if disk.Absent(found.err) && !disk.Exists(s.mirror.CopyOf(found.path)) {
			s.w.Console.Warn("the copy of %s is missing", s.w.Paths.Shown(found.path))
			continue
		} else if found.err != nil {
			return fmt.Errorf("keep the copy of %s: %w", s.w.Paths.Shown(found.path), found.err)
		}
		versions = append(versions, found.version)
		overwritten := found.fate == replaced && !found.entry.Made && (s.isOverwritten(found.path) || inGitDir(found.path))
		copies = append(copies, journal.Copy{
			Time: now, Seq: journal.Position(found.entry.Taken), Path: found.path, Version: found.version,
			Writer: suspect.Writer, Reason: suspect.Reason, Discarded: found.fate != advanced, Lost: true,
			Made: found.entry.Made, Overwritten: overwritten,
		})
		s.collectAccess(found, access)
		if s.isNews(found) {
			losses = append(losses, Loss{found.path, found.version, found.fate == removed, overwritten})
		}
	}
	if err := s.list(copies, versions, access); err != nil {
		return fmt.Errorf("list the copy of %s: %w", s.w.Paths.Shown(lost[0].path), err)
	}
	for _, found := range lost {
		if found.err == nil && !s.w.Store.Has(found.version) { // a prune took it before it was listed
			return fmt.Errorf("the copy of %s was pruned while it was being stored", s.w.Paths.Shown(found.path))
		}
		s.drop(found.path)
	}
	s.tellCalls(losses, nil)
	s.watch(losses)
	return nil
}

// isNews reports whether a loss is worth telling. Of a removed repository's own files, HEAD stands for all.
func (s *session) isNews(found finding) bool {
	if inGitDir(found.path) {
		return found.showsDamage || strings.HasSuffix(found.path, "/.git/HEAD") && found.fate == removed
	}
	built := found.entry.Made && s.inUsualOutput(found.path)
	return found.fate != advanced && found.entry.Size > 0 && !built
}

func (s *session) list(copies []journal.Copy, versions []snapshot.Version, access map[string]disk.Access) error {
	if len(copies) == 0 {
		return nil
	}
	s.w.Console.WarnIfUnjournalled(s.w.Journal.NoteAccess(access))
	if err := s.w.Journal.AddCopies(copies...); err != nil {
		return err
	}
	// A link to a file that could not be read cannot be opened for a sync either.
	return s.w.Store.Sync(lists.Filter(versions, func(version snapshot.Version) bool {
		file, err := os.Open(s.w.Store.Path(version.ID))
		if err == nil {
			_ = file.Close() // it was only opened
		}
		return !errors.Is(err, fs.ErrPermission)
	}))
}

// watch puts the first few losses where status looks for vanished work. A restore finds all of them by their copies.
func (s *session) watch(losses []Loss) {
	const most = 100
	var paths []string
	for _, loss := range losses[:min(len(losses), most)] {
		paths = append(paths, loss.Path)
	}
	if !s.w.Repo.Outside {
		s.w.Console.WarnIfUnjournalled(s.w.Journal.Watch(paths))
	}
}

// collectAccess adds who could use a file and its directories, so that a restore opens it to nobody else.
func (s *session) collectAccess(found finding, access map[string]disk.Access) {
	if !found.entry.Symlink {
		access[found.path] = found.entry.Access
	}
	for dir := path.Dir(found.path); dir != "."; dir = path.Dir(dir) {
		if known, noted := s.index.Dirs[dir]; noted {
			access[dir] = known
		}
	}
}

// store puts a copy into the snapshot store.
// One that is large, or for which time or space has run out, goes in as it is.
func (s *session) store(ctx context.Context, found finding) (snapshot.Version, error) {
	name, mode := s.mirror.CopyOf(found.path), git.ModeFile
	if found.entry.Symlink {
		mode = git.ModeSymlink
	} else if found.entry.Access.Mode&0o100 != 0 {
		mode = git.ModeExecutable
	}
	if ctx.Err() == nil && !inGitDir(found.path) {
		file, err := snapshot.Read(name)
		file.Mode, file.Private = mode, s.isPrivate(found.path, found.entry.Access)
		if err == nil && file.Exists() && !file.Oversized() && s.w.Store.Keep(file) == nil {
			return file.Version, nil
		}
	}
	return s.w.Store.TakeIn(name, mode)
}

// Check makes backups of what has left the disk, and returns all that did since the net was cast for a call.
// With ended, the call is closed. The key may be "".
func (n *Net) Check(ctx context.Context, key string, ended bool) (Losses, error) {
	if !disk.Exists(n.mirror.IndexFile()) {
		return Losses{}, nil
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, n.Limits.TotalTime+n.Limits.CountTime)
	defer cancel()
	s, err := n.open(ctx, loadedIndex{})
	if err != nil {
		return Losses{}, err
	}
	defer s.lock.Release()
	if _, err := s.review(ctx, nil); err != nil {
		return Losses{}, err
	}
	s.watchTips(ctx, s.index.Repositories)
	if err := s.save(); err != nil {
		return Losses{}, err
	}
	var losses Losses
	for _, call := range s.calls {
		if call.file != s.callFile(key) {
			continue
		}
		if losses, call.over = call.Losses, ended; ended {
			s.noteRun(call, began)
		}
	}
	s.forgetEnded()
	return losses, nil
}
