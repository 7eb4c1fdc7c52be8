package recorder

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/record"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// One scan copies at most this much that it has not copied before, so that a
// forgotten build directory cannot stall an agent. Later scans do the rest.
const (
	scanFiles = 2000
	scanBytes = 128 << 20
)

// A sighting spares the next scan from reading a file that has not changed.
type sighting struct {
	Size    int64            `json:"size"`
	Changed int64            `json:"mtime"`
	Settled bool             `json:"settled,omitempty"` // it was old enough that a later write must change the mtime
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
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: paths})
	if err != nil {
		return Dirty{}, err
	}
	known, _, _ := record.Load[sightings](sightingsFile(w)) // only a cache
	seen := map[string]sighting{}
	if len(paths) > 0 {
		maps.Copy(seen, known.Files)
	}
	dirty := Dirty{status, map[string]snapshot.Version{}}
	files, bytes := scanFiles, int64(scanBytes)
	entries := attribution.WithoutLitter(ctx, w, status.Entries)
	slices.SortStableFunc(entries, trackedFirst)
	for _, entry := range entries {
		info, err := os.Lstat(w.Repo.Abs(entry.Path))
		if err != nil || snapshot.ModeOf(info) == "" {
			dirty.Versions[entry.Path] = snapshot.Version{}
			continue
		}
		last := known.Files[entry.Path]
		now := sighting{Size: info.Size(), Changed: info.ModTime().UnixNano(), Settled: true, Version: last.Version, Listed: last.Listed}
		if now != last || last.Version.Mode != snapshot.ModeOf(info) || !last.Version.Oversized() && !w.Store.Has(last.Version) {
			if files <= 0 || bytes <= 0 {
				dirty.Versions[entry.Path] = snapshot.Unread(info)
				continue
			}
			file, err := snapshot.Read(w.Repo.Abs(entry.Path))
			if err != nil {
				file.Version = snapshot.Unread(info)
			}
			w.Console.WarnIfUnjournalled(w.Store.Put(file))
			files, bytes = files-1, bytes-int64(len(file.Content))
			now.Version, now.Listed = file.Version, last.Listed && file.Version == last.Version
			now.Settled = time.Since(info.ModTime()) > 2*time.Second
		}
		if reason != "" && !now.Listed && now.Version.Exists() && !now.Version.Oversized() {
			w.Console.WarnIfUnjournalled(w.Journal.AddCopy(journal.Copy{Time: time.Now(), Path: entry.Path, Version: now.Version, Writer: w.Writer, Reason: reason}))
			now.Listed = true
		}
		seen[entry.Path], dirty.Versions[entry.Path] = now, now.Version
	}
	if !maps.Equal(seen, known.Files) {
		w.Console.WarnIfUnjournalled(record.Save(sightingsFile(w), sightings{seen}))
	}
	return dirty, nil
}

func trackedFirst(a, b git.Entry) int {
	switch {
	case a.Untracked == b.Untracked:
		return 0
	case a.Untracked:
		return 1
	}
	return -1
}

// ForgetSightings makes the next scan read and list every file again.
func ForgetSightings(w *workspace.Workspace) { _ = os.Remove(sightingsFile(w)) }
