package undo

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
)

// An erasure is a change by the caller that removed all of its neighbours' uncommitted work from a file.
// git sees no change there, so only the journal can tell that there is something to take back.
type erasure struct {
	path          string
	before, after snapshot.Version
}

// findErasures returns the caller's erasures in some files that are as in HEAD, by path.
func (b *batch) findErasures(ctx context.Context, paths []string) map[string]erasure {
	found := map[string]erasure{}
	for _, path := range paths {
		history := b.w.Journal.History(path)
		if erased, is := b.erasureIn(ctx, path, history, len(history)); is {
			found[path] = erased
		}
	}
	return found
}

// findEarlierErasure returns the erasure in a file that the caller alone has changed again since.
// The weave starts at the last content that equals HEAD's, so it does not see the neighbours' work before that.
func (b *batch) findEarlierErasure(ctx context.Context, file *attribution.File, likely bool) (erasure, bool) {
	history := b.w.Journal.History(file.Path)
	if file.Staged != '.' || len(history) == 0 || history[len(history)-1].After != file.Current().Version {
		return erasure{}, false
	}
	committed, err := file.Committed(ctx)
	for at, event := range slices.Backward(history) {
		notAskedFor := event.Likely && !likely
		if err != nil || !b.isOwn(event) || notAskedFor {
			break
		}
		if event.After == committed.Version {
			return b.erasureIn(ctx, file.Path, history, at+1)
		}
	}
	return erasure{}, false
}

// erasureIn looks for an erasure that the first count events of a history end with. Any later events are the caller's.
func (b *batch) erasureIn(ctx context.Context, path string, history []journal.Event, count int) (erasure, bool) {
	erasing := sinceSameContent(history[:count])
	events := history[count-len(erasing):]
	own := slices.IndexFunc(erasing, b.isOwn)
	isOthers := func(event journal.Event) bool { return !b.isOwn(event) }
	cameLast := own > 0 && !slices.ContainsFunc(events[own:], isOthers)
	if !cameLast || slices.ContainsFunc(events, isNoPlainChange) {
		return erasure{}, false
	}
	for at := own + 1; at < len(events); at++ {
		if events[at].Before != events[at-1].After { // an unseen change, which may be the person's, came between
			return erasure{}, false
		}
	}
	if b.w.Repo.Ignores(ctx, path) || b.wasCommitted(ctx, path, erasing) {
		return erasure{}, false
	}
	return erasure{path, events[own].Before, events[len(events)-1].After}, true
}

// sinceSameContent returns the last events of a history that together leave the file as they found it, or nil.
func sinceSameContent(history []journal.Event) []journal.Event {
	for at, event := range slices.Backward(history) {
		if event.HasContent() && event.Before == history[len(history)-1].After {
			return history[at:]
		}
	}
	return nil
}

func (b *batch) isOwn(event journal.Event) bool { return b.w.Owns(event.Writer) && !event.Unsure }

// isNoPlainChange reports whether an event is a rename, append, undo, commit or pull.
func isNoPlainChange(event journal.Event) bool {
	others := []journal.Kind{
		journal.Anchor, journal.Append, journal.Discard, journal.Pull, journal.Resolve, journal.Restore, journal.Rewind,
	}
	return event.From != "" || event.To != "" || slices.Contains(others, event.Kind)
}

// wasCommitted reports whether a recent commit holds one of the contents between some events.
func (b *batch) wasCommitted(ctx context.Context, path string, events []journal.Event) bool {
	const mostRecent = 20
	commits, _ := b.w.Repo.ChangesAnywhere(ctx, []string{path}, mostRecent) // an unborn branch has none
	return slices.ContainsFunc(commits[path], func(change git.Change) bool {
		committed, err := b.w.CheckedOut(ctx, path, change.New)
		startsFromIt := func(event journal.Event) bool { return event.Before.ID == committed.ID }
		return err != nil || slices.ContainsFunc(events[1:], startsFromIt)
	})
}

// putBack gives a file the content that it had before an erasure, unless it has changed since.
func (b *batch) putBack(erased erasure) error {
	now, err := snapshot.Read(b.w.Repo.Abs(erased.path))
	if err != nil || now.Version != erased.after {
		return err
	}
	before, err := b.w.Store.Get(erased.before)
	if err != nil {
		return failure.New(failure.Corrupt, "a snapshot of %s is missing or damaged; nothing was discarded",
			b.w.Paths.Shown(erased.path)).About(erased.path).
			Fix("see what is left of it: %s", b.w.Paths.Offer("backup list", erased.path))
	}
	// As a restore, it gives the lines back to their writers.
	b.draft.Replace(now, before, journal.Event{Kind: journal.Restore, Path: erased.path})
	return nil
}
