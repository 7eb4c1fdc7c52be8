package undo

import (
	"cmp"
	"slices"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/ownership"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// versions are those of a merging restore: what was committed under the copy, and what is on disk before and after.
type versions struct{ base, now, merged snapshot.File }

// partsOf cuts a merging restore into one event for each turn that wrote some of the copy. onto merges a content into the file on disk.
// It returns none where the history has held the result, and so knows its writers.
func partsOf(w *workspace.Workspace, path string, saved Copy, v versions, onto func(snapshot.File) (snapshot.File, error)) []journal.Event {
	history := w.Journal.History(path)
	if slices.ContainsFunc(history, func(e journal.Event) bool { return e.HasContent() && e.After == v.merged.Version }) {
		return nil
	}
	history = lists.Filter(history, func(e journal.Event) bool { return !e.Time.After(saved.Time) })
	weave := ownership.NewChain(history, v.base.Version, saved.Version).Weave(ownership.Contents{Head: v.base, Current: saved.File, Load: w.Store.Get, Path: path})
	changes := weave.Changes()
	latest := func(change ownership.Change) *ownership.Step { return slices.MaxFunc(change.Authors, inOrder) }
	slices.SortStableFunc(changes, func(a, b ownership.Change) int { return inOrder(latest(a), latest(b)) })

	var parts []journal.Event
	var authors []*ownership.Step // of the changes that are in no part yet
	reached := v.now.Version
	for i, change := range changes {
		authors = append(authors, change.Authors...)
		if i == len(changes)-1 || sameTurn(change, changes[i+1]) {
			continue
		}
		// Changes that do not stand alone go with the next ones.
		if partial, err := weave.With(changes[:i+1]); err == nil {
			if file, err := onto(partial.File); err == nil {
				w.Snapshot(path, file)
				parts, authors, reached = append(parts, partBy(authors, reached, file.Version)), nil, file.Version
			}
		}
	}
	return append(parts, partBy(authors, reached, v.merged.Version))
}

func inOrder(a, b *ownership.Step) int { return cmp.Compare(a.Position(), b.Position()) }

func sameTurn(a, b ownership.Change) bool {
	return slices.EqualFunc(a.Authors, b.Authors, func(a, b *ownership.Step) bool {
		return slices.Equal(a.Writers(), b.Writers()) && a.Turn == b.Turn && a.Likely == b.Likely
	})
}

func partBy(authors []*ownership.Step, before, after snapshot.Version) journal.Event {
	credit := attribution.Credit(authors)
	part := journal.Event{Kind: journal.Restore, Before: before, After: after, Likely: credit.Likely, Unsure: credit.Unsure}
	switch {
	case credit.Unknown:
	case len(credit.Writers) == 1:
		last := authors[len(authors)-1]
		if part.Writer, part.Turn, part.Note = credit.Writers[0], last.Turn, last.Note; last.Kind.DirectEdit() {
			part.Kind = last.Kind
		}
	default:
		part.Among = credit.Writers
	}
	return part
}
