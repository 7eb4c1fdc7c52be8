package undo

import (
	"cmp"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// versions are those of a merging restore: what was committed under the copy, and what is on disk before and after.
type versions struct{ base, now, merged snapshot.File }

// partsOf cuts a merging restore into one event for each turn that wrote some of the copy. onto merges a content into
// the file on disk. There are no parts if the history has held the merged content, and so already knows its writers.
func partsOf(
	w *workspace.Workspace, path string, saved Copy, v versions, onto func(snapshot.File) (snapshot.File, error),
) []journal.Event {
	history := w.Journal.History(path)
	ledToMerged := func(e journal.Event) bool { return e.HasContent() && e.After == v.merged.Version }
	if slices.ContainsFunc(history, ledToMerged) {
		return nil
	}
	history = lists.Filter(history, func(e journal.Event) bool { return !e.Time.After(saved.Time) })
	woven := weave.NewChain(history, v.base.Version, saved.Version).Weave(weave.Contents{
		Head: v.base, Current: saved.File, Load: w.Store.Get, Path: path,
	})
	changes := woven.Changes()
	latest := func(change weave.Change) *weave.Step { return slices.MaxFunc(change.Authors, inOrder) }
	slices.SortStableFunc(changes, func(a, b weave.Change) int { return inOrder(latest(a), latest(b)) })

	var parts []journal.Event
	var authors []*weave.Step // of the changes that are in no part yet
	reached := v.now.Version
	for i, change := range changes {
		authors = append(authors, change.Authors...)
		if i == len(changes)-1 || sameTurn(change, changes[i+1]) {
			continue
		}
		// Changes that do not stand alone go with the next ones.
		if partial, err := woven.With(changes[:i+1]); err == nil {
			if file, err := onto(partial.File); err == nil {
				w.Snapshot(path, file)
				parts, authors, reached = append(parts, partBy(authors, reached, file.Version)), nil, file.Version
			}
		}
	}
	return append(parts, partBy(authors, reached, v.merged.Version))
}

func inOrder(a, b *weave.Step) int { return cmp.Compare(a.Position(), b.Position()) }

func sameTurn(a, b weave.Change) bool {
	return slices.EqualFunc(a.Authors, b.Authors, func(a, b *weave.Step) bool {
		return slices.Equal(a.Writers(), b.Writers()) && a.Turn == b.Turn && a.Likely == b.Likely
	})
}

func partBy(authors []*weave.Step, before, after snapshot.Version) journal.Event {
	credit := attribution.Credit(authors)
	part := journal.Event{
		Kind: journal.Restore, Before: before, After: after, Likely: credit.Likely, Unsure: credit.Unsure,
	}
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
