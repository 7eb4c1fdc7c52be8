package vanished

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Loss is a file's content that held uncommitted work, and can be restored.
type Loss struct {
	Path    string
	Version snapshot.Version
	Writers []string // of the work that is gone; "" is the unknown writer
	Seen    time.Time
	Noticed time.Time
}

// Few is how many files a hook or an overview confirms. It leaves the rest on the list.
const Few = 200

// lifetime is how long a loss stays on the list. Its copy is kept at least as long.
const lifetime = 7 * 24 * time.Hour

// ByCall returns the other writers' work that left the disk during a call that could not be judged, and puts it on the list.
func ByCall(ctx context.Context, w *workspace.Workspace, call journal.Call, events []journal.Event) (losses []Loss) {
	gone := map[string]journal.Departure{}
	for _, event := range events {
		_, repeated := gone[event.Path]
		if before := call.Before[event.Path]; !repeated && before.Exists() && call.Anywhere && !call.Names(event.Path) && event.Writer == w.Writer {
			gone[event.Path] = journal.Departure{Version: before, Seq: call.Position(), Seen: call.Started, Noticed: w.Now}
		}
	}
	for _, event := range events {
		delete(gone, event.From) // its content has only moved
	}
	maps.DeleteFunc(gone, func(path string, _ journal.Departure) bool { return w.Config.Files.Generated.Match(path) })
	if len(gone) == 0 {
		return nil
	}
	maps.DeleteFunc(gone, func(path string, departure journal.Departure) bool { return allBy(w, path, departure) })
	paths := slices.Sorted(maps.Keys(gone))
	losses = confirm(ctx, w, paths[:min(len(paths), Few)], gone)
	losses = slices.DeleteFunc(losses, func(loss Loss) bool {
		own := slices.Equal(loss.Writers, []string{w.Writer})
		if own {
			delete(gone, loss.Path)
		}
		return own
	})
	for i := range losses {
		losses[i].Writers = slices.DeleteFunc(losses[i].Writers, w.Owns)
	}
	if len(losses) > 0 {
		w.Console.WarnIfUnjournalled(w.Journal.ChangeWatched(func(watched *journal.Watched) {
			maps.Copy(gone, watched.Gone) // an earlier loss of the same file holds what the later one lacks
			watched.Gone = gone
		}))
	}
	return losses
}

// allBy reports whether the caller made a file from nothing, and alone brought it to a content.
func allBy(w *workspace.Workspace, path string, departure journal.Departure) bool {
	at := departure.Version
	for _, event := range slices.Backward(w.Journal.Latest(path)) {
		switch {
		case event.Position() > departure.Seq:
		case !w.Owns(event.Writer) || event.After != at:
			return false
		case !event.Before.Exists():
			return true
		default:
			at = event.Before
		}
	}
	return false
}

// confirm returns the losses among some paths of gone, and deletes the others from it.
func confirm(ctx context.Context, w *workspace.Workspace, paths []string, gone map[string]journal.Departure) (losses []Loss) {
	committed, _ := w.Repo.BlobsAt(ctx, "HEAD", paths) // an unborn branch has none
	var suspects []Suspect
	for _, path := range paths {
		suspects = append(suspects, Suspect{Path: path, Base: snapshot.OfBlob(committed[path]), Version: gone[path].Version})
	}
	confirmed := git.PathSet{}
	for _, lost := range Confirm(ctx, w, suspects) {
		departure := gone[lost.Path]
		losses, confirmed[lost.Path] = append(losses, Loss{lost.Path, lost.Version, lost.writers(w, departure.Seq), departure.Seen, departure.Noticed}), true
	}
	for _, path := range paths {
		if !confirmed[path] {
			delete(gone, path)
		}
	}
	return losses
}

