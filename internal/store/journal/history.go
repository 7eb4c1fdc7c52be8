package journal

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
)

// One invariant lines a file up with its history:
//
//	Whoever holds a history's lock finds in it every change that cotenant has made to the file,
//	and none that it has not. Each event's position was taken after its change reached the disk.
//
// A write holds the lock while it stores its event as an intent, renames the file into place, and moves the
// event into the history. If it is killed on the way, the next holder looks at the file and finishes the job.

// A LockedHistory is one path's history, with its lock held.
type LockedHistory struct {
	journal *Journal
	log     record.Held[Event]
	path    string
	last    Event // of the last Add
	due     bool  // an Add has made it time to compact
}

func (j *Journal) intentFile(path string) string {
	return filepath.Join(j.dir, "paths", record.Name(path)+".intent")
}

// Lock waits for a path's history. file is where the path is on disk.
func (j *Journal) Lock(path, file string) (*LockedHistory, error) {
	log, err := j.history(path).Hold()
	if err != nil {
		return nil, err
	}
	if err := j.takeInBulk(record.Name(path), log); err != nil {
		log.Release()
		return nil, err
	}
	history := &LockedHistory{journal: j, log: log, path: path}
	if disk.Exists(j.intentFile(path)) {
		if err := history.Finish(j.landedIntent(path, file)...); err != nil {
			log.Release()
			return nil, err
		}
	}
	return history, nil
}

// landedIntent returns the event of a killed write that changed the file, unless the history has it.
func (j *Journal) landedIntent(path, file string) []Event {
	// A damaged intent can be ignored: a write that was killed while storing its intent changed nothing.
	intent, found, _ := record.Load[Event](j.intentFile(path))
	if !found {
		return nil
	}
	if now, err := snapshot.Read(file); err != nil || !j.leftTrace(intent, now) {
		return nil
	}
	if parts := intent.asStored(); slices.ContainsFunc(j.history(path).Last(1), parts[len(parts)-1].SameChange) {
		return nil
	}
	return []Event{intent}
}

// leftTrace reports whether a file shows any of an intended change. An editor may have saved it since the kill.
// A write that was never acknowledged, and of which nothing is there, counts as not made.
func (j *Journal) leftTrace(intent Event, now snapshot.File) bool {
	if now.Version == intent.Before || now.Version == intent.After {
		return now.Version != intent.Before
	}
	store := snapshot.At(filepath.Dir(j.dir))
	before, err := store.Get(intent.Before)
	if err != nil || now.Oversized() || intent.After.Oversized() {
		return true
	}
	after, err := store.Get(intent.After)
	if err != nil { // then its lines could not be told either
		return false
	}
	intended, found := lines.Gained(before.Content, after.Content), lines.Gained(before.Content, now.Content)
	for line, count := range intended {
		if count*found[line] > 0 {
			return true
		}
	}
	return len(intended) == 0 // as for a move
}

// Release gives the lock up.
func (h *LockedHistory) Release() { h.log.Release() }

// Intend stores the event of a change that is about to be made. Finish must follow.
func (h *LockedHistory) Intend(event Event) error {
	line, err := record.Marshal(event)
	if err != nil {
		return err
	}
	return disk.WriteState(h.journal.intentFile(h.path), line)
}

// Finish forgets the intent, after adding its event if the change was made.
func (h *LockedHistory) Finish(made ...Event) error {
	for _, event := range made {
		if _, err := h.Add(event); err != nil {
			return err
		}
	}
	return record.Discard(h.journal.intentFile(h.path))
}

// Add appends an event, and returns it with its position.
func (h *LockedHistory) Add(event Event) (added Event, err error) {
	if event.From != "" {
		return h.addRenamed(event)
	}
	parts := event.asStored()
	for i := range parts {
		parts[i].Seq = h.journal.NextPosition()
	}
	h.last = parts[len(parts)-1]
	before := h.log.Size()
	size, err := h.log.Append(parts...)
	h.due = h.due || size/compactEvery > before/compactEvery
	event.Seq = h.last.Seq
	return event, err
}

