package attribution

import (
	"cmp"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Retell cuts an event that brings a weave's uncommitted lines into a file into one part for each turn that wrote some.
// onto turns a content with only some of those lines into what the file would then hold.
func Retell(
	w *workspace.Workspace, woven *weave.Weave, whole journal.Event, onto func(snapshot.File) (snapshot.File, error),
) []journal.Event {
	changes := woven.Changes()
	latest := func(change weave.Change) *weave.Step { return slices.MaxFunc(change.Authors, inOrder) }
	slices.SortStableFunc(changes, func(a, b weave.Change) int { return inOrder(latest(a), latest(b)) })

	var parts []journal.Event
	var authors []*weave.Step // of the changes that are in no part yet
	reached := whole.Before
	for i, change := range changes {
		authors = append(authors, change.Authors...)
		if i == len(changes)-1 || sameTurn(change, changes[i+1]) {
			continue
		}
		// Changes that do not stand alone go with the next ones.
		if partial, err := woven.With(changes[:i+1]); err == nil {
			if file, err := onto(partial.File); err == nil {
				w.Snapshot(whole.Path, file)
				parts, authors, reached = append(parts, partBy(authors, reached, file.Version)), nil, file.Version
			}
		}
	}
	return append(parts, partBy(authors, reached, whole.After))
}

func inOrder(a, b *weave.Step) int { return cmp.Compare(a.Position(), b.Position()) }

func sameTurn(a, b weave.Change) bool {
	return slices.EqualFunc(a.Authors, b.Authors, func(a, b *weave.Step) bool {
		return slices.Equal(a.Writers(), b.Writers()) && a.Turn == b.Turn && a.Likely == b.Likely &&
			a.MayBeSave == b.MayBeSave
	})
}

func partBy(authors []*weave.Step, before, after snapshot.Version) journal.Event {
	credit := Credit(authors)
	part := journal.Event{
		Kind: journal.Restore, Before: before, After: after, Likely: credit.Likely, Unsure: credit.Unsure,
		MayBeSave: credit.MayBeSave,
	}
	switch {
	case credit.Unknown:
	case len(credit.Writers) == 1:
		last := authors[len(authors)-1]
		if part.Writer, part.Turn, part.Note = credit.Writers[0], last.Turn, last.Note; last.Kind.DirectEdit() {
			part.Kind = last.Kind
		} else if last.QuotesFile() { // in an event of another kind, no purge would find it
			part.Note = ""
		}
	default:
		part.Among = credit.Writers
	}
	return part
}
