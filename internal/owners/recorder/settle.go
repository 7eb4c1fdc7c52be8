package recorder

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Settle records what a call has changed so far, and leaves it open.
func Settle(ctx context.Context, w *workspace.Workspace, call journal.Call, ran bool) ([]journal.Event, error) {
	recordRepositories(w, call)
	call, respelled := withNewSpellings(w, call)
	// A named path that has become a directory needs git to list what is in it.
	call.Scanned = call.Scanned || slices.ContainsFunc(call.Named, func(path string) bool {
		return disk.IsDir(w.Repo.Abs(path))
	})
	found, err := survey(ctx, w, call, slices.AppendSeq(respelled, maps.Keys(call.Before)))
	if err != nil {
		return nil, err
	}
	now := found.Versions
	before, err := versionsAtStart(ctx, w, call, found)
	if err != nil {
		return nil, err
	}
	changed := lists.Filter(slices.Sorted(maps.Keys(now)), func(path string) bool { return before[path] != now[path] })
	var events []journal.Event
	if len(changed) >= journal.Many {
		events, changed = settleMany(ctx, w, call, ran, changed, before, now)
	}
	// A neighbour's call that ends at the same moment may record part of a change first.
	// Those files are looked at again.
	const attempts = 3
	for attempt := 0; attempt < attempts && len(changed) > 0; attempt++ {
		findings := explain(w, call, ran, changed, before, now)
		findRenames(call, findings)
		findEditedRenames(ctx, w, call, findings)
		unpairResets(ctx, w, call, findings)
		markResets(ctx, w, call, findings)
		markReceived(ctx, w, call, findings)
		findReplacements(ctx, w, call, findings)
		markErasuresOf(ctx, w, call, findings)
		var added []journal.Event
		added, changed = insert(ctx, w, findings)
		events = append(events, added...)
	}
	listInTurn(w, events)
	announce(w, events)
	noteInstall(w, call, ran, events)
	if ran && call.Replaces {
		for _, path := range call.Named {
			castsDoubt := func(e journal.Event) bool {
				explainsContent := !e.Likely && e.After == now[path]
				return e.Path == path && !explainsContent
			}
			if !slices.ContainsFunc(events, castsDoubt) {
				NoteSeen(w, path, now[path], time.Now())
			}
		}
	}
	return events, nil
}

// versionsAtStart returns how files stood when a call began. A file that the call did not list was as in call.Head.
func versionsAtStart(
	ctx context.Context, w *workspace.Workspace, call journal.Call, now Dirty,
) (map[string]snapshot.Version, error) {
	var wasClean []string
	for path := range now.Versions {
		if _, listed := call.Before[path]; !listed {
			wasClean = append(wasClean, path)
		}
	}
	blobs, err := committedBlobs(ctx, w, call.Head, now.Status, wasClean)
	if err != nil {
		return nil, err
	}
	// Of many files, only those that git converts are copied. The store finds the others in git.
	copied := git.PathSet{".": true}
	if len(blobs) >= journal.Many && len(call.Head) == 2*sha1.Size {
		if copied, err = w.Repo.ConvertedOnCheckout(ctx, wasClean); err != nil {
			return nil, err
		}
	}
	versions, snapshots := make(map[string]snapshot.Version, len(now.Versions)), w.Snapshots()
	defer snapshots.Finish()
	maps.Copy(versions, call.Before)
	for path, blob := range blobs {
		file := snapshot.File{Version: snapshot.OfBlob(blob)}
		if copied.Covers(path) || blob.Mode == git.ModeSubmodule {
			if file, err = w.CheckedOut(ctx, path, blob); err != nil {
				return nil, err
			}
			snapshots.Put(path, file)
		}
		versions[path] = file.Version
	}
	return versions, nil
}

// committedBlobs looks paths up in a commit. The paths come from status, which has the answer unless HEAD has moved.
func committedBlobs(
	ctx context.Context, w *workspace.Workspace, commit string, status *git.Status, paths []string,
) (map[string]git.Blob, error) {
	if commit != status.Head {
		return w.Repo.BlobsAt(ctx, commit, paths)
	}
	blobs := make(map[string]git.Blob, len(paths))
	for _, path := range paths {
		if entry, _ := status.Find(path); entry.Head.Exists() {
			blobs[path] = entry.Head
		}
	}
	return blobs, nil
}

