package vanished

import (
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
)

// mostEdits is how many edits a stale buffer can be behind, unless it is as old as the commit.
const mostEdits = 50

// takenBack guesses what work an unseen change took back, as an editor does when it saves a buffer that it loaded
// earlier. The buffer is taken to be the earlier content that differs least from the saved one.
// It also returns when that work began.
func (t *trail) takenBack(end ending) (change, time.Time) {
	began := t.states[end.at].first.time
	all := newChange(end.committed, end.content)
	isAllGone := func(lenient leniency) bool { return all.without(end.after, lenient).base.Version == all.base.Version }
	if end.committed.Exists() && isAllGone(lineByLine) && isAllGone(rewritten) {
		return all, began
	}
	var work change
	least, anyChosen := newChange(end.content, end.after).size(), false
	for i := end.at; i > max(0, end.at-mostEdits) && t.states[i].version.ID != end.committed.ID; i-- {
		anyChosen = anyChosen || t.wasChosen(i)
		loaded, stored := t.load(t.states[i-1].version)
		if !stored || !loaded.Exists() {
			continue
		}
		if distance := newChange(loaded, end.after).size(); distance < least {
			if least = distance; anyChosen { // else the person has only undone edits of their own
				work, began = newChange(loaded, end.content), t.states[i].first.time
			}
		}
	}
	return work.without(end.after, rewritten), began
}

// wasChosen reports whether somebody is known to have chosen to make a state's change.
func (t *trail) wasChosen(at int) bool {
	isWork := func(by journal.Event) bool {
		return !by.Unsure && (by.Kind.DirectEdit() || by.Kind.Cooperative() || by.Kind == journal.Restore)
	}
	if by := t.states[at].by; by != nil {
		return isWork(*by)
	}
	return slices.ContainsFunc(t.states[at-1].appends, isWork)
}
