package attribution

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Erased lines are an overlap only until a commit, a pull or a reset gives the file a new start. To find them after
// that, each event that erases any is marked, even if the file has other changes.

// mayEraseLines reports, without asking git, whether an event brings some line back to how often the file had it before
// one of some rivals' events.
func mayEraseLines(w *workspace.Workspace, event journal.Event, rivals []journal.Event) bool {
	if event.Reset || !event.Before.Exists() || !event.After.Exists() {
		return false
	}
	before, err := w.Store.Get(event.Before)
	if err != nil || lines.IsBinary(before.Content) {
		return false
	}
	after, err := w.Store.Get(event.After)
	if err != nil { // a write stores it only as it lands
		return true
	}
	gained := lines.Gained(before.Content, after.Content)
	// A line that was only replaced leaves a trace.
	shrinks := func(h lines.Hunk) bool { return h.OldEnd-h.OldStart > h.NewEnd-h.NewStart }
	deletes := slices.ContainsFunc(lines.Diff(lines.Split(before.Content), lines.Split(after.Content)), shrinks)
	had := countsOf(gained, before.Content)
	const mostBytes = 32 << 20 // to read in a hook
	for _, rival := range rivals[max(0, len(rivals)-1-mostBytes/max(1, len(before.Content))):] {
		earlier, err := w.Store.Get(rival.Before)
		if err != nil { // a prune has taken it, as it is committed
			continue
		}
		then := countsOf(gained, earlier.Content)
		for line, gain := range gained {
			if (then[line]-had[line])*gain > 0 && (gain > 0 || deletes) {
				return true
			}
		}
	}
	return false
}

// countsOf says how often a content has each of some lines.
func countsOf(wanted map[string]int, content []byte) map[string]int {
	counts := map[string]int{}
	for line := range bytes.Lines(content) {
		if wanted[string(line)] != 0 {
			counts[string(line)]++
		}
	}
	return counts
}

// erasesLines reports whether a new event, after which its file still differs from HEAD, erases a neighbour's lines.
func erasesLines(
	ctx context.Context, w *workspace.Workspace, history []journal.Event, event journal.Event, head git.Blob,
) (bool, error) {
	content, err := w.Store.Get(event.After)
	if err != nil { // the mark only says where to look
		return true, nil
	}
	event.Seq = journal.PositionAfter(history)
	after, err := replayed(ctx, w, append(slices.Clip(history), event), head, content)
	return err == nil && slices.ContainsFunc(after.Erased(), erasedBy(event, history)), err
}

// erasedBy tests whether an erased overlap is for an event to answer for, and not for a marked one among the earlier.
func erasedBy(event journal.Event, earlier []journal.Event) func(weave.Overlap) bool {
	var previous journal.Position
	for _, one := range earlier {
		if one.ErasesLines {
			previous = one.Position()
		}
	}
	return func(o weave.Overlap) bool {
		return previous < o.LastStep().Position() && o.LastStep().Position() <= event.Position()
	}
}

// replayed attributes the content that some events of one file led to, against a blob that HEAD then had.
func replayed(
	ctx context.Context, w *workspace.Workspace, events []journal.Event, head git.Blob, content snapshot.File,
) (*File, error) {
	entry := git.Change{Path: events[len(events)-1].Path, Old: head, New: head}.Entry()
	file := &File{Entry: entry, Events: events, workspace: w}
	return file, file.attribute(ctx, content)
}

// An ErasedWork is what one event has erased, and nobody has settled or taken back since.
type ErasedWork struct {
	// IsOverlap says that it still shows as one. Nothing else is then set.
	IsOverlap     bool
	Without, With snapshot.File
	Writers       []string // none if nothing is left
	Began         time.Time
}

// FindErased tells what has become of the lines that an event of a history is marked as erasing.
// now and then are the file's blobs in HEAD and in the event's Head.
func FindErased(
	ctx context.Context, w *workspace.Workspace, history []journal.Event, erasure journal.Event, now, then git.Blob,
) (found ErasedWork, err error) {
	at := slices.IndexFunc(history, func(e journal.Event) bool { return e.ErasesLines && e.Seq == erasure.Seq })
	isItsOwn := erasedBy(erasure, history[:at])
	present, err := InspectAgainst(ctx, w, erasure.Path, now)
	if err != nil || slices.ContainsFunc(present.Erased(), isItsOwn) {
		return ErasedWork{IsOverlap: true}, err
	}
	committed, err := w.CheckedOut(ctx, erasure.Path, then)
	if err != nil {
		return found, err
	}
	history = history[:endOfErasure(history, at, committed.ID)]
	if found.Without, err = w.Store.Get(journal.LastContent(history).After); err != nil {
		return found, nil // it is purged
	}
	past, err := replayed(ctx, w, history, then, found.Without)
	erased := lists.Filter(past.Erased(), isItsOwn)
	if err != nil || len(erased) == 0 {
		return found, err
	}
	found.Began = erasure.Time
	for _, overlap := range erased {
		found.Began = slices.MinFunc([]time.Time{found.Began, overlap.Sides[0].Steps[0].Time}, time.Time.Compare)
	}
	found.With, found.Writers, err = past.woven.Unerased(erased)
	return found, err
}

// endOfErasure returns how much of a history bears on the erasure at an index: all up to a rename, or to a return to the
// committed content that decided nothing about it, such as a reset.
func endOfErasure(history []journal.Event, at int, committed string) int {
	held := history[at].After.ID
	for end := at + 1; end < len(history); end++ {
		event := history[end]
		if !event.HasContent() {
			continue
		}
		wentBackUnseen := event.Before.ID == committed && held != committed
		goesBack := event.After.ID == committed && event.Kind.DirectEdit() && !event.Erases
		if wentBackUnseen || goesBack || event.From != "" || event.To != "" {
			return end
		}
		held = event.After.ID
	}
	return len(history)
}
