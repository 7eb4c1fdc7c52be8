package recorder

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// One scan copies at most this much that it has not copied before, so that a forgotten build directory cannot
// stall an agent. It still reads the rest, to tell who changes it, and later scans copy that.
const (
	scanFiles = 25_000
	scanBytes = 256 << 20
	copyTime  = 6 * time.Second
	readTime  = 9 * time.Second // after which a file is known only by its size and mtime
)

// ScanLimit says what one scan copies, for a sentence.
const ScanLimit = "25,000 files, 256 MiB or 6 seconds"

// A sighting spares the next scan from reading a file that has not changed.
type sighting struct {
	disk.Fingerprint
	Settled bool             `json:"settled,omitempty"` // it was old enough that a later write must change the fingerprint
	Version snapshot.Version `json:"version"`
	Listed  bool             `json:"listed,omitempty"` // among the path's copies
}

type sightings struct {
	Files map[string]sighting `json:"files"`
}

func sightingsFile(w *workspace.Workspace) string { return filepath.Join(w.StateDir, "dirty.json") }

// Dirty is the uncommitted files at one moment, with their contents stored.
type Dirty struct {
	Status   *git.Status
	Versions map[string]snapshot.Version
}

// Scan stores every uncommitted file under paths, or in the whole tree.
// With a reason, each new version is also listed as a backup.
func Scan(ctx context.Context, w *workspace.Workspace, paths []string, reason string) (Dirty, error) {
	var known sightings
	var loading sync.WaitGroup
	loading.Go(func() { known, _, _ = record.Load[sightings](sightingsFile(w)) }) // only a cache
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: paths, Hidden: true, Submodules: reason != ""})
	if loading.Wait(); err != nil {
		return Dirty{}, err
	}
	dirty := Dirty{status, make(map[string]snapshot.Version, len(status.Entries))}
	var files []foundFile
	for _, entry := range attribution.WithoutLitter(ctx, w, status.Entries) {
		if dirty.Versions[entry.Path] = (snapshot.Version{}); entry.Unstaged == 'D' {
			continue
		}
		if info, err := os.Lstat(w.Repo.Abs(entry.Path)); err == nil && snapshot.ModeOf(info) != "" {
			files = append(files, foundFile{path: entry.Path, info: info, rank: rank(entry, info)})
		} else if entry.Submodule && !entry.Untracked && reason != "" {
			scanSubmodule(ctx, w, entry.Path, reason)
		}
	}
	slices.SortStableFunc(files, func(a, b foundFile) int { return cmp.Compare(a.rank, b.rank) })
	s := scanner{w: w, snapshots: w.Snapshots(), began: time.Now()}
	lists.InParallel(len(files), func(i int) { s.look(&files[i], known.Files[files[i].path]) })
	s.snapshots.Finish()

	seen := map[string]sighting{}
	if len(paths) > 0 {
		maps.Copy(seen, known.Files)
	}
	var copies []journal.Copy
	for _, file := range files {
		if reason != "" && file.stored && !file.Listed {
			copies, file.Listed = append(copies, journal.Copy{Time: s.began, Path: file.path, Version: file.Version, Writer: w.Writer, Reason: reason}), true
		}
		seen[file.path], dirty.Versions[file.path] = file.sighting, file.Version
	}
	if err := w.Journal.AddCopies(copies...); err != nil {
		w.Console.WarnIfUnjournalled(err)
	} else if !maps.Equal(seen, known.Files) {
		w.Console.WarnIfUnjournalled(errors.Join(watchDeparted(w, known.Files, seen), record.Save(sightingsFile(w), sightings{seen})))
	}
	return dirty, nil
}

// scanSubmodule lists a submodule's uncommitted files among its own backups.
func scanSubmodule(ctx context.Context, w *workspace.Workspace, path, reason string) {
	if inner := w.WorkspaceOf(ctx, path+"/."); inner != w {
		_, err := Scan(ctx, inner, nil, reason)
		w.Console.WarnIfUnjournalled(err)
	}
}

// A foundFile is one uncommitted file during a scan.
type foundFile struct {
	path string
	info fs.FileInfo
	rank int
	sighting
	stored bool
}

// rank orders files by how hard they would be to make again.
func rank(entry git.Entry, info fs.FileInfo) int {
	const large = 1 << 20
	switch {
	case !entry.Untracked:
		return 0
	case slices.ContainsFunc(strings.Split(entry.Path, "/"), packagers.HoldsDependencies):
		return 3
	case info.Size() > large:
		return 2
	}
	return 1
}

type scanner struct {
	w            *workspace.Workspace
	snapshots    *workspace.Snapshots
	began        time.Time
	files, bytes atomic.Int64 // copied so far
}

// look finds a file's version, and stores it if the limits allow.
func (s *scanner) look(file *foundFile, last sighting) {
	mayCopy := s.files.Load() < scanFiles && s.bytes.Load() < scanBytes && time.Since(s.began) < copyTime
	mayRead := time.Since(s.began) < readTime
	file.sighting = last
	if last.Fingerprint == disk.FingerprintOf(file.info) && !last.Version.Oversized() {
		file.stored = s.w.Store.Has(last.Version)
		if last.Settled && (file.stored || !mayCopy) || !mayRead {
			return
		}
	}
	read := snapshot.File{Version: snapshot.Unread(file.info)}
	if mayRead {
		if content, err := snapshot.Read(s.w.Repo.Abs(file.path)); err == nil {
			read = content
		}
	}
	stillStored := file.stored && read.Version == last.Version
	file.stored = stillStored || mayCopy && read.Exists() && !read.Oversized()
	if file.stored && !stillStored {
		s.snapshots.Put(file.path, read)
		s.files.Add(1)
		s.bytes.Add(int64(len(read.Content)))
	}
	now := disk.FingerprintOf(file.info)
	const clockTick = 2 * time.Second // of the coarsest file system
	age := time.Since(time.Unix(0, cmp.Or(now.Changed, now.Modified)))
	file.sighting = sighting{now, age > clockTick, read.Version, last.Listed && stillStored}
}

// watchDeparted has the files that are no longer uncommitted looked at later, as they may have vanished.
func watchDeparted(w *workspace.Workspace, before, now map[string]sighting) error {
	var departed []string
	for path := range before {
		if _, still := now[path]; !still {
			departed = append(departed, path)
		}
	}
	return w.Journal.Watch(departed)
}

// Sighted lists the files that were uncommitted at the last scan.
func Sighted(w *workspace.Workspace) []string {
	known, _, _ := record.Load[sightings](sightingsFile(w)) // only a cache
	return slices.Collect(maps.Keys(known.Files))
}

// ForgetSightings makes the next scan read and list every file again.
func ForgetSightings(w *workspace.Workspace) {
	w.Console.WarnIfUnjournalled(errors.Join(w.Journal.Watch(Sighted(w)), disk.Remove(sightingsFile(w))))
}
