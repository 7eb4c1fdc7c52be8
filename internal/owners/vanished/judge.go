package vanished

import (
	"context"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A trail is one file's past and present.
type trail struct {
	w       *workspace.Workspace
	path    string
	events  []journal.Event
	copies  []journal.Copy
	states  states // the last is on disk
	now     snapshot.Version
	commits *commits
	purged  time.Time // when copies were last removed on purpose
}

// readTrail reports false for a file that cannot be read, of which nothing can be told.
func readTrail(w *workspace.Workspace, path string) (*trail, bool) {
	t := &trail{w: w, path: path, copies: w.Journal.Copies(path)} // first, so that none is newer than the look at the disk
	seen, err := w.Journal.Observe(path, w.Repo.Abs(path), w.Journal.History)
	t.events, t.now, t.states = seen.History, seen.File.Version, statesOf(seen.History, t.copies)
	t.states.see(t.now, sighting{time: changedAt(w, path)}, nil)
	return t, err == nil
}

// changedAt is the latest time at which a file can have changed or gone.
func changedAt(w *workspace.Workspace, path string) time.Time {
	if changed := disk.LastChange(w.Repo.Abs(path)); !changed.IsZero() && changed.Before(w.Now) {
		return changed
	}
	return w.Now
}

// load returns a content of the file from the store, the disk or git.
func (t *trail) load(version snapshot.Version) (snapshot.File, bool) {
	if version == t.now {
		if file, err := snapshot.Read(t.w.Repo.Abs(t.path)); err == nil && file.Version == version {
			return file, true
		}
	}
	file, err := t.w.Store.Get(version)
	return file, err == nil
}

// judge returns the work that left the disk unasked when a state ended, if any did.
func (t *trail) judge(ctx context.Context, at int) (found journal.Departure, lost bool, err error) {
	held, next := t.states[at], t.states[at+1]
	content, stored := t.load(held.version)
	heads, err := t.commits.under(ctx, t.path, held)
	if err != nil {
		return found, false, err
	}
	committed := closest(heads, content)
	after, known := t.load(next.version)
	if !known { // a prune has taken it, or it is too large to compare
		after = snapshot.File{Version: next.version}
	}
	wiped, err := t.isWipe(ctx, next, after, committed)
	if err != nil {
		return found, false, err
	}
	found = journal.Departure{
		Version: held.version, Began: held.first.time, Seq: held.last.at, Seen: held.last.time, Noticed: next.first.time,
	}
	if !stored {
		return t.judgeUncopied(at, committed, wiped, found)
	}
	isUnwitnessed := held.by == nil && !held.copied && content.Exists() && content.ID != committed.ID
	if isUnwitnessed && t.commits.everHad(ctx, t.path, held.version) { // HEAD had moved by the time that it was recorded
		committed = content
	}
	// A hook may have formatted the work and committed it, so that the new commit is the closest one.
	wentIntoNext := func(head snapshot.File) bool {
		return head.Exists() && head.Version != content.Version && newChange(head, content).without(after, exact).isEmpty()
	}
	if len(heads) > 1 && len(held.appends) == 0 && slices.ContainsFunc(heads, wentIntoNext) {
		return found, false, nil
	}
	var work change
	wasReset := wasResetBeforeAppend(held, content, committed)
	if len(held.appends) > 0 {
		recorded := content.ID
		content, found.Uncopied = withAppends(held, content, committed, after)
		wiped = wiped || content.ID != recorded // nobody takes an entry out of a ledger on purpose
	}
	switch by := next.by; {
	case wasReset: // a new entry that resembles a lost one is no rewording of it
		work = newChange(committed, content).without(after, exact)
	case wiped:
		work = newChange(committed, content).without(after, reworded)
	case !content.Exists() || !known:
		return found, false, nil
	case by == nil || by.Unsure:
		work, found.Began = t.takenBack(at, content, committed, after)
	case (by.Likely || by.Unjudged) && !t.w.Config.Files.Generated.Match(t.path) &&
		(isText(content) || isCertain(held.by)):
		work = newChange(committed, content).without(after, reworded)
	}
	if work, err = t.commits.notIn(ctx, t.path, work, found); err != nil {
		return found, false, err
	}
	origin, err := t.originOf(ctx, work, held)
	if err != nil {
		return found, false, err
	}
	if work, found.Writers = t.whose(work, origin, held, next.by); work.isEmpty() && !found.Uncopied {
		return found, false, nil
	}
	found.Version, found.Base = content.Version, work.base.Version
	found.Doubtful = held.doubtful || !content.Exists() && held.by != nil && held.by.Likely && held.by.To == ""
	found.Staged = held.staged
	t.keep(content)
	t.keep(work.base)
	return found, true, nil
}

func isCertain(event *journal.Event) bool { return event != nil && !event.Likely }

// keep stores a content that was worked out, so that a later search or a restore finds it.
func (t *trail) keep(file snapshot.File) {
	if _, err := t.w.Store.Get(file.Version); err != nil {
		t.w.Snapshot(t.path, file)
	}
}

// isWipe reports whether a file was removed, or went back to a committed content.
func (t *trail) isWipe(ctx context.Context, next state, after, committed snapshot.File) (bool, error) {
	if !after.Exists() || next.by != nil && next.by.Reset || sameText(after, committed) {
		return true, nil
	}
	head, err := t.commits.inHead(ctx, t.path)
	return sameText(after, head), err
}

// sameText is sameContent, but for line ends.
func sameText(a, b snapshot.File) bool {
	return sameContent(a, b) || isText(a) && isText(b) && slices.Equal(bareLines(a), bareLines(b))
}

// judgeUncopied is judge for a content that is not stored. Only the safety net's copy could bring that back.
func (t *trail) judgeUncopied(
	at int, committed snapshot.File, wiped bool, found journal.Departure,
) (journal.Departure, bool, error) {
	held, remover := t.states[at], t.states[at+1].by
	keptByNet := slices.ContainsFunc(t.copies, func(saved journal.Copy) bool {
		return saved.Lost && !saved.Time.Before(held.first.time)
	})
	if !wiped || keptByNet || held.by == nil || held.version.ID == committed.ID || held.first.time.Before(t.purged) {
		return found, false, nil
	}
	if remover != nil && t.isOwn(held.by, remover) {
		return found, false, nil
	}
	// A prune takes the copies of what has been committed.
	commits, err := t.commits.since(t.path, held.first.time, held.last.time)
	found.Uncopied, found.Writers = true, t.names(held.by)
	return found, len(commits) == 0, err
}

// mostEdits is how many edits a stale buffer can be behind, unless it is as old as the commit.
const mostEdits = 50

// takenBack returns the work that an unseen change took back, as an editor does when it saves a buffer that it loaded
// earlier: each writer's last edits, if nothing is left of them. Lines that were rewritten by hand have not vanished.
// It also returns when the first of those edits was made.
func (t *trail) takenBack(at int, content, committed, after snapshot.File) (change, time.Time) {
	isUndone := func(edit change) bool {
		return edit.base.Exists() && !edit.isEmpty() && edit.without(after, rewritten).base.Version == edit.base.Version
	}
	loaded, began := content, t.states[at].first.time
	if isUndone(newChange(committed, content)) {
		loaded = committed
	}
	standing := map[string]bool{} // the writers who have a later edit that is still there
	made := content
	for i := at; i > max(0, at-mostEdits) && loaded.ID != committed.ID && made.ID != committed.ID; i-- {
		before, stored := t.load(t.states[i-1].version)
		if !stored {
			continue
		}
		if writer, chosen := t.chooser(i); chosen && !standing[writer] {
			edit := newChange(before, made)
			if isUndone(edit) {
				loaded, began = before, t.states[i].first.time
			} else {
				standing[writer] = edit.without(after, exact).size() < edit.size()
			}
		}
		made = before
	}
	return newChange(loaded, content).without(after, rewritten), began
}

// chooser returns who chose to make a state's change, and reports false if nobody is known to have.
func (t *trail) chooser(at int) (writer string, chosen bool) {
	by := t.states[at].by
	if by == nil {
		appends := t.states[at-1].appends
		if len(appends) == 0 {
			return "", false
		}
		by = &appends[len(appends)-1]
	}
	isWork := by.Kind.DirectEdit() || by.Kind.Cooperative() || by.Kind == journal.Restore
	return t.w.Heir(by.Writer), isWork && !by.Unsure
}
