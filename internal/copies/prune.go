package copies

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/credits"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/files"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

const (
	// grace covers an object that is stored but not yet referred to.
	grace = 10 * time.Minute
	// protected is how long the only copy of discarded work is kept, whatever the size limit.
	protected = 7 * 24 * time.Hour
	// expiry is when the records of a path or a writer that nothing has touched go.
	expiry = 30 * 24 * time.Hour
	// routineCopies is how many of a path's checkpoint snapshots are listed.
	routineCopies = 100
)

// Pruned says what a prune removed and left.
type Pruned struct {
	Removed    int   `json:"removed"`
	FreedBytes int64 `json:"freed_bytes"`
	KeptBytes  int64 `json:"kept_bytes"`
	Trees      int   `json:"trees"` // private trees removed
}

// A worth ranks objects: when the store is too large, the lowest go first.
type worth int

const (
	unreferenced worth = iota
	historical         // of a path with no uncommitted change
	current            // needed to attribute or rewind uncommitted work
	onlyCopy           // of discarded work
	untouchable        // the same, within seven days
)

func prune(ctx context.Context, w *workspace.Workspace, outside, all bool) (Pruned, error) {
	var pruned Pruned
	w.Console.WarnIfUnjournalled(w.Store.ResetGrowth())
	dirty := git.PathSet{}
	if !outside {
		status, err := w.Repo.Status(ctx, git.StatusOptions{})
		if err != nil {
			return pruned, err
		}
		dirty = git.NewPathSet(git.Paths(status.Entries))
	}
	for _, path := range ringPaths(w) {
		ring := files.RingOf(w, path)
		if all {
			ring.Generations = 0
		}
		removed, err := ring.Trim()
		pruned.Removed += removed
		if err != nil {
			return pruned, err
		}
	}
	if err := w.Journal.Unpack(); err != nil {
		return pruned, err
	}
	began := time.Now()
	worths := appraise(w, dirty)
	objects, err := w.Store.Objects()
	if err != nil {
		return pruned, err
	}
	for _, object := range objects {
		pruned.KeptBytes += object.Size
	}
	slices.SortFunc(objects, func(a, b snapshot.Object) int {
		return cmp.Or(cmp.Compare(worths[a.ID], worths[b.ID]), a.Used.Compare(b.Used))
	})
	limit := int64(w.Config.Backup.MaxMiB) << 20
	if all || pruned.KeptBytes > limit { // snapshots that histories name are about to go
		for events := range w.Journal.Histories {
			credits.Keep(w, events[len(events)-1].Path)
		}
	}
	for _, object := range objects {
		value := worths[object.ID]
		abandoned := value == unreferenced && began.Sub(object.Used) > grace && !w.Journal.SawNewer()
		due := all || pruned.KeptBytes > limit || abandoned
		// Look again, as storing the same content renews an object.
		if info, err := os.Stat(object.Path); !due || value == untouchable || err != nil || info.ModTime().After(began) || object.ID == "" && began.Sub(object.Used) < grace {
			continue
		}
		if err := disk.Remove(object.Path); err != nil {
			return pruned, err
		}
		pruned.Removed, pruned.FreedBytes, pruned.KeptBytes = pruned.Removed+1, pruned.FreedBytes+object.Size, pruned.KeptBytes-object.Size
	}
	w.Journal.ForgetRunLocks()
	return pruned, w.Journal.ForgetCredits(func(path string) bool { return !w.Journal.HasHistory(path) && !disk.Exists(w.Repo.Abs(path)) })
}

// appraise drops expired records, and ranks the objects that the rest refer to.
func appraise(w *workspace.Workspace, dirty git.PathSet) map[string]worth {
	worths := map[string]worth{}
	raise := func(version snapshot.Version, to worth) {
		if version.Exists() {
			worths[version.ID] = max(worths[version.ID], to)
		}
	}
	ofPath := func(path string) worth {
		if dirty[path] {
			return current
		}
		return historical
	}
	remembered := git.PathSet{} // the files that may be restored, and their directories
	remember := func(file string) {
		for ; file != "." && file != "/" && !remembered[file]; file = path.Dir(file) {
			remembered[file] = true
		}
	}
	for events := range w.Journal.Histories {
		last := events[len(events)-1]
		if !dirty[last.Path] && time.Since(last.Time) > expiry {
			credits.Keep(w, last.Path)
			w.Console.WarnIfUnjournalled(w.Journal.RewriteHistory(last.Path, func(now []journal.Event) []journal.Event { return now[min(len(now), len(events)):] }))
			continue
		}
		remember(last.Path)
		for _, event := range events {
			raise(event.Before, ofPath(last.Path))
			raise(event.After, ofPath(last.Path))
		}
	}
	for saved := range w.Journal.AllCopies {
		path := saved[0].Path
		if kept := keepCopies(saved, dirty[path]); len(kept) < len(saved) {
			saved = kept
			w.Console.WarnIfUnjournalled(w.Journal.RewriteCopies(path, func(now []journal.Copy) []journal.Copy { return keepCopies(now, dirty[path]) }))
		}
		for i, one := range saved {
			remember(path)
			// A reset typed in a terminal leaves no record, so a path's newest snapshot may be the only copy too.
			switch sole := one.Discarded || i == len(saved)-1; {
			case sole && time.Since(one.Time) < protected:
				raise(one.Version, untouchable)
			case sole:
				raise(one.Version, onlyCopy)
			default:
				raise(one.Version, ofPath(path))
			}
		}
	}
	for _, call := range w.Journal.Calls() {
		for path, version := range call.Before {
			raise(version, current)
			remember(path)
		}
	}
	w.Console.WarnIfUnjournalled(w.Journal.KeepAccess(slices.Collect(maps.Keys(remembered))))
	for _, departure := range w.Journal.Watched().Gone {
		if time.Since(departure.Noticed) < protected {
			raise(departure.Version, untouchable)
		}
	}
	for _, known := range w.Journal.WritersSince(time.Time{}) {
		w.Console.WarnIfUnjournalled(w.Journal.ForgetTasks(known.Name, time.Now().Add(-3*expiry)))
		if time.Since(known.Seen) > expiry {
			w.Console.WarnIfUnjournalled(w.Journal.ForgetDetails(known.Name))
		}
		for _, reading := range w.Journal.Readings(known.Name) {
			raise(reading.Version, historical)
		}
	}
	return worths
}

func keepCopies(all []journal.Copy, dirty bool) []journal.Copy {
	var kept []journal.Copy
	for i, one := range all {
		age := time.Since(one.Time)
		if one.Discarded && age < 3*expiry || len(all)-i <= routineCopies && age < expiry || dirty && i == len(all)-1 {
			kept = append(kept, one)
		}
	}
	return kept
}
