package copies

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/blame"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/files"
	"github.com/cotenant/cotenant/internal/workspace"
)

const (
	// grace covers an object that is stored but not yet referred to.
	grace = 10 * time.Minute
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
	passedState        // a command's output or a database's earlier state, past the budget for those
	historical         // of a path with no uncommitted change
	current            // needed to attribute or rewind uncommitted work
	onlyCopy           // of discarded work
	untouchable        // the same, within journal.LastCopyLifetime
	lostData           // as untouchable, and kept by the safety net; it does not count towards the size limit
)

func prune(ctx context.Context, w *workspace.Workspace, outside, all bool) (Pruned, error) {
	var pruned Pruned
	w.Console.WarnIfUnjournalled(w.Store.ResetGrowth())
	if err := pruneNets(ctx, w); err != nil {
		return pruned, err
	}
	dirty := git.PathSet{}
	var losses []vanished.Loss
	if !outside {
		status, uncommitted, err := attribution.InspectPaths(ctx, w, nil)
		if err != nil {
			return pruned, err
		}
		if losses, err = vanished.Find(ctx, w, uncommitted, vanished.All); err != nil {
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
	last := findLastCopies(ctx, w, dirty)
	objects, err := w.Store.Objects()
	if err != nil {
		return pruned, err
	}
	sizes := make(map[string]int64, len(objects))
	for _, object := range objects {
		pruned.KeptBytes += object.Size
		sizes[object.ID] = object.Size
	}
	worths := appraise(w, dirty, last, sizes)
	protectVanished(w, losses, worths)
	slices.SortFunc(objects, func(a, b snapshot.Object) int {
		return cmp.Or(cmp.Compare(worths[a.ID], worths[b.ID]), a.Used.Compare(b.Used))
	})
	limit := int64(w.Config.Backup.MaxMiB) << 20
	for _, object := range objects {
		if worths[object.ID] == lostData { // or one deleted database would push out every other copy
			limit += object.Size
		}
	}
	if all || pruned.KeptBytes > limit { // snapshots that histories name are about to go
		for events := range w.Journal.Histories {
			blame.Keep(w, events[len(events)-1].Path)
		}
	}
	for _, object := range objects {
		value := worths[object.ID]
		abandoned := value == unreferenced && began.Sub(object.Used) > grace && !w.Journal.SawNewer()
		due := all || pruned.KeptBytes > limit || abandoned
		beingWritten := object.ID == "" && began.Sub(object.Used) < grace
		if !due || beingWritten || value >= untouchable || last.holds(object.ID) {
			continue
		}
		// Look again, as storing the same content renews an object.
		if changed := disk.LastChange(object.Path); changed.IsZero() || changed.After(began) {
			continue
		}
		if err := disk.Remove(object.Path); err != nil {
			return pruned, err
		}
		pruned.Removed++
		pruned.FreedBytes += object.Size
		pruned.KeptBytes -= object.Size
	}
	w.Journal.ForgetRunLocks()
	return pruned, w.Journal.ForgetCredits(func(path string) bool {
		return !w.Journal.HasHistory(path) && !disk.Exists(w.Repo.Abs(path))
	})
}

// pruneNets lists what has left the disk unseen, and drops the current copies where no call has been for a long time.
func pruneNets(ctx context.Context, w *workspace.Workspace) error {
	for _, net := range safety.Touching(w, ".") {
		if _, err := net.Check(ctx, "", false); err != nil { // on a full disk the rest of the prune must still run
			w.Console.WarnIfUnjournalled(err)
		} else if err := net.Prune(ctx, expiry); err != nil {
			return err
		}
	}
	return nil
}

// appraise drops expired records, and ranks the objects that the rest refer to.
func appraise(w *workspace.Workspace, dirty git.PathSet, last *lastCopies, sizes map[string]int64) map[string]worth {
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
		newest := events[len(events)-1]
		holdsLastCopy := slices.ContainsFunc(events, func(e journal.Event) bool { return last.mayHold(e.After.ID) })
		if !dirty[newest.Path] && !holdsLastCopy && time.Since(newest.Time) > expiry {
			blame.Keep(w, newest.Path)
			addedSince := func(now []journal.Event) []journal.Event { return now[min(len(now), len(events)):] }
			w.Console.WarnIfUnjournalled(w.Journal.RewriteHistory(newest.Path, addedSince))
			continue
		}
		remember(newest.Path)
		for _, event := range events {
			for _, version := range event.Versions() {
				raise(version, ofPath(newest.Path))
			}
			if dirty[newest.Path] && time.Since(event.Time) < journal.LastCopyLifetime { // no other copy may have the entry
				raise(event.Entry.Copy, untouchable)
			}
		}
	}
	var spare []spareCopy
	toFree := shortfall(w)
	for saved := range w.Journal.AllCopies {
		path := saved[0].Path
		unexpired := func(all []journal.Copy) []journal.Copy { return keepCopies(all, dirty[path], last) }
		if kept := unexpired(saved); len(kept) < len(saved) {
			saved = kept
			w.Console.WarnIfUnjournalled(w.Journal.RewriteCopies(path, unexpired))
		}
		isSpare := markSpare(w, saved, toFree > 0)
		spare = append(spare, spareCopies(saved, isSpare, sizes)...)
		for i, one := range saved {
			remember(path)
			switch {
			case isSpare[i]:
				raise(one.Version, passedState) // unless it is among withinBudget's
			case one.Lost && time.Since(one.Time) < journal.LastCopyLifetime:
				raise(one.Version, lostData)
			case one.Discarded && time.Since(one.Time) < journal.LastCopyLifetime:
				raise(one.Version, untouchable)
			case one.Discarded || i == len(saved)-1:
				raise(one.Version, onlyCopy)
			default:
				raise(one.Version, ofPath(path))
			}
		}
	}
	for _, one := range withinBudget(w, spare, toFree) {
		raise(one.Version, lostData)
	}
	for _, call := range w.Journal.Calls() {
		for path, version := range call.Before {
			raise(version, current)
			remember(path)
		}
	}
	w.Console.WarnIfUnjournalled(w.Journal.KeepAccess(slices.Collect(maps.Keys(remembered))))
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

// keepCopies returns the copies of one path that are to stay listed.
func keepCopies(all []journal.Copy, dirty bool, last *lastCopies) []journal.Copy {
	var kept []journal.Copy
	for i, one := range all {
		age := time.Since(one.Time)
		discarded := one.Discarded && age < 3*expiry
		routine := len(all)-i <= routineCopies && age < expiry
		newestOfDirty := dirty && i == len(all)-1
		if discarded || routine || newestOfDirty || last.holds(one.Version.ID) {
			kept = append(kept, one)
		}
	}
	return kept
}
