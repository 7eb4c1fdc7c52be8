package copies

import (
	"cmp"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A spareCopy is one that the safety net kept of build output, or of a state that a file has passed through.
// Every call can add more of these, so they alone have a budget within journal.LastCopyLifetime.
type spareCopy struct {
	journal.Copy
	size     int64
	siblings int // how many spare copies its path has
}

// shortfall returns how many bytes must be freed before the disk no longer counts as full.
func shortfall(w *workspace.Workspace) int64 {
	const leastFree = 64 << 20
	if free, err := disk.FreeSpace(w.StateDir); err == nil {
		return max(0, leastFree-free)
	}
	return 0
}

// markSpare says which of a path's copies are spare. That a call wrote a file does not show that it can be made again,
// so the file's last copy is not spare, and neither is its first of each day.
// Only on a full disk do those go too, if the file has never held anything but what calls wrote.
func markSpare(w *workspace.Workspace, saved []journal.Copy, diskIsFull bool) []bool {
	const day = 24 * time.Hour
	spare, last := make([]bool, len(saved)), -1
	for i, one := range saved {
		if one.Lost {
			last = i
		}
	}
	heldData := slices.ContainsFunc(saved, func(one journal.Copy) bool { return one.Lost && !one.Made })
	isBuilt := last >= 0 && safety.InUsualOutput(w, saved[last].Path)
	var dayBegan time.Time
	continuesData := false // the state before was data, and a call only took it further, as a migration does
	for i, one := range saved {
		if !one.Lost {
			continue
		}
		isFirstOfDay, isData := one.Time.Sub(dayBegan) >= day, !one.Made || continuesData
		if isFirstOfDay {
			dayBegan = one.Time
		}
		isPassed := i < last && !isFirstOfDay && (!one.Discarded || !isData)
		spare[i] = isPassed || one.Made && isBuilt || diskIsFull && !heldData
		continuesData = isData && !one.Discarded
	}
	return spare
}

// spareCopies lists the recent ones among a path's spare copies that are still stored.
func spareCopies(saved []journal.Copy, isSpare []bool, sizes map[string]int64) (spare []spareCopy) {
	for i, one := range saved {
		size, stored := sizes[one.Version.ID]
		if stored && isSpare[i] && time.Since(one.Time) < journal.LastCopyLifetime {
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
func withinBudget(w *workspace.Workspace, spare []spareCopy, toFree int64) (kept []spareCopy) {
	const lastFew = 3
	budget, total := int64(w.Config.Backup.MaxMiB)<<20, int64(0)
	var losses []int64 // the copies that were found lost together have the same time
	for _, one := range spare {
		total, losses = total+one.size, append(losses, one.Time.UnixNano())
	}
	slices.Sort(losses)
	losses = slices.Compact(losses)
	latest := losses[max(0, len(losses)-lastFew):]
	if toFree > 0 { // deleting output must make room
		const small = 1 << 20 // in all; this much mends nothing, and may be somebody's settings
		budget, latest = min(budget, max(small, total-toFree)), nil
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
