package workspace

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/ownership"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// compact shortens a path's history, whose newest event is last.
func (w *Workspace) compact(ctx context.Context, last journal.Event) error {
	var head snapshot.File
	settled := func(journal.Event) bool { return false }
	if last.Kind != journal.Append { // appending must not read the ledger
		var err error
		if head, err = w.FileAt(ctx, "HEAD", last.Path); err == nil && !w.commitsWhole(last) {
			settled = w.settledBefore(last, head)
		}
	}
	return w.Journal.RewriteHistory(last.Path, func(all []journal.Event) []journal.Event { return journal.Compact(all, head.ID, settled) })
}

// commitsWhole reports whether only set and update have changed a file, which spares it a replay of its lines.
func (w *Workspace) commitsWhole(last journal.Event) bool {
	return last.Kind.Cooperative() && !slices.ContainsFunc(w.Journal.History(last.Path), func(e journal.Event) bool { return e.Kind.Freehand() })
}

// settledBefore tells which events before last have left no uncommitted change.
// A file that many writers commit in parts never equals HEAD, so only its lines can tell.
func (w *Workspace) settledBefore(last journal.Event, head snapshot.File) func(journal.Event) bool {
	version := last.Before // its own content may not be stored yet
	if last.Kind == journal.Anchor {
		version = last.After
	}
	current, err := w.Store.Get(version)
	events := filter(w.Journal.History(last.Path), func(e journal.Event) bool { return e.Time.Before(last.Time) || e.Kind == journal.Anchor })
	weave := ownership.NewChain(events, head.Version, version).Weave(ownership.Contents{Head: head, Current: current, Load: w.Store.Get})
	outstanding := map[snapshot.Version]bool{}
	for _, change := range weave.Changes() {
		for _, author := range change.Authors {
			outstanding[author.After] = true
		}
	}
	return func(e journal.Event) bool { return err == nil && e.Time.Before(last.Time) && !outstanding[e.After] }
}
