package recorder

import (
	"context"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/blame"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// compactIfOutgrown shortens a history that has grown too long. The history's lock must have been released.
func compactIfOutgrown(ctx context.Context, w *workspace.Workspace, history *journal.LockedHistory) {
	last, outgrown := history.Outgrown()
	if !outgrown {
		return
	}
	var head snapshot.File
	settled := func(journal.Event) bool { return false }
	if last.Kind != journal.Append {
		if mayHideWipedEntries(w, last.Path) {
			return
		}
		blame.Keep(w, last.Path)
		var err error
		if head, err = w.FileAt(ctx, "HEAD", last.Path); err == nil && !commitsWhole(w, last) {
			settled = settledBefore(w, last, head)
		}
	}
	shorten := func(all []journal.Event) []journal.Event {
		kept := journal.Compact(slices.Clone(all), head.ID, settled)
		if err := w.Journal.AddCopies(lastCopiesDropped(all, kept)...); err != nil {
			w.Console.WarnIfUnjournalled(err)
			return all
		}
		return kept
	}
	w.Console.WarnIfUnjournalled(w.Journal.RewriteHistory(last.Path, shorten))
}

// compactLedgerIfOutgrown is compactIfOutgrown after an append. The events may be all that holds the entries, so it
// first stores the file, and through keepWiped the entries that have left it. If that fails, the events stay.
func compactLedgerIfOutgrown(ctx context.Context, w *workspace.Workspace, history *journal.LockedHistory, keepWiped func() error) {
	last, outgrown := history.Outgrown()
	if outgrown && !w.Repo.Outside && last.Entry.Offset+last.Entry.Length <= snapshot.MaxSize {
		_, err := Scan(ctx, w, []string{last.Path}, "after many appends")
		if err == nil {
			err = keepWiped()
		}
		if err != nil {
			w.Console.WarnIfUnjournalled(err)
			return
		}
	}
	compactIfOutgrown(ctx, w, history)
}

// mayHideWipedEntries reports whether a history has a recent append that is no longer in its place, and that no search
// for vanished work has judged yet. Its event may be all that is left of it.
func mayHideWipedEntries(w *workspace.Workspace, path string) bool {
	judged := w.Journal.Watched().Files[path].Judged
	appends := lists.Filter(w.Journal.History(path), func(e journal.Event) bool {
		return e.Kind == journal.Append && e.Position() > judged && time.Since(e.Time) < journal.LastCopyLifetime
	})
	if len(appends) == 0 || w.Repo.Outside {
		return false
	}
	file, err := snapshot.Read(w.Repo.Named(path))
	return err != nil || !file.Oversized() && slices.ContainsFunc(appends, func(e journal.Event) bool { return !e.Entry.IsIn(file.Content) })
}

// lastCopiesDropped lists the contents that may hold wiped work and that only the dropped events name.
// A prune removes whatever no record names, so they must be listed as copies.
func lastCopiesDropped(all, kept []journal.Event) (dropped []journal.Copy) {
	named := map[string]bool{}
	for _, event := range kept {
		named[event.Before.ID], named[event.After.ID] = true, true
	}
	for _, stay := range journal.Stays(all, nil) {
		if !stay.Revised && !named[stay.Version.ID] && time.Since(stay.Left) < journal.LastCopyLifetime {
			if stay.Reason = "before it was replaced"; stay.Wiped {
				stay.Reason = journal.WipedBeforeCompaction
			}
			dropped = append(dropped, stay.Copy)
		}
	}
	return dropped
}

// commitsWhole reports whether only set and update have changed a file. Such a file's lines need no replay.
func commitsWhole(w *workspace.Workspace, last journal.Event) bool {
	return last.Kind.Cooperative() && !slices.ContainsFunc(w.Journal.History(last.Path), func(e journal.Event) bool {
		return e.Kind.DirectEdit()
	})
}

// settledBefore tells which events before last have left no uncommitted change.
// A file that many writers commit in parts never equals HEAD, so only its lines can tell.
func settledBefore(w *workspace.Workspace, last journal.Event, head snapshot.File) func(journal.Event) bool {
	version := last.Before
	if last.Kind == journal.Anchor {
		version = last.After
	}
	current, err := w.Store.Get(version)
	events := lists.Filter(w.Journal.History(last.Path), func(e journal.Event) bool {
		return e.Position() < last.Position() || e.Kind == journal.Anchor
	})
	woven := weave.NewChain(events, head.Version, version).Weave(weave.Contents{
		Head: head, Current: current, Load: w.Store.Get,
	})
	outstanding := map[snapshot.Version]bool{}
	// A line that its writer has taken back would seem to be a neighbour's overlap, once merged with that one's step.
	for _, step := range woven.Uncommitted() {
		outstanding[step.After] = true
	}
	for _, change := range woven.Changes() {
		for _, author := range change.Authors {
			outstanding[author.After] = true
		}
	}
	return func(e journal.Event) bool {
		return err == nil && e.Position() < last.Position() && !outstanding[e.After]
	}
}