// Find returns the work that has vanished, looking closely at no more than limit files. uncommitted is the whole tree's changes.
func Find(ctx context.Context, w *workspace.Workspace, uncommitted []*attribution.File, limit int) []Loss {
	const mostEvents = 4000
	was := w.Journal.Watched()
	candidates, until := slices.Concat(was.Paths, recorder.Sighted(w)), was.Until
	for _, event := range w.Journal.NewSince(was.Until, mostEvents) {
		if until = event.Time; event.Path != "" && event.Kind != journal.Read {
			candidates = append(candidates, event.Path)
		}
	}
	gone, dirty := map[string]journal.Departure{}, git.PathSet{}
	for _, file := range uncommitted {
		dirty[file.Path] = file.Unstaged != 'D' && file.Staged != 'D'
		if departure, found := beforeReset(file); found {
			gone[file.Path] = departure
		}
	}
	looked, settled := 0, git.PathSet{}
	for _, path := range lists.Distinct(candidates) {
		if !dirty[path] && looked < limit {
			looked, settled[path] = looked+1, true
			if departure, found := lastSeen(w, path); found {
				gone[path] = departure
			}
		}
	}
	for path, departure := range gone {
		departure.Noticed = w.Now
		gone[path] = departure
	}
	for path, departure := range was.Gone {
		if later, found := gone[path]; !found || later.Version == departure.Version {
			gone[path] = departure
		}
	}
	maps.DeleteFunc(gone, func(_ string, departure journal.Departure) bool { return w.Now.Sub(departure.Noticed) > lifetime })
	paths := slices.Sorted(maps.Keys(gone))
	paths = slices.DeleteFunc(paths[:min(len(paths), limit)], func(path string) bool {
		over := dealtWith(w, path, gone[path]) || wasRenamed(w, path, gone[path].Version, uncommitted)
		if over {
			delete(gone, path)
		}
		return over
	})
	losses := confirm(ctx, w, paths, gone)
	still := lists.Distinct(slices.DeleteFunc(candidates, func(path string) bool { return settled[path] }))
	if !until.Equal(was.Until) || !slices.Equal(still, was.Paths) || !maps.Equal(gone, was.Gone) {
		// The list only saves work, so a caller that may not write goes on without a word.
		_ = w.Journal.ChangeWatched(func(now *journal.Watched) {
			for path, departure := range now.Gone { // a hook may have added some meanwhile
				if _, known := was.Gone[path]; !known {
					gone[path] = departure
				}
			}
			now.Paths = lists.Distinct(append(still, lists.Filter(now.Paths, func(path string) bool { return !settled[path] })...))
			now.Until, now.Gone = until, gone
		})
	}
	return losses
}

// lastSeen returns the last content recorded of a file that is now committed or missing, if the file no longer has it.
func lastSeen(w *workspace.Workspace, path string) (last journal.Departure, differs bool) {
	for _, event := range w.Journal.Latest(path) {
		if event.HasContent() {
			last = journal.Departure{Version: event.After, Seq: event.Position(), Seen: event.Time}
		}
	}
	for _, saved := range w.Journal.Copies(path) {
		if saved.Position() > last.Seq && saved.Reason != journal.Rejected {
			if last = (journal.Departure{Version: saved.Version, Seq: saved.Position(), Seen: saved.Time}); saved.Discarded { // it was asked for
				last.Version = snapshot.Version{}
			}
		}
	}
	if !last.Version.Exists() {
		return last, false
	}
	now, err := snapshot.Read(w.Repo.Abs(path))
	return last, err == nil && now.ID != last.Version.ID
}

// beforeReset returns what a file held before it went back, unseen, to what is committed, and was then changed again.
func beforeReset(file *attribution.File) (last journal.Departure, found bool) {
	var previous journal.Event
	for _, event := range file.Events {
		if !event.HasContent() {
			continue
		}
		if event.Before.ID == file.Head.ID && previous.After.Exists() && previous.After.ID != event.Before.ID {
			last, found = journal.Departure{Version: previous.After, Seq: previous.Position(), Seen: previous.Time}, true
		}
		previous = event
	}
	return last, found
}

// dealtWith reports whether somebody has since restored a file, or given its changes up on purpose.
func dealtWith(w *workspace.Workspace, path string, departure journal.Departure) bool {
	return slices.ContainsFunc(journal.Following(w.Journal.Latest(path), departure.Seq), func(event journal.Event) bool {
		return event.Restored || event.Kind == journal.Restore || event.Kind == journal.Discard || event.Kind == journal.Rewind
	})
}

// wasRenamed reports whether a missing file's content is that of a new file.
func wasRenamed(w *workspace.Workspace, path string, version snapshot.Version, uncommitted []*attribution.File) bool {
	if disk.Exists(w.Repo.Abs(path)) {
		return false
	}
	old, err := w.Store.Get(version)
	const mostCompared = 500
	return err == nil && slices.ContainsFunc(uncommitted[:min(len(uncommitted), mostCompared)], func(file *attribution.File) bool {
		if file.Head.Exists() && file.RenamedFrom == "" || w.Stamp(file.Path).Size != int64(len(old.Content)) {
			return false
		}
		now, _ := snapshot.Read(w.Repo.Abs(file.Path)) // what cannot be read holds nothing
		return now.ID == version.ID
	})
}
