package recorder

import (
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A file that is renamed onto another cannot take its history along, as the other has one of its own. The journal tells
// it in steps instead: the renamer puts in what was committed under the old name, and each writer's lines follow.

// A mover is a missing file that held uncommitted lines.
type mover struct {
	missingFile
	content, committed *sample
}

// readMovers leaves out the files that are as a commit has them, and those whose contents are not stored.
func readMovers(ctx context.Context, w *workspace.Workspace, missing []missingFile, commit string) (movers []mover) {
	var names []string
	for _, file := range missing {
		names = append(names, file.names()...)
	}
	blobs, _ := w.Repo.BlobsAt(ctx, commit, names) // an unborn branch has none
	for _, file := range missing {
		blob := file.committedAs(blobs)
		if blob.ID == file.last.After.ID {
			continue
		}
		content, err := w.Store.Get(file.last.After)
		committed, committedErr := w.CheckedOut(ctx, file.path, blob)
		if err == nil && committedErr == nil && content.ID != committed.ID {
			movers = append(movers, mover{file, newSample(content), newSample(committed)})
		}
	}
	return movers
}

// A replacement is a change to an existing file, which a mover may explain.
type replacement struct {
	*attribution.Finding
	before, after *sample
	// next is the position of the file's next event, if it has one.
	next journal.Position
}

// likeness is how well the mover explains a replacement, or 0. The rule is that of a matching, and the new content must
// also be closer to the mover than to what it replaced.
func (m mover) likeness(r replacement) float64 {
	if r.next != 0 && r.next < m.last.Position() {
		return 0
	}
	if r.after.ID == m.content.ID {
		return 2
	}
	holdsWork := false
	for line, count := range m.content.lines {
		had := max(m.committed.lines[line], r.before.lines[line])
		holdsWork = holdsWork || min(count, r.after.lines[line]) > had
	}
	likeness := m.content.likeness(r.after)
	if !holdsWork || likeness < 0.5 || likeness <= r.before.likeness(r.after) {
		return 0
	}
	return likeness
}

// pairReplacements returns the replacement that each mover explains best, by the mover's path.
func pairReplacements(movers []mover, replacements []replacement) map[string]replacement {
	matching, byPath := matching{}, map[string]replacement{}
	for _, r := range replacements {
		byPath[r.Path] = r
		for _, m := range movers {
			if matching.compared++; matching.compared > mostCompared && r.after.ID != m.content.ID {
				continue
			}
			if likeness := m.likeness(r); likeness > 0 {
				matching.matches = append(matching.matches, match{m.path, r.Path, likeness})
			}
		}
	}
	paired := map[string]replacement{}
	for from, to := range matching.pairs() {
		paired[from] = byPath[to]
	}
	return paired
}

// retell returns an event that brings the mover's uncommitted lines to a path, in parts, and says whose they are.
func (m mover) retell(w *workspace.Workspace, path string) (journal.Event, attribution.Attribution) {
	committed, content := m.committed.File, m.content.File
	chain := weave.NewChain(m.history, committed.Version, content.Version).Inherited(w.Heir)
	woven := chain.Weave(weave.Contents{Head: committed, Current: content, Load: w.Store.Get, Path: m.path})
	var authors []*weave.Step
	for _, change := range woven.Changes() {
		authors = append(authors, change.Authors...)
	}
	w.Snapshot(path, committed)
	lines := journal.Event{Kind: journal.Rename, Time: w.Now, Path: path}
	if lines.Before, lines.After = committed.Version, content.Version; len(authors) == 0 {
		return lines, attribution.Attribution{}
	}
	asItIs := func(file snapshot.File) (snapshot.File, error) { return file, nil }
	for _, part := range attribution.Retell(w, woven, lines, asItIs) {
		if part.Kind == journal.Restore { // which would say that the replaced file's losses are made good
			part.Kind = journal.Shell
		}
		lines.Parts = append(lines.Parts, part)
	}
	return lines, attribution.Credit(authors)
}

// findReplacements gives parts to the findings by which a call moved others' lines onto an existing file.
func findReplacements(ctx context.Context, w *workspace.Workspace, call journal.Call, findings []attribution.Finding) {
	var missing []missingFile
	var rewritten []*attribution.Finding
	removals := map[string]*attribution.Finding{}
	for i := range findings {
		switch finding := &findings[i]; {
		case !finding.Before.Exists() || finding.From != "" || finding.To != "":
		case finding.After.Exists():
			if !finding.Reset {
				rewritten = append(rewritten, finding)
			}
		case call.Before[finding.Path].Exists():
			last := journal.Event{After: finding.Before}
			missing = append(missing, missingFile{finding.Path, w.Journal.History(finding.Path), last})
			removals[finding.Path] = finding
		}
	}
	if len(missing) == 0 || len(rewritten) == 0 {
		return
	}
	if call.Head == "" { // a call that only names files has not asked for it
		call.Head, _ = w.Repo.Head(ctx)
	}
	movers := readMovers(ctx, w, missing, call.Head)
	if len(movers) == 0 {
		return
	}
	var replacements []replacement
	for _, finding := range rewritten {
		before, _ := w.Store.Get(finding.Before) // what is not stored resembles nothing
		if after, err := w.Store.Get(finding.After); err == nil {
			replacements = append(replacements, replacement{finding, newSample(before), newSample(after), 0})
		}
	}
	paired := pairReplacements(movers, replacements)
	for _, m := range movers {
		if r, found := paired[m.path]; found {
			removals[m.path].To, r.Event = r.Path, m.credited(w, r.Event)
		}
	}
}

// credited returns the change by which a call put the mover in another file's place, with others' lines as theirs.
func (m mover) credited(w *workspace.Workspace, change journal.Event) journal.Event {
	lines, credit := m.retell(w, change.Path)
	others := lists.Filter(credit.Writers, func(name string) bool { return name != change.Writer })
	// A new file of unknown origin is no work in progress, but a download or a program's output.
	hasUnknownWork := (credit.Unknown || credit.MayBeSave) && m.committed.Exists()
	if len(others) == 0 && !hasUnknownWork {
		return change
	}
	if !m.committed.Exists() { // without the others' lines there is no file, so the change cannot be parted
		change.Among = lists.Distinct(append(others, change.Writers()...))
		change.Writer, change.Turn = "", 0
		return change
	}
	for i := range lines.Parts {
		lines.Parts[i].CarriedFrom = m.path
	}
	first, last := change, change
	first.After, last.Before = lines.Before, lines.After
	first.Hunks, first.Spans, last.Hunks, last.Spans = nil, nil, nil, nil
	changesFile := func(part journal.Event) bool { return part.Before != part.After }
	change.Parts = lists.Filter(slices.Concat([]journal.Event{first}, lines.Parts, []journal.Event{last}), changesFile)
	return change
}

// followReplacements looks for missing files among the committed ones that have changed unseen.
func followReplacements(ctx context.Context, w *workspace.Workspace, missing []missingFile, status *git.Status) error {
	changed := lists.Filter(status.Entries, func(entry git.Entry) bool { return entry.Head.IsFile() && !entry.Conflicted })
	if len(missing) == 0 || len(changed) == 0 {
		return nil
	}
	movers := readMovers(ctx, w, missing, status.Head)
	if len(movers) == 0 {
		return nil
	}
	var replacements []replacement
	for _, entry := range changed {
		size := w.Stamp(entry.Path).Size
		isNear := func(m mover) bool {
			own := int64(len(m.content.Content))
			return size <= 2*own && own <= 2*size
		}
		if slices.ContainsFunc(movers, isNear) {
			if r, found := lastUnseenChange(ctx, w, entry); found {
				replacements = append(replacements, r)
			}
		}
	}
	paired := pairReplacements(movers, replacements)
	var err error
	for _, m := range movers {
		if r, found := paired[m.path]; found && !isFile(w, m.path) {
			err = errors.Join(err, m.recordReplacing(ctx, w, r))
		}
	}
	return err
}

// lastUnseenChange returns the latest gap in a file's history.
func lastUnseenChange(ctx context.Context, w *workspace.Workspace, entry git.Entry) (replacement, bool) {
	now, err := w.Journal.Observe(entry.Path, w.Repo.Named(entry.Path), w.Journal.History)
	if err != nil {
		return replacement{}, false
	}
	gap := replacement{Finding: &attribution.Finding{Event: journal.Event{Path: entry.Path, After: now.File.Version}}}
	for _, event := range slices.Backward(lists.Filter(now.History, journal.Event.HasContent)) {
		if event.After != gap.After {
			gap.Before, gap.Follows = event.After, event.Position()
			break
		}
		gap.After, gap.next = event.Before, event.Position()
	}
	if gap.After.ID == entry.Head.ID || !gap.After.Exists() {
		return gap, false
	}
	before, after := snapshot.File{}, now.File
	if gap.Follows == 0 {
		before, err = w.CheckedOut(ctx, entry.Path, entry.Head)
	} else {
		before, err = w.Store.Get(gap.Before)
	}
	if err == nil && gap.next != 0 {
		after, err = w.Store.Get(gap.After)
	}
	gap.Before, gap.before, gap.after = before.Version, newSample(before), newSample(after)
	if gap.next == 0 {
		gap.Follows = journal.LastPosition(now.History)
	}
	return gap, err == nil && before.ID != after.ID
}

// recordReplacing journals the mover's lines in the gap that they explain. The rest of the gap stays nobody's.
func (m mover) recordReplacing(ctx context.Context, w *workspace.Workspace, gap replacement) error {
	startsFromReplaced := func(event journal.Event) bool { return event.Before == gap.Before }
	if !m.committed.Exists() && slices.ContainsFunc(m.history, startsFromReplaced) { // the rename is committed
		m.committed = gap.before
	}
	lines, credit := m.retell(w, gap.Path)
	if len(credit.Writers) == 0 { // the gap says as much
		return recordMovedAway(w, m.missingFile, gap.Path)
	}
	if gap.Follows == 0 && gap.Before != lines.Before { // a history must start from what is committed
		w.Snapshot(gap.Path, gap.before.File)
		start := journal.Event{Kind: journal.Rename, Before: gap.Before, After: lines.Before}
		lines.Before, lines.Parts = gap.Before, slices.Insert(lines.Parts, 0, start)
	}
	_, err := addTo(ctx, w, gap.Path, func(history *journal.LockedHistory) (journal.Event, error) {
		return history.Insert(lines, gap.Follows)
	})
	if err != nil && !errors.Is(err, journal.ErrExplained) { // another command may have noticed it too
		return err
	}
	return recordMovedAway(w, m.missingFile, gap.Path)
}
