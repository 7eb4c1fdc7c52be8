// Package copies lists, restores and prunes every copy that cotenant keeps: generations and snapshots.
package copies

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/ring"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/files"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Backup is one copy of one file.
type Backup struct {
	ID     string    `json:"id"`
	Path   string    `json:"path"`
	Kind   string    `json:"kind"` // "generation", "snapshot", "current", "reading", "unlisted", "prompt" or "standby"
	Time   time.Time `json:"time"`
	Writer string    `json:"writer"`
	File   string    `json:"file"` // a git object for most snapshots, and else a plain copy
	Reason string    `json:"reason"`

	version  snapshot.Version
	position journal.Position
	keeper   keeper // of a snapshot
	lost     bool   // the safety net kept it
}

func newestFirst(backups []Backup) []Backup {
	slices.SortStableFunc(backups, func(a, b Backup) int {
		return cmp.Compare(journal.PositionOr(b.position, b.Time), journal.PositionOr(a.position, a.Time))
	})
	return backups
}

func generations(kept ring.Ring, path string) []Backup {
	var backups []Backup
	for _, generation := range kept.List() {
		backups = append(backups, Backup{
			ID: strings.TrimPrefix(generation.Path, kept.Base+"."), Path: path, Kind: "generation",
			Time: generation.Time, File: generation.Path, Reason: "before a replace",
		})
	}
	return backups
}

// snapshots lists each stored content of a path once, at the last time it was seen.
func snapshots(w *workspace.Workspace, path, shown string) []Backup {
	var backups []Backup
	add := func(version snapshot.Version, when time.Time, at journal.Position, name, reason string) {
		backups = append(backups, Backup{
			ID: text.Short(version.ID), Path: shown, Kind: "snapshot", Time: when, Writer: name, Reason: reason,
			File: w.Store.Path(version.ID), version: version, position: at, keeper: keeper{w, path},
		})
	}
	authors := map[string]string{}
	for _, event := range w.Journal.History(path) {
		if event.HasContent() && event.Kind != journal.Adopt {
			add(event.Before, event.Time.Add(-time.Nanosecond), event.Position()-1, "", "before "+event.Kind.Noun())
			add(event.After, event.Time, event.Position(), event.Writer, "after "+event.Kind.Noun())
			authors[event.After.ID] = cmp.Or(authors[event.After.ID], event.Writer)
		}
	}
	for _, saved := range w.Journal.Copies(path) {
		add(saved.Version, saved.Time, saved.Position(), saved.Writer, saved.Reason)
		backups[len(backups)-1].lost = saved.Lost
	}
	seen := map[string]bool{}
	backups = slices.DeleteFunc(newestFirst(backups), func(b Backup) bool {
		repeated := seen[b.ID]
		seen[b.ID] = true
		return repeated || !w.Store.Has(b.version)
	})
	for i := range backups {
		backups[i].Writer = cmp.Or(authors[backups[i].version.ID], backups[i].Writer)
	}
	return backups
}

// List lists the copies of a file, of the files in a directory, or of its whole repository, newest first.
func List(ctx context.Context, target *files.Target, whole bool) []Backup {
	if whole && !target.Outside {
		safety.CheckAll(ctx, target.Workspace, ".")
		return under(target.Workspace, ".")
	}
	if backups := ofFile(target, checkedKeepers(ctx, target)); len(backups) > 0 {
		return backups
	}
	backups := under(target.Workspace, target.Path)
	for i := range backups {
		if target.Outside {
			backups[i].Path = target.Workspace.Repo.Abs(backups[i].Path)
		}
	}
	return backups
}

// checkedKeepers returns a target's keepers, once each has listed what has left the disk since its net last looked.
func checkedKeepers(ctx context.Context, target *files.Target) []keeper {
	keepers := keepersOf(ctx, target.Workspace, target.Path)
	for _, one := range keepers {
		safety.CheckAll(ctx, one.w, one.path)
	}
	for _, spelled := range storedSpellings(target.Workspace, target.Path) {
		if spelled != target.Path {
			keepers = append(keepers, keeper{target.Workspace, spelled})
		}
	}
	return keepers
}

// currentCopies lists the safety net's copies of the files that are still on disk, at or below a path.
func currentCopies(w *workspace.Workspace, path string) (backups []Backup) {
	for _, net := range safety.Touching(w, path) {
		for _, one := range net.Copies() {
			if (git.PathSet{path: true}).Covers(one.Path) {
				backups = append(backups, Backup{
					Path: one.Path, Kind: "current", Time: one.Taken, File: one.File, Reason: "as it is on disk",
				})
			}
		}
	}
	slices.SortFunc(backups, func(a, b Backup) int { return strings.Compare(a.Path, b.Path) })
	return backups
}

