package copies

import (
	"cmp"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A spareCopy is one that the safety net kept of a command's ignored output, or of a state that a database has passed
// through. Every call can add more of these, so they alone have a budget within journal.LastCopyLifetime.
type spareCopy struct {
	journal.Copy
	size     int64
	siblings int // how many spare copies its path has
}

// isSpare reports whether one of a path's copies is such a copy.
func isSpare(saved []journal.Copy, i int) bool {
	isLost := func(one journal.Copy) bool { return one.Lost }
	passed := !saved[i].Discarded && slices.ContainsFunc(saved[i+1:], isLost)
	return saved[i].Lost && (saved[i].Made || passed)
}

// spareCopies lists the recent ones among a path's copies that are still stored.
func spareCopies(saved []journal.Copy, sizes map[string]int64) (spare []spareCopy) {
	for i, one := range saved {
		size, stored := sizes[one.Version.ID]
		if stored && isSpare(saved, i) && time.Since(one.Time) < journal.LastCopyLifetime {
			spare = append(spare, spareCopy{Copy: one, size: size})
		}
	}
	for i := range spare {
		spare[i].siblings = len(spare)
	}
	return spare
}

// withinBudget returns the spare copies that must stay: what the last few calls destroyed, whatever its size, and
// as many of the others as fit in backup.max_mib. Those that take least room are chosen first.
func withinBudget(w *workspace.Workspace, spare []spareCopy) (kept []spareCopy) {
	const lastFew, leastFree = 3, 64 << 20
	budget, total := int64(w.Config.Backup.MaxMiB)<<20, int64(0)
	var losses []int64 // the copies that were found lost together have the same time
	for _, one := range spare {
		total, losses = total+one.size, append(losses, one.Time.UnixNano())
	}
	slices.Sort(losses)
	losses = slices.Compact(losses)
	latest := losses[max(0, len(losses)-lastFew):]
	if free, err := disk.FreeSpace(w.StateDir); err == nil && free < leastFree { // deleting output must make room
		const small = 1 << 20 // in all; this much mends nothing, and may be somebody's settings
		budget, latest = min(budget, max(small, total-(leastFree-free))), nil
	}
	slices.SortFunc(spare, func(a, b spareCopy) int {
		return cmp.Or(cmp.Compare(a.size*int64(a.siblings), b.size*int64(b.siblings)), b.Time.Compare(a.Time))
	})
	for _, one := range spare {
		if budget -= one.size; budget >= 0 || slices.Contains(latest, one.Time.UnixNano()) {
			kept = append(kept, one)
		}
	}
	return kept
}
