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
	"time"

	"github.com/cotenant/cotenant/internal/content/packagers"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A scan must end within a hook's time. The files that it has no time for are left to the safety net, and to
// later scans.
const (
	copyTime = 6 * time.Second
	readTime = 8 * time.Second // after which a file is known only by its size and mtime
)

// A sighting spares the next scan from reading a file that has not changed.
type sighting struct {
	disk.Fingerprint
	Settled bool             `json:"settled,omitempty"` // so old that any later write changes the fingerprint
	Version snapshot.Version `json:"version"`
	Listed  bool             `json:"listed,omitempty"` // among the path's copies
	// StagedID names the index's content, once that is listed too.
	StagedID string `json:"staged,omitempty"`
	// HeadID names the committed content at the listing. Against another, the same file is other work.
	HeadID string `json:"head,omitempty"`
}

type sightings struct {
	Files map[string]sighting `json:"files"`
}

func sightingsFile(w *workspace.Workspace) string { return filepath.Join(w.StateDir, "dirty.json") }

// Dirty is the uncommitted files at one moment, with their contents stored.
type Dirty struct {
	Status   *git.Status
	Versions map[string]snapshot.Version
	read     time.Time // when the last of them had been read
}

func noneDirty() Dirty { return Dirty{Status: &git.Status{}, Versions: map[string]snapshot.Version{}} }

// Scan stores every uncommitted file under paths, or in the whole tree.
// With a reason, each new version is also listed as a backup.
func Scan(ctx context.Context, w *workspace.Workspace, paths []string, reason string) (Dirty, error) {
	dirty, _, err := scan(ctx, w, git.StatusOptions{Paths: paths}, reason)
	return dirty, err
}

// ScanForNet is Scan of the whole tree, which also says what the safety net must hold besides.
func ScanForNet(ctx context.Context, w *workspace.Workspace, reason string) (Dirty, safety.Known, error) {
	return scan(ctx, w, git.StatusOptions{IgnoredApart: true}, reason)
}

func scan(
	ctx context.Context, w *workspace.Workspace, options git.StatusOptions, reason string,
) (Dirty, safety.Known, error) {
	var known sightings
	var loading sync.WaitGroup
	loading.Go(func() { known, _, _ = record.Load[sightings](sightingsFile(w)) }) // only a cache
	options.Hidden, options.Submodules = true, reason != ""
	all, err := w.Repo.Status(ctx, options)
	loading.Wait()
	if err != nil {
		return noneDirty(), safety.Known{}, err
	}
	status := *all
	status.Entries = lists.Filter(all.Entries, func(entry git.Entry) bool { return !entry.Ignored })
	if len(options.Paths) == 0 {
		noteOnsetsCheaply(w, &status)
	}
	dirty := Dirty{Status: &status, Versions: make(map[string]snapshot.Version, len(status.Entries))}
	var files []foundFile
	var deleted []git.Entry
	for _, entry := range attribution.WithoutLitter(ctx, w, status.Entries) {
		dirty.Versions[entry.Path] = snapshot.Version{}
		if entry.Unstaged == 'D' {
			deleted = append(deleted, entry)
			continue
		}
		info, err := os.Lstat(w.Repo.Named(entry.Path))
		if entry.Staged == 'D' && disk.Absent(err) {
			deleted = append(deleted, entry)
		}
		if err == nil && snapshot.ModeOf(info) != "" {
			files = append(files, foundFile{Entry: entry, info: info, rank: rank(entry, info)})
		} else if entry.Submodule && !entry.Untracked && reason != "" {
			scanSubmodule(ctx, w, entry.Path, reason)
		}
	}
	slices.SortStableFunc(files, func(a, b foundFile) int { return cmp.Compare(a.rank, b.rank) })
	s := scanner{w: w, snapshots: w.Snapshots(), began: time.Now()}
	lists.InParallel(len(files), func(i int) { s.look(&files[i], known.Files[files[i].Path]) })
	dirty.read = time.Now()
	var copies []journal.Copy
	if reason != "" {
		copies = s.unlisted(ctx, files, reason)
	}
	gone, removals := s.sightDeleted(ctx, deleted, known.Files, reason)
	s.snapshots.Finish()
	copies = append(copies, removals...)
	markMerged(ctx, w, &status, copies)

	listErr := w.Journal.AddCopies(copies...)
	w.Console.WarnIfUnjournalled(listErr)
	tree, seen := safety.Known{Status: all}, map[string]sighting{}
	if len(options.Paths) > 0 {
		maps.Copy(seen, known.Files)
	}
	maps.Copy(seen, gone)
	for _, file := range files {
		seen[file.Path], dirty.Versions[file.Path] = file.sighting, file.Version
		if !file.stored || listErr != nil {
			tree.Unsaved = append(tree.Unsaved, file.Path)
		}
	}
	if listErr == nil && !maps.Equal(seen, known.Files) {
		w.Console.WarnIfUnjournalled(watchDeparted(w, known.Files, seen))
		w.Console.WarnIfUnjournalled(record.Save(sightingsFile(w), sightings{seen}))
	}
	return dirty, tree, nil
}

