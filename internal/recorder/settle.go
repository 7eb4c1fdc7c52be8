package recorder

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Settle records what a call has changed so far, and leaves it open.
func Settle(ctx context.Context, w *workspace.Workspace, call journal.Call, ran bool) ([]journal.Event, error) {
	recordRepositories(w, call)
	// A named path that has become a directory needs git to list what is in it.
	call.Scanned = call.Scanned || slices.ContainsFunc(call.Named, func(path string) bool { return disk.IsDir(w.Repo.Abs(path)) })
	now, _, err := survey(ctx, w, call, slices.Collect(maps.Keys(call.Before)), "")
	if err != nil {
		return nil, err
	}
	before, err := versionsAtStart(ctx, w, call, slices.Collect(maps.Keys(now)))
	if err != nil {
		return nil, err
	}
	changed := lists.Filter(slices.Sorted(maps.Keys(now)), func(path string) bool { return before[path] != now[path] })
	var events []journal.Event
	// A neighbour's call that ends at the same moment may record part of a change first. Those files are looked at again.
	const attempts = 3
	for attempt := 0; attempt < attempts && len(changed) > 0; attempt++ {
		findings := explain(w, call, ran, changed, before, now)
		findRenames(call, findings)
		markResets(ctx, w, call, findings)
		var added []journal.Event
		added, changed = insert(ctx, w, findings)
		events = append(events, added...)
	}
	listInTurn(w, events)
	announce(w, events)
	if ran && call.Replaces {
		for _, path := range call.Named {
			if !slices.ContainsFunc(events, func(e journal.Event) bool { return e.Path == path && (e.Likely || e.After != now[path]) }) {
				NoteSeen(w, path, now[path], time.Now())
			}
		}
	}
	return events, nil
}

// versionsAtStart returns how files stood when a call began. Those that it did not list were as in its commit.
func versionsAtStart(ctx context.Context, w *workspace.Workspace, call journal.Call, paths []string) (map[string]snapshot.Version, error) {
	wasClean := lists.Filter(paths, func(path string) bool { _, listed := call.Before[path]; return !listed })
	blobs, err := w.Repo.BlobsAt(ctx, call.Head, wasClean)
	if err != nil {
		return nil, err
	}
	versions := map[string]snapshot.Version{}
	maps.Copy(versions, call.Before)
	for _, path := range wasClean {
		file, err := w.CheckedOut(ctx, path, blobs[path])
		if err != nil {
			return nil, err
		}
		w.Console.WarnIfUnjournalled(w.Store.Put(file))
		versions[path] = file.Version
	}
	return versions, nil
}

// explain finds the events that the changed files' histories lack.
func explain(w *workspace.Workspace, call journal.Call, ran bool, changed []string, before, surveyed map[string]snapshot.Version) []attribution.Finding {
	recall := func(path string) []journal.Event { return w.Journal.BackTo(path, call.Position()) }
	observations := map[string]journal.Observation{}
	for _, path := range changed {
		if surveyed[path].Oversized() { // the survey would not read it, so nor does this
			observations[path] = journal.Observation{File: snapshot.File{Version: surveyed[path]}, History: recall(path)}
		} else if now, err := w.Journal.Observe(path, w.Repo.Abs(path), recall); err == nil {
			w.Console.WarnIfUnjournalled(w.Store.Put(now.File))
			now.File.Content = nil // stored, and there may be thousands
			observations[path] = now
		}
	}
	open := w.Journal.Calls()
	var findings []attribution.Finding
	for _, path := range slices.Sorted(maps.Keys(observations)) {
		findings = append(findings, attribution.Explain(w, call, ran, open, path, before[path], observations[path])...)
	}
	return findings
}

// insert puts findings into their histories. It also returns the paths where another event took the place of one.
func insert(ctx context.Context, w *workspace.Workspace, findings []attribution.Finding) (added []journal.Event, overtaken []string) {
	// A renamed file's history is copied before the old path's deletion joins it.
	inherited := map[string][]journal.Event{}
	for _, finding := range findings {
		if finding.From != "" {
			inherited[finding.Path] = w.Journal.History(finding.From)
		}
	}
	var previous journal.Event
	for _, finding := range findings {
		if slices.Contains(overtaken, finding.Path) {
			continue
		}
		if previous.Path == finding.Path { // two findings may share one place
			finding.Follows = max(finding.Follows, previous.Position())
		}
		finding.Time = time.Now()
		event, err := addTo(ctx, w, finding.Path, func(history *journal.LockedHistory) (journal.Event, error) {
			if finding.From != "" {
				return history.StartOver(inherited[finding.Path], finding.Event)
			}
			return history.Insert(finding.Event, finding.Follows)
		})
		if errors.Is(err, journal.ErrExplained) {
			overtaken = append(overtaken, finding.Path)
			continue
		}
		w.Console.WarnIfUnjournalled(err)
		added, previous = append(added, finding.Event), event
	}
	return added, overtaken
}

// markResets marks the changes by which a command took a file back to what was committed when it began.
func markResets(ctx context.Context, w *workspace.Workspace, call journal.Call, events []attribution.Finding) {
	var returning []string
	for _, event := range events {
		if _, mayHaveBeenDirty := call.Before[event.Path]; mayHaveBeenDirty && call.Kind != journal.Edit {
			returning = append(returning, event.Path)
		}
	}
	blobs, err := w.Repo.BlobsAt(ctx, cmp.Or(call.Head, "HEAD"), returning)
	asked := git.NewPathSet(returning)
	for i, event := range events {
		events[i].Reset = err == nil && asked[event.Path] && blobs[event.Path].ID == event.After.ID
	}
}

// findRenames pairs each new file with a deleted one that the call moved there, or that had its content.
func findRenames(call journal.Call, events []attribution.Finding) {
	const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
	byPath, byContent := map[string]attribution.Finding{}, map[string]attribution.Finding{}
	for _, event := range events {
		if event.Before.Exists() && !event.After.Exists() {
			byPath[event.Path], byContent[event.Before.ID] = event, event
		}
	}
	delete(byContent, emptyBlob)
	for i, event := range events {
		source, found := byPath[call.Moves[event.Path]]
		if !found {
			source, found = byContent[event.After.ID]
		}
		if found && !event.Before.Exists() && event.After.Exists() {
			events[i].From, events[i].Before = source.Path, source.Before
			delete(byContent, source.Before.ID)
		}
	}
}
