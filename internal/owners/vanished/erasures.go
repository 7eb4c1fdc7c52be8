package vanished

import (
	"context"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
)

// endsInErasure reports whether a writer ended a state by changing a neighbour's lines back to what was committed.
func (s states) endsInErasure(at int) bool { return s[at+1].by != nil && s[at+1].by.ErasesLines }

// judgeErasure is judge for such a state. The lines have vanished once they are no overlap, unless somebody settled it.
func (l *look) judgeErasure(ctx context.Context, at int) ([]journal.Departure, error) {
	held, erasure := l.states[at], *l.states[at+1].by
	head, err := l.commits.head()
	if err != nil {
		return nil, err
	}
	now, err := l.commits.blobAt(ctx, head, l.path)
	if err != nil {
		return nil, err
	}
	then, err := l.commits.blobAt(ctx, erasure.Head, l.path)
	if err != nil { // git has collected that commit
		then = now
	}
	work, err := attribution.FindErased(ctx, l.w, l.events, erasure, now, then)
	if work.IsOverlap && l.waitsAt == 0 {
		l.waitsAt = held.last.at
	}
	if err != nil || len(work.Writers) == 0 {
		return nil, err
	}
	l.keep(work.With)
	l.keep(work.Without)
	return []journal.Departure{{
		Version: work.With.Version, Base: work.Without.Version, Writers: work.Writers,
		Began: work.Began, Seq: held.last.at, Seen: held.last.time, Noticed: l.w.Now,
	}}, nil
}
