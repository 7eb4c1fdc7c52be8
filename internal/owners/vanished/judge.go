package vanished

import (
	"context"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// An ending is the step from one state of a file to the next.
type ending struct {
	at                        int // of the state that ended
	committed, content, after snapshot.File
}

// judge returns the work that left the disk unasked when a state ended, as up to two departures: what looks like an
// accident, and every other line, as Rewritten. So a wrong guess moves a line from one to the other, and misses none.
func (t *trail) judge(ctx context.Context, at int) ([]journal.Departure, error) {
	held, next := t.states[at], t.states[at+1]
	content, stored := t.load(held.version)
	heads, err := t.headsUnder(ctx, at)
	if err != nil {
		return nil, err
	}
	committed := closest(heads, content)
	if !content.Exists() && len(held.appends) > 0 { // only its length is known, from where the first entry went
		isAsLong := func(head snapshot.File) bool { return int64(len(head.Content)) == held.appends[0].Entry.Offset }
		if i := slices.IndexFunc(heads, isAsLong); i >= 0 {
			committed = heads[i]
		}
	}
	after, known := t.load(next.version)
	if !known { // a prune has taken it, or it is too large to compare
		after = snapshot.File{Version: next.version}
	}
	if t.wasOnlyFormattedByHook(at, content, after) {
		return nil, nil
	}
	wiped, err := t.isWipe(ctx, next, after, committed)
	if err != nil {
		return nil, err
	}
	found := journal.Departure{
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
		isBase := head.Exists() || content.Exists() && len(held.appends) > 0 // a new ledger may be committed between appends
		return isBase && head.Version != content.Version && newChange(head, content).without(after, exact).isEmpty()
	}
	accident, rewrite := found, found
	wasReset := wasResetBeforeAppend(held, content, committed)
	entries := entriesOf(held.appends, content, t.load)
	recorded := withCommitted(entries, content, committed)
	appended, uncopied := withAppends(entries, recorded, committed, after)
	hasAllEntries := appended.ID == recorded.ID && !uncopied && !wasReset
	if len(heads) > 1 && hasAllEntries && slices.ContainsFunc(heads, wentIntoNext) {
		return nil, nil
	}
	content, accident.Uncopied = appended, uncopied
	end, isGenerated := ending{at, committed, content, after}, t.w.Config.Files.Generated.Match(t.path)
	var work change
	switch by := next.by; {
	case wasReset: // a new entry that resembles a lost one is no rewording of it
		work = newChange(committed, content).without(after, exact)
	case wiped:
		work = newChange(committed, content).without(after, reworded)
	case content.ID != recorded.ID: // nobody takes an entry out of a ledger on purpose
		work = newChange(closest([]snapshot.File{committed, recorded}, after), content).without(after, reworded)
	case !content.Exists() || !known:
		return nil, nil
	case next.isHooksOwn() && by.Unsure:
		work = end.spoiledByHook()
	case next.isHooksOwn() && !isGenerated: // it ran in a private tree, so the other lines are surely its fix
		return t.departure(ctx, at, end.spoiledByHook(), content, accident)
	case by == nil || by.Unsure:
		work, accident.Began = t.takenBack(end)
	case (by.Likely || by.Unjudged) && !isGenerated && (isText(content) || isCertain(held.by)):
		work = newChange(committed, content).without(after, reworded)
	default: // its writer named the file, so what it did to a neighbour's lines is an overlap
		return t.departure(ctx, at, work, content, accident)
	}
	accidents, err := t.departure(ctx, at, work, content, accident)
	if err != nil || isGenerated {
		return accidents, err
	}
	rewrite.Rewritten = true
	rewrites, err := t.departure(ctx, at, end.beyond(work), content, rewrite)
	return append(rewrites, accidents...), err
}

// beyond returns the uncommitted work that would still be missing if some were brought back.
func (e ending) beyond(brought change) change {
	mended := e.after
	if !brought.isEmpty() {
		mended, _ = Reapply(brought.base, brought.version, e.after)
	}
	if mended.Version == e.content.Version || !e.content.Exists() {
		return change{}
	}
	return newChange(e.committed, e.content).without(mended, lineByLine)
}

// departure completes found with the part of some work that no commit has, and that was not its remover's own.
// There is none if nothing is left.
func (t *trail) departure(
	ctx context.Context, at int, work change, content snapshot.File, found journal.Departure,
) ([]journal.Departure, error) {
	held, remover := t.states[at], t.states[at+1].by
	work, err := t.commits.notIn(ctx, t.path, work, found)
	if err != nil {
		return nil, err
	}
	origin, err := t.originOf(ctx, work, held)
	if err != nil {
		return nil, err
	}
	if work, found.Writers = t.whose(work, origin, held, remover); work.isEmpty() && !found.Uncopied {
		return nil, nil
	}
	isOthers := func(name string) bool { return name != "" && name != writer.Person }
	isUnseen := remover == nil || remover.ByHook
	if found.Rewritten && isUnseen && !slices.ContainsFunc(found.Writers, isOthers) && !t.gitMayHaveEnded(at) {
		return nil, nil // the person has changed lines of their own
	}
	found.Version, found.Base = content.Version, work.base.Version
	found.Doubtful = held.doubtful || !content.Exists() && held.by != nil && held.by.Likely && held.by.To == ""
	found.Staged = held.staged
	t.keep(content)
	t.keep(work.base)
	return []journal.Departure{found}, nil
}

// gitMayHaveEnded reports whether git discarded some work between the last sight of a state and the next state.
func (t *trail) gitMayHaveEnded(at int) bool {
	from, until := t.states[at].last.time, t.states[at+1].first.time.Add(clockTick)
	return slices.ContainsFunc(t.discards, func(when time.Time) bool { return when.After(from) && when.Before(until) })
}

func isCertain(event *journal.Event) bool { return event != nil && !event.Likely }

// isWipe reports whether a file was removed, or went back to a committed content.
func (t *trail) isWipe(ctx context.Context, next state, after, committed snapshot.File) (bool, error) {
	if !after.Exists() || next.by != nil && next.by.Reset || sameText(after, committed) {
		return true, nil
	}
	head, err := t.commits.inHead(ctx, t.path)
	if err != nil || !sameText(after, head) || next.isHooksOwn() {
		return false, err
	}
	// A commit that came later took its content from the disk, as when the person corrects a line and commits.
	changed := next.first.time
	if written := changedAt(t.w, t.path); next.version == t.now && written.Before(changed) {
		changed = written
	}
	later, err := t.commits.since(t.path, changed.Add(time.Second), changed) // commits are dated in whole seconds
	return !slices.ContainsFunc(later, func(blob git.Blob) bool { return blob.ID == after.ID }), err
}

// sameText is sameContent, but for line ends.
func sameText(a, b snapshot.File) bool {
	return sameContent(a, b) || isText(a) && isText(b) && slices.Equal(bareLines(a), bareLines(b))
}

// judgeUncopied is judge for a content that is not stored. Only the safety net's copy could bring that back.
func (t *trail) judgeUncopied(
	at int, committed snapshot.File, wiped bool, found journal.Departure,
) ([]journal.Departure, error) {
	held, remover := t.states[at], t.states[at+1].by
	keptByNet := slices.ContainsFunc(t.copies, func(saved journal.Copy) bool {
		return saved.Lost && !saved.Time.Before(held.first.time)
	})
	if !wiped || keptByNet || held.by == nil || held.version.ID == committed.ID || held.first.time.Before(t.purged) {
		return nil, nil
	}
	if remover != nil && t.isOwn(held.by, remover) {
		return nil, nil
	}
	// A prune takes the copies of what has been committed.
	commits, err := t.commits.homesSince(t.path, held.first.time, held.last.time, held.last.time)
	isNew := func(blob git.Blob) bool { // commits are dated in whole seconds, so an earlier one may be among them
		return !slices.ContainsFunc(t.states[:at], func(earlier state) bool { return earlier.version == snapshot.OfBlob(blob) })
	}
	if err != nil || slices.ContainsFunc(commits, isNew) {
		return nil, err
	}
	found.Uncopied, found.Writers = true, t.names(held.by)
	return []journal.Departure{found}, nil
}