// unlisted returns the copies that are not yet among the backups, and marks their files as listed.
// A content that only the index holds is listed with each content on disk, just before it and with the same time.
func (s *scanner) unlisted(ctx context.Context, files []foundFile, reason string) (copies []journal.Copy) {
	for i := range files {
		file := &files[i]
		if !file.stored {
			continue
		}
		stagedID := onlyInIndex(file.Entry)
		if file.Listed && file.StagedID == stagedID && file.HeadID == file.Head.ID {
			continue
		}
		file.StagedID, file.HeadID, file.Listed = "", file.Head.ID, true
		if staged, stored := s.storeStaged(ctx, file.Entry, file.Version, reason); stored {
			copies, file.StagedID = append(copies, staged), stagedID
		}
		copies = append(copies, journal.Copy{
			Time: s.began, Path: file.Path, Version: file.Version, Writer: s.w.Writer, Reason: reason,
		})
	}
	return copies
}

// onlyInIndex returns the id of a file's staged content if neither HEAD nor the disk has that, or else "".
func onlyInIndex(entry git.Entry) string {
	if entry.Staged != '.' && entry.Unstaged != '.' && entry.Index.IsFile() {
		return entry.Index.ID
	}
	return ""
}

// storeStaged stores a content that only the index holds, and returns its listing.
func (s *scanner) storeStaged(
	ctx context.Context, entry git.Entry, onDisk snapshot.Version, reason string,
) (listing journal.Copy, stored bool) {
	if onlyInIndex(entry) == "" || time.Since(s.began) > copyTime {
		return listing, false
	}
	staged, err := s.w.CheckedOut(ctx, entry.Path, entry.Index)
	if err == nil {
		staged.Private = s.snapshots.IsPrivate(entry.Path)
		err = s.w.Store.Put(staged)
	}
	committed, headErr := s.w.CheckedOut(ctx, entry.Path, entry.Head)
	s.w.Console.WarnIfUnjournalled(errors.Join(err, headErr)) // git keeps the blob for two weeks
	if s.stagedAt == 0 {
		s.stagedAt = s.w.Journal.NextPosition()
	}
	return journal.Copy{
		Time: s.began, Seq: s.stagedAt, Path: entry.Path, Version: staged.Version, Writer: s.w.Writer,
		Reason: journal.StagedPrefix + reason, Withdrawn: !onDisk.Exists() || onDisk.ID == committed.ID,
	}, err == nil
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
	git.Entry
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
	w         *workspace.Workspace
	snapshots *workspace.Snapshots
	began     time.Time
	stagedAt  journal.Position // of the staged contents, which come before those on disk
}

// look finds a file's version, and stores it if there is time.
func (s *scanner) look(file *foundFile, last sighting) {
	mayCopy, mayRead := time.Since(s.began) < copyTime, time.Since(s.began) < readTime
	now := disk.FingerprintOf(file.info)
	file.sighting = last
	if last.Fingerprint == now && !last.Version.Oversized() {
		file.stored = s.w.Store.Has(last.Version)
		nothingToStore := file.stored || !mayCopy
		if !mayRead {
			file.stored = file.stored && last.Settled
			return
		} else if last.Settled && nothingToStore {
			return
		}
	}
	const clockTick = 2 * time.Second // of the coarsest file system
	settled := time.Since(time.Unix(0, cmp.Or(now.Changed, now.Modified))) > clockTick
	read := snapshot.File{Version: snapshot.Unread(file.info)}
	if mayRead {
		if content, err := snapshot.Read(s.w.Repo.Named(file.Path)); err == nil {
			read = content
		}
	}
	stillStored := file.stored && read.Version == last.Version
	file.stored = stillStored
	if !stillStored && mayCopy && read.Exists() && !read.Oversized() {
		read.Private = s.snapshots.IsPrivate(file.Path)
		err := s.w.Store.Put(read)
		s.w.Console.WarnIfUnjournalled(err)
		file.stored = err == nil
	}
	file.sighting = sighting{now, settled, read.Version, last.Listed && stillStored, last.StagedID, last.HeadID}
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
