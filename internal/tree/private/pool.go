// Package private keeps trees outside the checkout in which one writer's work can be run alone.
package private

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/lockfile"
)

const (
	// mostTrees bounds one working tree's private trees. A further one is made only while all the others are in use.
	mostTrees = 16
	// lifetime is how long an unused tree is kept.
	lifetime = 7 * 24 * time.Hour
)

// A slot is the directory of one private tree and its records.
type slot string

func (s slot) file(name string) string { return filepath.Join(string(s), name) }

// A state is what is stored of a slot between uses.
type state struct {
	Writer string `json:"writer"` // who used it last
	// Ready says that the last Fill ended, so that Checkouts can be trusted.
	Ready     bool                      `json:"ready"`
	Checkouts map[string]*checkoutState `json:"checkouts"` // by path: "." and each submodule

	Layout     int         `json:"layout"`
	Repository string      `json:"repository"`         // the Mark of the one that it was made for
	Exported   bool        `json:"exported,omitempty"` // it was last used by Export, and so has no copies
	Roots      []string    `json:"roots,omitempty"`    // other paths to the shared tree that have been seen
	Owner      string      `json:"owner,omitempty"`    // its last Content.Owner
	StandIn    string      `json:"stand_in,omitempty"` // the tree of its last Content.Parent, if tentative
	Told       string      `json:"told,omitempty"`     // a hash of its last user with the doubts that it had
	Setup      preparation `json:"setup,omitzero"`
}

func (s slot) load() state {
	stored, _, _ := record.Load[state](s.file("state.json")) // without it the tree is made afresh
	return stored
}

func (s slot) lastUsed() time.Time {
	info, err := os.Stat(s.file("lock"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// allPools returns the directory that holds every repository's private trees.
func allPools() (string, error) {
	cache, err := disk.CacheDir()
	if err != nil {
		return "", err
	}
	return disk.Resolve(filepath.Join(cache, "cotenant", "trees"))
}

func poolOf(w *workspace.Workspace) (string, error) {
	pools, err := allPools()
	if _, inside := disk.Within(w.Repo.Root, pools); err == nil && inside {
		err = fmt.Errorf("the cache %q is inside the checkout, where programs would find the shared files above it",
			pools)
	}
	return filepath.Join(pools, record.Name(w.Repo.Root)), err
}

// Count returns how many private trees a checkout has.
func Count(w *workspace.Workspace) int {
	pool, _ := poolOf(w) // without a cache there are none
	return len(lists.Filter(slotsIn(pool), func(s slot) bool { return disk.Exists(s.file("up")) }))
}

func slotsIn(pool string) []slot {
	var slots []slot
	for _, dir := range record.Files(pool, "") {
		slots = append(slots, slot(dir))
	}
	return slots
}

// lockSlot waits for a slot that is free.
func lockSlot(
	ctx context.Context, w *workspace.Workspace, exported bool,
) (chosen slot, lock *lockfile.Lock, err error) {
	pool, err := poolOf(w)
	if err != nil {
		return "", nil, err
	}
	whom := func() string { return fmt.Sprintf("one of the %d private trees, which are all in use", mostTrees) }
	err = w.Console.Wait(ctx, whom, func(ctx context.Context) error {
		for {
			slots := byPreference(pool, w.Writer, exported)
			for i := range 2 * len(slots) { // the second round takes one in which a process lingers
				chosen = slots[i%len(slots)]
				if err := os.MkdirAll(string(chosen), 0o700); err != nil {
					return err
				}
				var held *lockfile.HeldError
				// The slot may have been evicted since it was made.
				lock, err = lockfile.TryAcquire(chosen.file("lock"))
				if err == nil && i < len(slots) && chosen.isLingering() {
					lock.Release()
				} else if !errors.As(err, &held) && !disk.Absent(err) {
					return err
				}
			}
			if err := console.Pause(ctx, 100*time.Millisecond); err != nil {
				return err
			}
		}
	})
	return chosen, lock, err
}

// byPreference lists the slots: the writer's own, whose build output fits best,
// then the others that have been made, then new ones.
// An export would throw a tree's copies away, so the two uses take each other's trees last.
func byPreference(pool, writer string, exported bool) []slot {
	var own, made, unmade, unfit []slot
	for n := range mostTrees {
		next := slot(filepath.Join(pool, strconv.Itoa(n+1)))
		switch last := next.load(); {
		case last.Writer == "":
			unmade = append(unmade, next)
		case last.Exported != exported:
			unfit = append(unfit, next)
		case last.Writer == writer:
			own = append(own, next)
		default:
			made = append(made, next)
		}
	}
	slices.SortFunc(made, func(a, b slot) int { return a.lastUsed().Compare(b.lastUsed()) })
	return slices.Concat(own, made, unmade, unfit)
}

// RemoveAll deletes a working tree's private trees, apart from any in use, and returns how many went.
func RemoveAll(w *workspace.Workspace) (int, error) {
	pool, err := poolOf(w)
	if err != nil {
		return 0, nil //nolint:nilerr // then none was ever made
	}
	return removeSlots(pool, func(slot) bool { return true })
}

// RemoveExpired deletes the trees that have long been unused. That covers every repository's, as one may be gone.
func RemoveExpired() (removed int, err error) {
	pools, _ := allPools() // without a cache there are none
	for _, pool := range record.Files(pools, "") {
		count, poolErr := removeSlots(pool, func(s slot) bool {
			return time.Since(s.lastUsed()) > lifetime && disk.Exists(s.file("lock"))
		})
		removed, err = removed+count, errors.Join(err, poolErr)
	}
	return removed, err
}

func removeSlots(pool string, due func(slot) bool) (removed int, err error) {
	for _, old := range lists.Filter(slotsIn(pool), due) {
		lock, lockErr := lockfile.TryAcquire(old.file("lock"))
		if lockErr != nil {
			continue
		}
		// The state goes first, so that a tree which is half removed is never trusted.
		// The lock goes last, and whoever takes the slot next then finds it empty.
		removeErr := disk.Remove(old.file("state.json"))
		if removeErr == nil {
			removeErr = removeExcept(string(old), "lock")
		}
		err = errors.Join(err, removeErr)
		_ = os.Remove(old.file("lock")) // Windows keeps it while it is held
		_ = os.Remove(string(old))
		lock.Release()
		removed++
	}
	if removed > 0 {
		_ = os.Remove(pool) // only if it is empty
	}
	return removed, err
}
