package vanished

import (
	"context"

	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// A commit's hooks run in the committer's name, but the committer has not asked them to take any work away.

// isCommitHooks reports whether an event, which may be nil, is a hook's change to a file of the commit.
// A hook's change to any other file is only likely, and is judged as any script's is.
func isCommitHooks(event *journal.Event) bool {
	return event != nil && event.ByHook && (event.Unsure || !event.Likely)
}

// isHooksOwn reports whether a commit's hooks made a content, other than by going back to the committed one.
func (s state) isHooksOwn() bool { return isCommitHooks(s.by) && !s.by.Reset }

// wasOnlyFormattedByHook reports whether a hook ended a state, and changed nothing but the layout.
func (t *trail) wasOnlyFormattedByHook(at int, content, after snapshot.File) bool {
	by := t.states[at+1].by
	return by != nil && by.ByHook && len(t.states[at].appends) == 0 && content.Exists() && after.Exists() &&
		weave.OnlyFormats(t.path, content, after)
}

// spoiledByHook guesses what work a hook took by accident.
// A linter's fix leaves half the words of the new lines or more. A formatter that crashes does not.
func (e ending) spoiledByHook() change {
	all := newChange(e.committed, e.content)
	isFix := len(e.after.Content) > 0
	if all.hasLines() {
		written, left := all.addedWords(), map[string]bool{}
		for _, word := range newChange(e.committed, e.after).addedWords() {
			left[word] = true
		}
		kept := lists.Filter(written, func(word string) bool { return left[word] })
		isFix = 2*len(kept) >= len(written)
	}
	if isFix {
		return change{}
	}
	return all.without(e.after, reworded)
}

func (c change) addedWords() (added []string) {
	for _, h := range c.hunks {
		for _, line := range c.next[h.NewStart:h.NewEnd] {
			added = append(added, words(line)...)
		}
	}
	return added
}

// headsUnder lists what HEAD may have had while the file held a state. If a hook ended the state, its event says which.
// The reflog counts in seconds, and so cannot tell that the hook's own commit came later.
func (t *trail) headsUnder(ctx context.Context, at int) ([]snapshot.File, error) {
	if by := t.states[at+1].by; isCommitHooks(by) {
		if blob, err := t.commits.blobAt(ctx, by.Head, t.path); err == nil { // else git has collected that commit
			file, err := t.w.CheckedOut(ctx, t.path, blob)
			return []snapshot.File{file}, err
		}
	}
	return t.commits.under(ctx, t.path, t.states[at])
}
