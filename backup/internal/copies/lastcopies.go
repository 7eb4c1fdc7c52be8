package copies

import (
	"bytes"
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// lastCopies knows the contents that may be all that is left of recent work that was never committed.
// It goes by what was recorded and not by who noticed a loss, since a reset in a terminal tells nobody.
type lastCopies struct {
	w         *workspace.Workspace
	stays     map[string][]journal.Stay // by content id
	paths     git.PathSet
	committed map[string]bool // content ids
}

func findLastCopies(ctx context.Context, w *workspace.Workspace, dirty git.PathSet) *lastCopies {
	last := &lastCopies{w: w, stays: map[string][]journal.Stay{}, paths: git.PathSet{}}
	copies := sightingsOutsideHistories(w)
	note := func(path string, events []journal.Event) {
		for _, stay := range journal.Stays(events, copies[path]) {
			stillThere := stay.Left.IsZero() && dirty[path]
			recent := stillThere || time.Since(leftAt(w, stay)) < journal.LastCopyLifetime
			if recent && !stay.Revised {
				last.stays[stay.Version.ID] = append(last.stays[stay.Version.ID], stay)
				last.paths[path] = true
			}
		}
		delete(copies, path)
	}
	for events := range w.Journal.Histories {
		note(events[len(events)-1].Path, events)
	}
	for path := range copies {
		note(path, nil)
	}
	last.committed = committedContents(ctx, w, slices.Collect(maps.Keys(last.paths)))
	return last
}

// sightingsOutsideHistories lists, by path, the contents that were copied, read, or found at the start of an open call.
func sightingsOutsideHistories(w *workspace.Workspace) map[string][]journal.Copy {
	seen := map[string][]journal.Copy{}
	for saved := range w.Journal.AllCopies {
		// What the safety net kept says itself how long it must stay, and may be too large to read.
		seen[saved[0].Path] = lists.Filter(saved, func(one journal.Copy) bool { return !one.Lost })
	}
	for _, call := range w.Journal.Calls() {
		for path, version := range call.Before {
			seen[path] = append(seen[path], journal.Copy{
				Time: call.Started, Seq: call.Position(), Path: path, Version: version,
			})
		}
	}
	for _, known := range w.Journal.WritersSince(time.Time{}) {
		for _, reading := range w.Journal.Readings(known.Name) {
			sighting := journal.Copy{Time: reading.Time, Path: reading.Path, Version: reading.Version}
			seen[reading.Path] = append(seen[reading.Path], sighting)
		}
	}
	return seen
}

// leftAt returns the latest time at which a content can have left the disk.
// With nothing recorded after it, the file's mtime tells: old work may have been wiped a moment ago.
func leftAt(w *workspace.Workspace, stay journal.Stay) time.Time {
	if !stay.Left.IsZero() {
		return stay.Left
	}
	if info, err := os.Lstat(w.Repo.Abs(stay.Path)); err == nil && info.ModTime().After(stay.Time) {
		return info.ModTime()
	}
	return stay.Time
}

// committedContents returns the ids that some paths have in HEAD or had in its recent history.
// When git cannot tell, as on an unborn branch, nothing counts as committed and more is kept.
func committedContents(ctx context.Context, w *workspace.Workspace, paths []string) map[string]bool {
	const commitsPerPath = 100
	ids := map[string]bool{}
	if len(paths) == 0 || w.Repo.Outside {
		return ids
	}
	inHead, _ := w.Repo.BlobsAt(ctx, "HEAD", paths)
	for _, blob := range inHead {
		ids[blob.ID] = true
	}
	recent, _ := w.Repo.RecentChangesTo(ctx, "HEAD", paths, commitsPerPath)
	for _, changes := range recent {
		for _, change := range changes {
			ids[change.Old.ID], ids[change.New.ID] = true, true
		}
	}
	return ids
}

// mayHold is a cheap test that is true of every last copy, and of some other contents.
func (l *lastCopies) mayHold(id string) bool { return len(l.stays[id]) > 0 && !l.committed[id] }

// holds reports whether a content is a last copy. It reads contents, so ask only about one that is about to go.
func (l *lastCopies) holds(id string) bool {
	return l.mayHold(id) && slices.ContainsFunc(l.stays[id], func(stay journal.Stay) bool { return !l.continued(stay) })
}

// continued reports whether the next uncommitted content takes a content's place: it only added to the end, or
// both are states of a binary file that no writer is known to have touched. Without these two cases a log or a
// database that git does not ignore would fill the disk, with one copy for each prompt.
func (l *lastCopies) continued(stay journal.Stay) bool {
	if !l.mayHold(stay.Next.ID) { // a content that nothing protects cannot stand in for another
		return false
	}
	content, err := l.w.Store.Get(stay.Version)
	if err != nil {
		return false
	}
	next, err := l.w.Store.Get(stay.Next)
	if err != nil {
		return false
	}
	machineState := stay.Anonymous && lines.IsBinary(content.Content) && lines.IsBinary(next.Content)
	return machineState || bytes.HasPrefix(next.Content, content.Content)
}

// protectVanished raises the worth of what a restore of vanished work needs: the contents with and without the work,
// and the history that tells whose each line is.
func protectVanished(w *workspace.Workspace, losses []vanished.Loss, worths map[string]worth) {
	raise := func(version snapshot.Version, to worth) {
		if version.Exists() {
			worths[version.ID] = max(worths[version.ID], to)
		}
	}
	for _, loss := range losses {
		if loss.Kind != vanished.Change { // the records of the safety net's copies say how long they stay
			continue
		}
		raise(loss.Version, untouchable)
		raise(loss.Base, untouchable)
		history := w.Journal.History(loss.Path)
		for _, event := range history {
			for _, version := range event.Versions() {
				raise(version, current)
			}
		}
		for _, version := range handovers(history, loss.Seq) {
			raise(version, untouchable)
		}
	}
}

// handovers lists the contents, up to a position, at which a file passed from one writer to another or changed unseen.
// With these alone each line still has its writer, though not its turn.
func handovers(history []journal.Event, until journal.Position) (versions []snapshot.Version) {
	var last journal.Event
	for _, event := range history {
		if event.Position() > until || !event.HasContent() {
			continue
		}
		sameHand := slices.Equal(last.Writers(), event.Writers()) && last.Likely == event.Likely
		if !sameHand || last.After != event.Before || event.OnlyReassigns() {
			versions = append(append(versions, last.After), event.Versions()...)
		}
		last = event
	}
	return append(versions, last.After)
}
