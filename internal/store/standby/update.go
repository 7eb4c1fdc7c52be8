package standby

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/lockfile"
)

// A Source is the git directory that a standby follows.
type Source struct {
	Dir string
	// Passing lists the folders, by the ends of their paths, that only a running command needs.
	Passing []string
	// InUse says that a command is running, which may be removing the directory at this moment.
	InUse bool
	// OnlyAdds keeps all that has gone, as nothing has shown that git still works without it.
	OnlyAdds bool
	// IsWhole says that git misses no object there. Only then are those that have gone removed from the standby too.
	IsWhole bool
}

// removalDelay is how long a file must have been gone from a source that is in use. By then the command has ended,
// or git has failed there and no update follows.
const removalDelay = time.Minute

// Update brings the standby up to date, as far as ctx allows. The next update goes on from there.
func (s Standby) Update(ctx context.Context, source Source) error {
	lockFile := filepath.Join(s.dir, "lock")
	if err := disk.EnsureState(lockFile); err != nil {
		return err
	}
	lock, err := lockfile.Acquire(ctx, lockFile)
	if err != nil {
		return err
	}
	defer lock.Release()
	old, _, _ := record.Load[state](s.stateFile()) // without it, every folder is compared
	u := &updater{Source: source, to: s.Dir(), old: old.Folders, room: mostCopied}
	u.next = state{Swept: old.Swept, Folders: make(map[string]folder, len(old.Folders))}
	if u.sweeps = source.IsWhole || time.Since(old.Swept) > 24*time.Hour; u.sweeps {
		u.next.Swept = time.Now()
	}
	for _, known := range old.Folders {
		u.room -= known.Copied
	}
	u.visit(ctx, ".")
	return record.Save(s.stateFile(), u.next)
}

// An updater makes one pass over a git directory.
type updater struct {
	Source
	to     string
	old    map[string]folder
	next   state
	sweeps bool
	room   int64 // for copies
}

// visit costs one stat for a folder that has not changed. A link shares whatever is written to its file, and any other
// change to a file goes through its folder.
func (u *updater) visit(ctx context.Context, dir string) {
	info, err := os.Lstat(filepath.Join(u.Dir, dir))
	known := u.old[dir]
	if err == nil && (u.sweeps || known.Modified != info.ModTime().UnixNano()) {
		u.room += known.Copied
		known = u.compare(ctx, dir, info)
	}
	u.next.Folders[dir] = known
	for _, name := range known.Below {
		u.visit(ctx, path.Join(dir, name))
	}
}

func (u *updater) compare(ctx context.Context, dir string, info fs.FileInfo) folder {
	now, written := folder{Mode: info.Mode() &^ fs.ModeDir}, disk.FingerprintOf(info)
	isSettled := time.Since(written.Written()) > written.Tick()
	entries, err := os.ReadDir(filepath.Join(u.Dir, dir))
	if err != nil || os.MkdirAll(filepath.Join(u.to, dir), 0o700) != nil {
		if disk.Exists(filepath.Join(u.Dir, dir)) {
			now.Missing = []string{"."}
		}
		return now
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return u.skips(dir, entry) })
	now.Gone = u.removeGone(dir, entries)
	for _, entry := range entries {
		if entry.IsDir() {
			now.Below = append(now.Below, entry.Name())
			continue
		}
		name := filepath.Join(dir, entry.Name())
		copied, err := u.put(ctx, name)
		if err != nil && disk.Exists(filepath.Join(u.Dir, name)) {
			now.Missing = append(now.Missing, entry.Name())
		}
		now.Copied, u.room = now.Copied+copied, u.room-copied
		isSettled = isSettled && err == nil && (copied == linked || holdsWholeFiles(dir))
	}
	if isSettled && len(now.Gone) == 0 {
		now.Modified = info.ModTime().UnixNano()
	}
	return now
}

// put never replaces one of git's objects unchecked. Those are named by their content, so another one may be damaged.
func (u *updater) put(ctx context.Context, name string) (copied int64, err error) {
	from, to := filepath.Join(u.Dir, name), filepath.Join(u.to, name)
	if u.IsWhole || !isNamedByContent(filepath.ToSlash(name)) {
		return put(ctx, u.Dir, u.to, name, u.room)
	}
	held, err := os.Lstat(to)
	if err != nil {
		return put(ctx, u.Dir, u.to, name, u.room)
	}
	if info, err := os.Lstat(from); err == nil && os.SameFile(info, held) {
		return linked, nil
	}
	return max(held.Size(), 1), nil
}

// skips leaves out locks, which must not come back, temporary files, and what holds no data.
func (u *updater) skips(dir string, entry fs.DirEntry) bool {
	name := entry.Name()
	if entry.IsDir() {
		return slices.ContainsFunc(u.Passing, func(end string) bool { return strings.HasSuffix(path.Join(dir, name), end) })
	}
	holdsData := entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink
	return !holdsData || strings.HasSuffix(name, ".lock") || strings.HasPrefix(name, disk.TempPrefix)
}

// removeGone removes what a folder no longer has, and returns what must wait.
// git's objects wait for a check of the repository, as git goes on working without those that only other branches need.
func (u *updater) removeGone(dir string, entries []fs.DirEntry) map[string]time.Time {
	before, waiting := u.old[dir].Gone, map[string]time.Time{}
	isUnchecked := !u.IsWhole && holdsGitObjects(dir)
	if isUnchecked && len(before) == 0 {
		return nil
	}
	isDir := make(map[string]bool, len(entries))
	for _, entry := range entries {
		isDir[entry.Name()] = entry.IsDir()
	}
	held, _ := os.ReadDir(filepath.Join(u.to, dir)) // what cannot be read or removed only takes space
	for _, entry := range held {
		name := entry.Name()
		isStillDir, isThere := isDir[name]
		switch since := cmp.Or(before[name], time.Now()); {
		case isThere && isStillDir == entry.IsDir(), isUnchecked && before[name].IsZero():
		case !isThere && (u.OnlyAdds || u.InUse && time.Since(since) < removalDelay):
			waiting[name] = since
		default:
			_ = disk.RemoveAll(filepath.Join(u.to, dir, name))
		}
	}
	return waiting
}

// holdsWholeFiles reports whether a folder's files are only ever replaced, and never written in place.
// The reflogs of remote branches count too: there may be thousands, and they can wait for a sweep.
func holdsWholeFiles(dir string) bool {
	names := strings.Split(dir, "/")
	if slices.Contains(names, "logs") {
		return slices.Contains(names, "remotes")
	}
	return slices.ContainsFunc(names, func(name string) bool { return name == "objects" || name == "files" || name == "refs" })
}