// settleMany records, in bulk, the changes to the files that nobody else has changed during a call.
// It also returns the other files.
func settleMany(
	ctx context.Context, w *workspace.Workspace, call journal.Call, ran bool, changed []string,
	before, now map[string]snapshot.Version,
) ([]journal.Event, []string) {
	explainer := attribution.NewExplainer(w, call, ran, w.Journal.Calls())
	findings := make([]attribution.Finding, 0, len(changed))
	var rest []string
	for _, path := range changed {
		observed := journal.Observation{File: snapshot.File{Version: now[path]}}
		if found := explainer.Explain(path, before[path], observed); len(found) == 1 {
			findings = append(findings, found[0])
		} else {
			rest = append(rest, path)
		}
	}
	findRenames(call, findings)
	unpairResets(ctx, w, call, findings)
	markResets(ctx, w, call, findings)
	markReceived(ctx, w, call, findings)
	findReplacements(ctx, w, call, findings)
	markErasuresOf(ctx, w, call, findings)
	var inheriting []attribution.Finding
	plain, at := make([]journal.Event, 0, len(findings)), time.Now()
	for _, finding := range findings {
		finding.Time = at
		inherits := finding.From != "" &&
			slices.ContainsFunc([]string{finding.From, finding.Path}, w.Journal.HasHistory)
		if inherits || len(finding.Parts) > 0 {
			inheriting = append(inheriting, finding)
		} else {
			plain = append(plain, finding.Event)
		}
	}
	renamed, again := insert(ctx, w, inheriting)
	added, overtaken, err := w.Journal.AddMany(plain, call.Position())
	w.Console.WarnIfUnjournalled(err)
	return append(added, renamed...), slices.Concat(rest, again, overtaken)
}

// explain finds the events that the changed files' histories lack.
func explain(
	w *workspace.Workspace, call journal.Call, ran bool, changed []string, before, surveyed map[string]snapshot.Version,
) []attribution.Finding {
	recall := func(path string) []journal.Event { return w.Journal.BackTo(path, call.Position()) }
	observations, snapshots := make([]*journal.Observation, len(changed)), w.Snapshots()
	defer snapshots.Finish()
	lists.InParallel(len(changed), func(i int) {
		if path := changed[i]; surveyed[path].Oversized() { // a file that the survey would not read stays unread
			observations[i] = &journal.Observation{File: snapshot.File{Version: surveyed[path]}, History: recall(path)}
		} else if now, err := w.Journal.Observe(path, w.Repo.Named(path), recall); err == nil {
			snapshots.Put(path, now.File)
			now.File.Content = nil // stored, and there may be thousands
			observations[i] = &now
		}
	})
	explainer := attribution.NewExplainer(w, call, ran, w.Journal.Calls())
	var findings []attribution.Finding
	for i, path := range changed {
		if observations[i] != nil {
			findings = append(findings, explainer.Explain(path, before[path], *observations[i])...)
		}
	}
	return findings
}

// insert puts findings into their histories. overtaken lists the paths where another event took a finding's place.
func insert(
	ctx context.Context, w *workspace.Workspace, findings []attribution.Finding,
) (added []journal.Event, overtaken []string) {
	// A renamed file's history is copied before the old path's deletion joins it.
	inherited := map[string][]journal.Event{}
	for _, finding := range findings {
		if finding.From != "" {
			inherited[finding.Path] = w.Journal.History(finding.From)
		}
	}
	var previous journal.Event
	for _, finding := range findings {
		if len(overtaken) > 0 && overtaken[len(overtaken)-1] == finding.Path { // a path's findings are together
			continue
		}
		if previous.Path == finding.Path { // two findings may share one place
			finding.Follows, finding.Known = max(finding.Follows, previous.Position()), max(finding.Known, previous.Position())
		}
		finding.Time = time.Now()
		event, err := addTo(ctx, w, finding.Path, func(history *journal.LockedHistory) (journal.Event, error) {
			if finding.From != "" {
				return history.StartOver(inherited[finding.Path], finding.Event)
			}
			if isOutdated(w, finding) {
				return journal.Event{}, journal.ErrExplained
			}
			return history.Insert(finding.Event, finding.Follows)
		})
		if errors.Is(err, journal.ErrExplained) {
			overtaken = append(overtaken, finding.Path)
			continue
		}
		w.Console.WarnIfUnjournalled(err)
		finding.Parts = nil // they belong in the history alone
		added, previous = append(added, finding.Event), event
	}
	return added, overtaken
}

// isOutdated reports whether another call has put a change just ahead of a finding's place since it was found.
// The finding then starts from an older content than the history has reached there.
func isOutdated(w *workspace.Workspace, finding attribution.Finding) bool {
	if finding.Known == 0 || finding.Known >= finding.Follows {
		return false
	}
	return slices.ContainsFunc(journal.Following(w.Journal.BackTo(finding.Path, finding.Known), finding.Known),
		func(event journal.Event) bool { return event.HasContent() && event.Position() <= finding.Follows })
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

// findRenames pairs each new file with a deleted file that the call moved there, or that had the same content.
func findRenames(call journal.Call, events []attribution.Finding) {
	const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
	if !slices.ContainsFunc(events, func(event attribution.Finding) bool { return !event.Before.Exists() }) {
		return
	}
	byPath, byContent := map[string]*attribution.Finding{}, map[string]*attribution.Finding{}
	for i := range events {
		if event := &events[i]; event.Before.Exists() && !event.After.Exists() {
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
			events[i].From, events[i].Before, source.To = source.Path, source.Before, event.Path
			delete(byContent, source.Before.ID)
		}
	}
}
