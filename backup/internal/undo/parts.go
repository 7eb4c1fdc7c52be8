package undo

import (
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
	w *workspace.Workspace, path string, saved SavedFile, v versions, onto func(snapshot.File) (snapshot.File, error),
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
	return attribution.Retell(w, woven, journal.Event{Path: path, Before: v.now.Version, After: v.merged.Version}, onto)
}