func (e Event) asStored() []Event {
	if len(e.Parts) == 0 {
		return []Event{e}
	}
	parts := slices.Clone(e.Parts)
	for i := range parts {
		parts[i].Path, parts[i].Time, parts[i].Restored = e.Path, e.Time, e.Kind == Restore
	}
	return parts
}

// Outgrown returns the last event added, and whether it made the history long enough to be compacted.
func (h *LockedHistory) Outgrown() (Event, bool) { return h.last, h.due }

// ErrExplained reports that another event accounts for some of a change.
var ErrExplained = errors.New("another event covers the same change")

// Insert puts an event that was found by comparing into its place, which is just after a position.
// It must be the holder's last step.
func (h *LockedHistory) Insert(event Event, after Position) (Event, error) {
	if LastPosition(h.journal.history(h.path).Last(1)) <= after {
		return h.Add(event)
	}
	var explained error
	err := h.log.Rewrite(func(all []Event) []Event {
		later := Following(all, after)
		if isOvertaken(event, later) {
			explained = ErrExplained
			return all
		}
		event.Seq = after + 1
		if len(later) > 0 {
			event.Seq, event.Time = max(after+1, later[0].Position()-positionStep/2), later[0].Time
		}
		parts := event.asStored()
		for i := range parts {
			parts[i].Seq = event.Seq + Position(i)
		}
		event.Seq = LastPosition(parts)
		return slices.Insert(all, len(all)-len(later), parts...)
	})
	return event, cmp.Or(err, explained)
}

// isOvertaken reports whether the events that would follow a found change may tell a part of it too,
// as when another call has found the same change from a later start.
func isOvertaken(found Event, later []Event) bool {
	for _, next := range later {
		switch {
		case next.Kind == Anchor && next.After == found.After:
			return false
		case next.HasContent():
			// cotenant journals its own writes as it makes them, so they did come after the found change.
			leavesGap := next.Before != found.After && !next.Kind.WriteAhead()
			return next.Before == found.Before || leavesGap
		}
	}
	return false
}

// StartOver replaces the history with that of the file which an event renamed here. It must be the holder's last step.
func (h *LockedHistory) StartOver(inherited []Event, rename Event) (Event, error) {
	for i := range inherited {
		inherited[i].Path = h.path
	}
	rename.Seq = h.journal.NextPosition()
	return rename, h.log.Rewrite(func([]Event) []Event { return append(inherited, rename) })
}

// Following returns the events at the end of a history that come after a position.
func Following(history []Event, position Position) []Event {
	first := len(history)
	for first > 0 && history[first-1].Position() > position {
		first--
	}
	return history[first:]
}

// An Observation is a file and its history at one moment.
type Observation struct {
	File    snapshot.File
	History []Event
	At      Position // that moment
}

// HasHistory reports whether anything was ever journalled of a path.
func (j *Journal) HasHistory(path string) bool {
	name := record.Name(path)
	return j.bulkEvents.Has(name) || disk.Exists(j.logOf(name).Path)
}

// Observe reads a file and its history with no write by cotenant in between.
// recall reads as much of the history as is wanted, as History and Latest do.
func (j *Journal) Observe(path, file string, recall func(path string) []Event) (Observation, error) {
	if log := j.history(path).Path; !disk.Exists(log) { // then there is no lock to take, and taking one would create it
		var bulk []Event
		if j.bulkEvents.Has(record.Name(path)) {
			bulk = recall(path)
		}
		if content, err := snapshot.Read(file); !disk.Exists(log) {
			return observed(file, content, bulk), err
		}
	}
	var unlisted []Event
	if history, err := j.Lock(path, file); err == nil {
		defer history.Release()
	} else { // the caller may only read here
		unlisted = j.landedIntent(path, file)
	}
	content, err := snapshot.Read(file)
	return observed(file, content, append(recall(path), unlisted...)), err
}

// observed completes a last event that was recorded without time to read the file, if the file has not changed since.
func observed(file string, content snapshot.File, history []Event) Observation {
	last := len(history) - 1
	if last >= 0 && history[last].After.Oversized() && content.Exists() && history[last].After.Describes(file) {
		history[last].After = content.Version
	}
	return Observation{content, history, PositionAfter(history)}
}
