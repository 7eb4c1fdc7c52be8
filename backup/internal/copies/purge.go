package copies

import (
	"context"
	"errors"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/files"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/private"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// PurgeOptions says what to remove for good.
type PurgeOptions struct {
	Paths   []string // as typed
	Prompts bool
	All     bool // every copy and every prompt
}

// Purge removes copies and prompts at once, even the only copy of discarded work. Only the person may.
func Purge(ctx context.Context, request console.Request, options PurgeOptions) (purged Pruned, err error) {
	w, paths, err := landing.OpenAnywhere(ctx, request, options.Paths)
	if err != nil && options.All && len(options.Paths) == 0 { // that needs no settings, so broken ones do not stop it
		w, err = workspace.OpenLenient(ctx, request)
	}
	if err != nil {
		return purged, err
	}
	if err := rules.Purge(w); err != nil {
		return purged, err
	}
	forgetsPrompts := options.Prompts || options.All
	if forgetsPrompts && disk.Exists(w.StateDir) {
		purged.Removed = len(w.Journal.Prompts())
		if err := w.Journal.ForgetPrompts(); err != nil {
			return purged, err
		}
	}
	if options.All {
		paths = []string{"."}
	}
	if len(paths) == 0 {
		return purged, nil
	}
	if purged.Trees, err = private.RemoveAll(w); err != nil {
		return purged, err
	}
	// The safety net of a repository or a folder around this one holds its files too.
	for _, outer := range w.Enclosing(ctx) {
		var there []string
		for _, path := range paths {
			if path, inside := outer.Paths.InTree(w.Repo.Abs(path)); inside && hasCopies(outer, path) {
				there = append(there, path)
			}
		}
		if err := purgeIn(ctx, outer, there, &purged); err != nil {
			return purged, err
		}
	}
	if options.All && !w.Repo.Outside {
		if err := purgeRemovedWorktrees(ctx, w, &purged); err != nil {
			return purged, err
		}
	}
	purged.KeptBytes = 0
	err = purgeIn(ctx, w, paths, &purged)
	return purged, err
}

// hasCopies reports whether a workspace may have copies at or below a path.
func hasCopies(w *workspace.Workspace, path string) bool {
	for saved := range w.Journal.AllCopies {
		if (git.PathSet{path: true}).Covers(saved[0].Path) {
			return true
		}
	}
	return len(safety.Touching(w, path)) > 0
}

// purgeIn removes one workspace's copies of some paths, and counts them in purged.
func purgeIn(ctx context.Context, w *workspace.Workspace, paths []string, purged *Pruned) error {
	if len(paths) == 0 || !disk.Exists(w.StateDir) {
		return nil
	}
	chosen := git.NewPathSet(paths)
	// First, or a hook could list one of these copies as a backup afterwards.
	for _, net := range safety.Touching(w, ".") {
		removed, err := net.Forget(ctx, chosen)
		if purged.Removed += removed; err != nil {
			return err
		}
	}
	needed, err := forget(w, chosen)
	if err != nil {
		return err
	}
	for _, path := range lists.Filter(ringPaths(w), chosen.Covers) {
		ring := files.RingOf(w, path)
		ring.Generations = 0
		removed, err := ring.Trim()
		if purged.Removed += removed; err != nil {
			return err
		}
	}
	// An object that no path refers to may have been made from these files too.
	objects, err := w.Store.Objects()
	for _, object := range objects {
		if needed[object.ID] {
			purged.KeptBytes += object.Size
			continue
		}
		err = errors.Join(err, disk.Remove(object.Path))
		purged.Removed, purged.FreedBytes = purged.Removed+1, purged.FreedBytes+object.Size
	}
	recorder.ForgetSightings(w)
	return errors.Join(err, w.Journal.ChangeWatched(func(watched *journal.Watched) { watched.Purged = time.Now() }))
}

// forget drops the lists of some paths' copies, and what their events quote.
// It returns the objects that other paths need.
func forget(w *workspace.Workspace, chosen git.PathSet) (map[string]bool, error) {
	needed, errs := map[string]bool{}, []error{w.Journal.Unpack(), w.Journal.ForgetCredits(chosen.Covers)}
	need := func(path string, version snapshot.Version) {
		if version.Exists() && !chosen.Covers(path) {
			needed[version.ID] = true
		}
	}
	unquote := func(event *journal.Event) {
		if event.Kind.Cooperative() && chosen.Covers(event.Path) {
			event.Note = ""
		}
	}
	for events := range w.Journal.Histories {
		for _, event := range events {
			for _, version := range event.Versions() {
				need(event.Path, version)
			}
		}
		if path := events[len(events)-1].Path; chosen.Covers(path) {
			errs = append(errs, w.Journal.RewriteHistory(path, func(all []journal.Event) []journal.Event {
				for i := range all {
					unquote(&all[i])
				}
				return all
			}))
		}
	}
	for saved := range w.Journal.AllCopies {
		for _, one := range saved {
			need(one.Path, one.Version)
		}
		if chosen.Covers(saved[0].Path) {
			errs = append(errs, w.Journal.RewriteCopies(saved[0].Path, func([]journal.Copy) []journal.Copy {
				return nil
			}))
		}
	}
	for path, file := range w.Journal.Watched().Files {
		for _, departure := range file.Departures {
			need(path, departure.Version)
			need(path, departure.Base)
		}
	}
	for _, call := range w.Journal.Calls() {
		for path, version := range call.Before {
			need(path, version)
		}
	}
	for _, known := range w.Journal.WritersSince(time.Time{}) {
		for _, reading := range w.Journal.Readings(known.Name) {
			need(reading.Path, reading.Version)
		}
	}
	return needed, errors.Join(append(errs, w.Journal.EditTimeline(unquote))...)
}