// ListAll is List with all else that is stored: the safety net's current copies, what writers have read, and
// for a whole repository their prompts and the contents that no file's list names.
func ListAll(ctx context.Context, target *files.Target, whole bool) ([]Backup, error) {
	w, backups := target.Workspace, List(ctx, target, whole)
	if whole && !target.Outside {
		backups = append(backups, currentCopies(w, ".")...)
	} else {
		backups = append(backups, currentCopies(w, target.Path)...)
	}
	listed := map[string]bool{}
	for _, one := range backups {
		listed[one.version.ID] = true
	}
	for _, known := range w.Journal.WritersSince(time.Time{}) {
		for _, reading := range w.Journal.Readings(known.Name) {
			asked := whole || git.PathSet{target.Path: true}.Covers(reading.Path)
			if id := reading.Version.ID; asked && !listed[id] && w.Store.Has(reading.Version) {
				listed[id] = true
				backups = append(backups, Backup{
					ID: text.Short(id), Path: reading.Path, Kind: "reading", Time: reading.Time, Writer: known.Name,
					File: w.Store.Path(id), Reason: "as it was read",
				})
			}
		}
	}
	if !whole {
		return newestFirst(backups), nil
	}
	for _, prompt := range w.Journal.Prompts() {
		backups = append(backups, Backup{
			Kind: "prompt", Time: prompt.Task.Time, Writer: prompt.Writer, Reason: prompt.Task.For(w.Reader()),
		})
	}
	objects, err := w.Store.Objects()
	for _, object := range objects {
		if !listed[object.ID] {
			backups = append(backups, Backup{
				ID: text.Short(object.ID), Kind: "unlisted", Time: object.Used, File: object.Path,
				Reason: "in no file's list",
			})
		}
	}
	return newestFirst(backups), err
}

func ofFile(target *files.Target, keepers []keeper) []Backup {
	shown := target.ShownPath()
	backups := append([]Backup{}, generations(target.Ring(), shown)...)
	listed := map[string]bool{}
	for _, one := range keepers {
		for _, found := range snapshots(one.w, one.path, shown) {
			if !listed[found.ID] {
				backups, listed[found.ID] = append(backups, found), true
			}
		}
	}
	return newestFirst(backups)
}

func under(w *workspace.Workspace, dir string) []Backup {
	paths := git.NewPathSet(ringPaths(w))
	for events := range w.Journal.Histories {
		paths[events[0].Path] = true
	}
	for saved := range w.Journal.AllCopies {
		paths[saved[0].Path] = true
	}
	backups := []Backup{}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		// Of a nested repository's own files, HEAD stands for all.
		if _, inner, isGits := strings.Cut(path, "/.git/"); isGits && inner != "HEAD" {
			continue
		}
		if (git.PathSet{dir: true}).Covers(path) {
			backups = append(append(backups, generations(files.RingOf(w, path), path)...), snapshots(w, path, path)...)
		}
	}
	return newestFirst(backups)
}

// ringPaths lists the paths that have generations.
func ringPaths(w *workspace.Workspace) []string {
	var paths []string
	_ = filepath.WalkDir(files.RingDir(w), func(name string, entry fs.DirEntry, err error) error { // there may be none
		if end := strings.LastIndex(name, ".bak"); err == nil && !entry.IsDir() && end > len(files.RingDir(w)) {
			path, _ := disk.Within(files.RingDir(w), name[:end])
			paths = append(paths, path)
		}
		return nil
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Restorable lists the newest copies of lately changed files that differ from what is on disk, at most three of each.
func Restorable(w *workspace.Workspace, limit int) []Backup {
	const recentEvents, perFile = 300, 3
	paths := recorder.Sighted(w)
	paths = paths[:min(len(paths), recentEvents)]
	isChange := func(e journal.Event) bool { return e.Path != "" && e.Kind != journal.Read }
	for _, event := range w.Journal.Timeline(time.Time{}, recentEvents, isChange) {
		paths = append(paths, event.Path)
	}
	var backups []Backup
	for _, path := range lists.Distinct(append(paths, w.Journal.Watched().Departed()...)) {
		now, _ := snapshot.Read(w.Repo.Named(path)) // what cannot be read differs
		differing := lists.Filter(snapshots(w, path, path), func(b Backup) bool { return b.version.ID != now.ID })
		backups = append(backups, differing[:min(len(differing), perFile)]...)
	}
	return newestFirst(backups)[:min(len(backups), limit)]
}
