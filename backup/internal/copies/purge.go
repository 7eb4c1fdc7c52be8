package copies

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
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
// A content that one of the paths has had goes under every name.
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
	paths = append(paths, storedSpellings(w, paths...)...)
	holders, unwanted := holdersOf(ctx, w, paths, options.All), newContents()
	for _, one := range holders {
		unwanted.collect(one)
	}
	// One holder's failure must not leave the others' copies.
	var errs []error
	for _, one := range holders {
		purged.KeptBytes = 0 // the last is the caller's own
		errs = append(errs, one.purge(ctx, unwanted, &purged))
	}
	if w.Repo.Outside {
		errs = append(errs, dropOrphanedStandbys(w, paths, options.All))
	} else if options.All {
		errs = append(errs, safety.ForgetWorktrees(w, safety.RemovedWorktrees(w)))
	}
	return purged, errors.Join(errs...)
}

// A holder is a workspace that may have copies of what is purged.
type holder struct {
	w      *workspace.Workspace
	chosen git.PathSet // the purged paths as it names them, if it has any of those
	// isOwn is set if the files are its own, and so may be in its private trees and its git objects.
	isOwn bool
	// byNameOnly is set if copies under other names stay.
	byNameOnly bool
}

// holdersOf lists the workspaces that may have copies of some paths, w last.
func holdersOf(ctx context.Context, w *workspace.Workspace, paths []string, all bool) (holders []holder) {
	// The safety net of a repository or a folder around this one holds its files too.
	others, owners := w.Enclosing(ctx), map[string]bool{}
	for _, path := range paths {
		if inner := w.WorkspaceOf(ctx, path); inner != w && !owners[inner.Repo.Root] {
			others, owners[inner.Repo.Root] = append(others, inner), true
		}
	}
	if !all {
		others = append(others, otherWorktrees(ctx, w)...)
	}
	for _, other := range others {
		one := holder{w: other, chosen: git.PathSet{}, isOwn: owners[other.Repo.Root], byNameOnly: all}
		for _, path := range paths {
			if path, inside := other.Paths.InTree(w.Repo.Abs(path)); inside && (one.isOwn || hasCopies(other, path)) {
				one.chosen[path] = true
			}
		}
		if all && other.Repo.Outside {
			maps.Copy(one.chosen, git.NewPathSet(safety.RemovedWorktrees(w)))
		}
		holders = append(holders, one)
	}
	return append(holders, holder{w: w, chosen: git.NewPathSet(paths), isOwn: true, byNameOnly: all})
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

// purge removes the holder's copies, and counts them in purged.
func (h holder) purge(ctx context.Context, unwanted *contents, purged *Pruned) error {
	var errs []error
	hadNamesakes := false
	if disk.Exists(h.w.StateDir) {
		if h.byNameOnly {
			errs = append(errs, h.removeCopies(ctx, newContents(), purged))
		} else {
			others := unwanted.otherNames(h)
			h.tellOf(others)
			hadNamesakes = len(others) > 0
			errs = append(errs, h.removeCopies(ctx, unwanted, purged))
		}
	}
	if h.isOwn || hadNamesakes && !h.w.Repo.Outside {
		errs = append(errs, h.removeTrees(purged), h.removeGitObjects(ctx, unwanted, purged))
	}
	if hadCopies := h.isOwn || hadNamesakes || len(h.chosen) > 0; hadCopies && !h.w.Repo.Outside {
		errs = append(errs, dropStandby(h.w, h.isOwn && h.byNameOnly))
	}
	return errors.Join(errs...)
}

// tellOf names the other files that held a purged content, as their other versions may hold parts of it.
func (h holder) tellOf(others []string) {
	if len(others) == 0 {
		return
	}
	const mostNamed = 10
	typed := h.w.Paths.AllTyped(others[:min(len(others), mostNamed)])
	h.w.Console.Note("the same content was also stored for %s; to remove the other versions there too: %s",
		text.Some(h.w.Paths.AllTyped(others), mostNamed),
		text.Quote(append([]string{"cotenant", "backup", "purge", "--"}, typed...)...))
}

func (h holder) removeTrees(purged *Pruned) error {
	removed, err := private.RemoveAll(h.w)
	if purged.Trees += removed; err == nil && private.Count(h.w) > 0 {
		return failure.New(failure.Conflict, "a private tree is in use, and may still hold a copy").
			Fix("run this again when the try or the commit has ended")
	}
	return err
}

// removeCopies removes every copy of the chosen paths, and those of other paths that have an unwanted content.
func (h holder) removeCopies(ctx context.Context, unwanted *contents, purged *Pruned) error {
	w := h.w
	// First, or a hook could list one of these copies as a backup afterwards.
	for _, net := range safety.Touching(w, ".") {
		going := maps.Clone(h.chosen)
		for _, current := range net.Copies() {
			if !going.Covers(current.Path) && unwanted.inFile(current.File) {
				going[current.Path] = true
			}
		}
		if len(going) > 0 {
			removed, err := net.Forget(ctx, going)
			if purged.Removed += removed; err != nil {
				return err
			}
		}
	}
	if err := h.forget(unwanted); err != nil {
		return err
	}
	for _, path := range ringPaths(w) {
		for _, generation := range files.RingOf(w, path).List() {
			if h.chosen.Covers(path) || unwanted.inFile(generation.Path) {
				if err := disk.Remove(generation.Path); err != nil {
					return err
				}
				purged.Removed++
			}
		}
	}
	before := purged.Removed
	err := errors.Join(h.removeSnapshots(unwanted, purged), removeStranded(w, unwanted))
	if len(h.chosen) == 0 && purged.Removed == before {
		return err
	}
	recorder.ForgetSightings(w)
	return errors.Join(err, w.Journal.ChangeWatched(func(watched *journal.Watched) { watched.Purged = time.Now() }))
}

func (h holder) removeSnapshots(unwanted *contents, purged *Pruned) error {
	needed := map[string]bool{}
	for path, version := range storedVersions(h.w) {
		needed[version.ID] = needed[version.ID] || !h.chosen.Covers(path)
	}
	objects, err := h.w.Store.Objects()
	for _, object := range objects {
		// An object that no path refers to may have been made from the chosen files too.
		isSpared := needed[object.ID] || len(h.chosen) == 0
		if isSpared && !unwanted.inStore(h.w.Store, object.ID) {
			purged.KeptBytes += object.Size
			continue
		}
		err = errors.Join(err, disk.Remove(object.Path))
		purged.Removed, purged.FreedBytes = purged.Removed+1, purged.FreedBytes+object.Size
	}
	return err
}

// forget drops the lists of the chosen paths' copies, and what the journal quotes of them under any name.
func (h holder) forget(unwanted *contents) error {
	if len(h.chosen) == 0 && len(unwanted.entries) == 0 {
		return nil
	}
	j := h.w.Journal
	errs := []error{j.Unpack(), j.ForgetCredits(h.chosen.Covers)}
	quotes := func(event journal.Event) bool {
		isUnwanted := event.Kind == journal.Append && unwanted.entries[event.Note]
		return event.QuotesFile() && (h.chosen.Covers(event.Path) || isUnwanted)
	}
	unquote := func(event *journal.Event) {
		if quotes(*event) {
			event.Note = ""
		}
	}
	for events := range j.Histories {
		if path := events[len(events)-1].Path; h.chosen.Covers(path) || slices.ContainsFunc(events, quotes) {
			errs = append(errs, j.RewriteHistory(path, func(all []journal.Event) []journal.Event {
				for i := range all {
					unquote(&all[i])
				}
				return all
			}))
		}
	}
	for saved := range j.AllCopies {
		if h.chosen.Covers(saved[0].Path) {
			errs = append(errs, j.RewriteCopies(saved[0].Path, func([]journal.Copy) []journal.Copy { return nil }))
		}
	}
	return errors.Join(append(errs, j.EditTimeline(unquote))...)
}

// otherWorktrees opens the repository's other working trees, each of which keeps copies of its own.
func otherWorktrees(ctx context.Context, w *workspace.Workspace) (others []*workspace.Workspace) {
	for _, root := range w.Repo.OtherWorktrees(ctx) {
		if repo, err := git.Find(ctx, root); err == nil && repo.CommonDir == w.Repo.CommonDir && repo.Dir != w.Repo.Dir {
			others = append(others, w.In(repo))
		}
	}
	return others
}
