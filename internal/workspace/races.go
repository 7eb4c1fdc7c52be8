package workspace

import (
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// A file and its history cannot be read at one instant, and cotenant journals its
// own writes just before it makes them. These functions line the two up.

// An observed change is one found by comparing a file before a call with the file now.
type observed struct {
	path        string
	before, now snapshot.Version
	history     []journal.Event // the path's, reaching back beyond the call
}

// eventsDuring returns the events that came after a call first saw the file.
func (o observed) eventsDuring(call journal.Call) []journal.Event {
	path, before, now, history := o.path, o.before, o.now, o.history
	first := len(history)
	for first > 0 && !history[first-1].Time.Before(call.Started) {
		first--
	}
	during := history[first:]
	if seen := slices.IndexFunc(during, func(e journal.Event) bool { return e.HasContent() && e.Before == before }); seen >= 0 {
		return during[seen:]
	}
	if last := len(during) - 1; last >= 0 && during[last].HasContent() && during[last].After == before {
		return nil
	}
	// The last write before the call may have landed during it, even with a commit journalled in between.
	earlier := first - 1
	for earlier >= 0 && history[earlier].Kind == journal.Anchor {
		earlier--
	}
	if earlier < 0 || !history[earlier].Kind.Foretold() || history[earlier].Before != before {
		return during
	}
	landed, next := history[earlier].After, slices.IndexFunc(during, func(e journal.Event) bool { return e.Kind != journal.Anchor })
	if next >= 0 && during[next].Before == landed || next < 0 && landed == now && !slices.Contains(call.Named, path) {
		return history[earlier:]
	}
	return during
}

// explainedWithout returns the contents that the file can have had with no help from a call that does not name it.
// Whether a write journalled around the call has landed, and when, cannot be told, so any of them may be met in any order.
func (o observed) explainedWithout(call journal.Call) map[snapshot.Version]bool {
	if git.NewPathSet(call.Named).Covers(o.path) {
		return nil
	}
	explained := map[snapshot.Version]bool{}
	for _, event := range slices.Backward(o.history) {
		earlier := event.Time.Before(call.Started)
		if event.Kind.Foretold() && (!earlier || event.Before == o.before) {
			explained[o.before], explained[event.After] = true, true
		}
		if earlier && event.Kind != journal.Anchor {
			break
		}
	}
	return explained
}

// historyUpTo returns path's events as they stood when the file had just been read as content.
func (w *Workspace) historyUpTo(path string, known []journal.Event, content snapshot.Version, readAt time.Time) []journal.Event {
	if last := len(known) - 1; last >= 0 && known[last].After == content || time.Since(w.Stamp(path).Changed) > time.Minute {
		return known
	}
	history := w.Journal.History(path)
	for end := len(history); end > 0; end-- {
		if event := history[end-1]; event.After == content || event.Time.Before(readAt) {
			return history[:end]
		}
	}
	return nil
}
