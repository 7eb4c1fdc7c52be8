package journal

import (
	"slices"
)

// Rename is the kind of a rename that was noticed afterwards, and so has no writer.
const Rename Kind = "rename"

// LastContent returns the last of some events that names the file's content.
func LastContent(history []Event) (last Event) {
	for _, event := range slices.Backward(history) {
		if event.HasContent() {
			return event
		}
	}
	return last
}

// SinceArrival returns the events that are about a file which came to their path unseen, some time after a position.
// The others are about files that had the path earlier.
func SinceArrival(history []Event, after Position) []Event {
	later := Following(history, after)
	for i, event := range slices.Backward(later) {
		if event.HasContent() && !event.After.Exists() {
			return later[i+1:]
		}
	}
	return later
}

// addRenamed is Add for a change by cotenant that moves a file here. The old path's removal may be journalled already.
func (h *LockedHistory) addRenamed(rename Event) (Event, error) {
	inherited := h.journal.History(rename.From)
	if last := len(inherited) - 1; last >= 0 && inherited[last].HasContent() && !inherited[last].After.Exists() {
		inherited = inherited[:last]
	}
	return h.StartOver(inherited, rename)
}

// Inherit puts the history of a file that was renamed unseen ahead of what has been journalled under its new name.
// It must be the holder's last step.
func (h *LockedHistory) Inherit(inherited []Event, rename Event) error {
	inherited, rename.Seq = slices.Clone(inherited), LastPosition(inherited)+1
	for i := range inherited {
		inherited[i].Path = h.path
	}
	return h.log.Rewrite(func(all []Event) []Event {
		if slices.ContainsFunc(all, func(e Event) bool { return e.From == rename.From && e.Seq == rename.Seq }) {
			return all // another command has noticed it too
		}
		return slices.Concat(inherited, []Event{rename}, SinceArrival(all, rename.Seq))
	})
}
