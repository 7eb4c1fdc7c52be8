package vanished

import (
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
)

// A state is a stretch of time in which a file had one content, or was missing.
type state struct {
	version     snapshot.Version
	by          *journal.Event // nil if nobody was seen making it
	first, last sighting
	copied      bool            // a scan found it uncommitted
	staged      bool            // it was seen only in the index
	merged      bool            // git made it, in a merge that was not finished
	doubtful    bool            // the file was missing, perhaps by accident
	appends     []journal.Event // that followed it, and left contents which no record names
}

// A sighting is a moment at which a file had a content. It has no position if it is the present look at the disk.
type sighting struct {
	at   journal.Position
	time time.Time
}

type states []state

// statesOf lists what a file has held, oldest first, from its history and from the copies that scans made.
func statesOf(events []journal.Event, copies []journal.Copy) (all states) {
	for i, event := range slices.Backward(events) {
		if event.From != "" { // the earlier events are those of the old path
			events = events[i:]
			break
		}
	}
	events = slices.DeleteFunc(slices.Clone(events), func(e journal.Event) bool {
		return e.Kind == journal.Anchor || e.OnlyReassigns()
	})
	for i := 0; i <= len(events); i++ {
		for ; len(copies) > 0 && (i == len(events) || copies[0].Position() < events[i].Position()); copies = copies[1:] {
			all.seeCopy(copies[0], events[:i], events[i:])
		}
		if i < len(events) {
			all.seeEvent(&events[i])
		}
	}
	return all
}

// see notes that the file had a content, and returns that state.
func (s *states) see(version snapshot.Version, when sighting, by *journal.Event) *state {
	if !s.endsWith(version) {
		*s = append(*s, state{version: version, by: by, first: when})
	}
	current := &(*s)[len(*s)-1]
	if when.at != 0 || current.last.at == 0 {
		current.last = when
	}
	return current
}

func (s states) endsWith(version snapshot.Version) bool {
	return len(s) > 0 && s[len(s)-1].version == version && len(s[len(s)-1].appends) == 0
}

func (s *states) seeEvent(event *journal.Event) {
	when := sighting{event.Position(), event.Time}
	justBefore := sighting{when.at - 1, when.time}
	switch {
	case event.Kind == journal.Append:
		if len(*s) == 0 { // what the file held before is not recorded
			s.see(snapshot.Version{}, justBefore, nil)
		}
		current := &(*s)[len(*s)-1]
		current.appends, current.last = append(current.appends, *event), when
		return
	case event.From != "":
		s.see(snapshot.Version{}, justBefore, nil)
	default:
		s.see(event.Before, justBefore, nil)
	}
	s.see(event.After, when, event)
}

// seeCopy takes in a copy if it shows what the file held between some events.
func (s *states) seeCopy(saved journal.Copy, before, after []journal.Event) {
	// A scan takes no lock, so its position can lie on the wrong side of the nearest events.
	const near = 3
	isLate := slices.ContainsFunc(before[max(0, len(before)-near):], func(e journal.Event) bool {
		return e.HasContent() && e.Before == saved.Version && e.After != saved.Version
	})
	isEarly := slices.ContainsFunc(after[:min(len(after), near)], func(e journal.Event) bool {
		return e.HasContent() && e.After == saved.Version
	})
	// Without the events that compaction dropped, a change that was meant would look like a wipe.
	explainedByDropped := len(after) > 0 && after[0].Compacted
	switch {
	case saved.Reason == journal.WipedBeforeCompaction:
	case saved.Discarded, saved.Lost, explainedByDropped:
		return
	case saved.Reason == putBack:
		return
	case saved.IsStaged():
		s.seeStaged(saved)
		return
	case (isLate || isEarly) && !s.endsWith(saved.Version):
		return
	}
	seen := s.see(saved.Version, sighting{saved.Position(), saved.Time}, nil)
	// A deletion stays doubtful only if nothing says that it was meant.
	seen.doubtful = saved.Doubtful && seen.by == nil && (seen.doubtful || !seen.copied)
	seen.copied, seen.merged = true, seen.merged || saved.Merged
}

// suspects lists the states after a position whose end may have taken work off the disk. It reads no content.
// head is the file's version in HEAD, if that is known.
func (s states) suspects(after journal.Position, head snapshot.Version) (indexes []int) {
	lastAt, firstAt := map[snapshot.Version]int{}, map[snapshot.Version]int{}
	for i, one := range s {
		if lastAt[one.version] = i; firstAt[one.version] == 0 {
			firstAt[one.version] = i + 1
		}
	}
	for i, one := range s[:max(0, len(s)-1)] {
		next := s[i+1]
		cameBack := lastAt[one.version] > i
		holdsNoWork := one.merged || one.version == head && head.Exists() || !one.version.Exists() && !one.isDeletion()
		nothingLost := len(one.appends) == 0 && (cameBack || holdsNoWork)
		mayBeWiped := !nothingLost && mayWipe(next.by, firstAt[next.version] <= i)
		if one.last.at > after && (mayBeWiped || s.endsInErasure(i)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// isDeletion reports whether a missing file is somebody's work. One that went unseen may as well be an accident.
func (s state) isDeletion() bool {
	if s.by == nil {
		return s.copied
	}
	return s.by.Kind.DirectEdit() || s.by.Kind == journal.Rename || s.by.Kind == journal.Restore
}

// mayWipe reports whether an event, or with nil an unseen change, may have removed work that nobody asked it to.
// goesBack says that it led to a content which the file has had before.
func mayWipe(event *journal.Event, goesBack bool) bool {
	if event == nil {
		return true
	}
	if !event.Kind.DirectEdit() || event.Restored || event.To != "" || event.From != "" {
		return false
	}
	isCommand := event.Kind == journal.Shell || event.Kind == journal.Run
	unchecked := event.Likely || event.Unjudged || event.ByHook
	return event.Unsure || !event.After.Exists() || isCommand && (unchecked || event.Reset || goesBack)
}

// recorded is the position up to which every state's successor is in the journal, and no open call can explain it.
func (s states) recorded(firstOpenCall journal.Position) (until journal.Position) {
	for i := 1; i < len(s) && s[i].first.at != 0 && s[i].first.at < firstOpenCall; i++ {
		until = s[i-1].last.at
	}
	return until
}
