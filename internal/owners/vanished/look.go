package vanished

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
)

// dismissalLifetime outlasts the records in which a loss that was given up could be found again.
const dismissalLifetime = 100 * 24 * time.Hour

// A look brings what is known of one file's losses up to date.
type look struct {
	*trail
	watched       journal.WatchedFile
	suspects      []int // the states that are still to be judged
	isUncommitted bool
	index         git.Blob // of an uncommitted file
	losses        []Loss
	// waitsAt is the position of the first state that cannot be judged yet, as its erased lines are still an overlap.
	waitsAt journal.Position
}

// newLook returns nil for a file that cannot be read.
func (s *search) newLook(path string) *look {
	trail, readable := readTrail(s.w, path)
	if !readable {
		return nil
	}
	trail.purged, trail.discards = s.was.Purged, s.was.Discards
	l := &look{trail: trail, watched: s.was.Files[path]}
	var head snapshot.Version
	if file := s.uncommitted[path]; file != nil {
		head, l.index, l.isUncommitted = snapshot.OfBlob(file.Head), file.Index, true
	}
	l.suspects = slices.DeleteFunc(trail.states.suspects(l.watched.Judged, head), func(at int) bool {
		return s.w.Now.Sub(trail.states[at+1].first.time) > journal.LastCopyLifetime
	})
	return l
}

// earliest returns the time from which on a commit may hold the work in question, or false if there is none.
func (l *look) earliest() (time.Time, bool) {
	var times []time.Time
	if len(l.suspects) > 0 {
		times = append(times, l.states[max(0, l.suspects[0]-mostEdits)].first.time)
	}
	for _, departure := range l.watched.Departures {
		times = append(times, departure.Began)
	}
	if saved, found := l.keptByNet(false); found {
		times = append(times, time.Unix(0, int64(saved.Position())))
	}
	if len(times) == 0 {
		return time.Time{}, false
	}
	return slices.MinFunc(times, time.Time.Compare), true
}

func (l *look) run(ctx context.Context, firstOpenCall journal.Position, moved *renames) error {
	judges := len(l.suspects) > 0
	if judges && l.w.Repo.Ignores(ctx, l.path) {
		// Programs make and remove ignored files all the time. Only what an edit tool wrote is known to be work.
		l.suspects = slices.DeleteFunc(l.suspects, func(at int) bool {
			by, next := l.states[at].by, l.states[at+1]
			isWork := isCertain(by) && (by.Kind == journal.Edit || by.Kind == journal.Write || l.states[at].isRestored())
			return (!isWork || next.version.Exists() && next.by != nil) && !l.states.endsInErasure(at)
		})
	}
	if err := l.judgeSuspects(ctx); err != nil {
		return err
	}
	if judges {
		l.watched.Judged = max(l.watched.Judged, l.states.recorded(cmp.Or(min(firstOpenCall, l.waitsAt), firstOpenCall)))
	}
	var open []journal.Departure
	for _, departure := range l.watched.Departures {
		if l.w.Now.Sub(departure.Noticed) > journal.LastCopyLifetime {
			l.watched.Judged, l.watched.Dismissed = max(l.watched.Judged, departure.Seq), l.w.Now
			continue
		}
		loss := Loss{Departure: departure, Path: l.path, Now: l.currentPath(departure)}
		over, onDisk, err := l.isBack(ctx, &loss)
		if err != nil {
			return err
		}
		if departure.Staged && l.isInIndex(ctx, departure.Version) {
			over, onDisk = over || departure.Superseded, true
		}
		if !over {
			open = append(open, loss.Departure)
			l.watched.LastLoss = slices.MaxFunc([]time.Time{l.watched.LastLoss, loss.Noticed}, time.Time.Compare)
		}
		// A file that a call deleted was not renamed, or the call would say so.
		wasRenamed := !over && !l.now.Exists() && l.states[len(l.states)-1].by == nil && moved.has(loss.Version)
		if !over && !onDisk && !wasRenamed {
			l.losses = append(l.losses, loss)
		}
	}
	l.watched.Departures = open
	return l.addKeptByNet(ctx)
}

// judgeSuspects replaces the departures that were judged before the journal was complete, and adds new ones.
func (l *look) judgeSuspects(ctx context.Context) error {
	var final, provisional []journal.Departure
	for _, departure := range l.watched.Departures {
		if departure.Seq <= l.watched.Judged {
			final = append(final, departure)
		} else {
			provisional = append(provisional, departure)
		}
	}
	wipedAt := -1 // the state that the last departure led to
	for _, at := range l.suspects {
		if at == wipedAt && !l.states[at].version.Exists() { // a deletion that took work with it is no work itself
			continue
		}
		judge := l.judge
		if l.states.endsInErasure(at) {
			judge = l.judgeErasure
		}
		departures, err := judge(ctx, at)
		if err != nil {
			return err
		}
		for _, departure := range departures {
			for _, earlier := range provisional {
				if earlier.Seq == departure.Seq && earlier.Noticed.Before(departure.Noticed) {
					departure.Noticed = earlier.Noticed
				}
			}
			departure.Began, departure.Seen, departure.Noticed =
				asStored(departure.Began), asStored(departure.Seen), asStored(departure.Noticed)
			staged, err := l.stagedBeside(ctx, at, departure)
			if err != nil {
				return err
			}
			final, wipedAt = append(append(final, staged...), departure), at+1
		}
	}
	l.watched.Departures = final
	return nil
}

// asStored gives a time the form that it has once it is read back, so that an unchanged record compares equal.
func asStored(t time.Time) time.Time { return t.Round(0).UTC() }

// currentPath follows the renames of the file since a departure.
func (l *look) currentPath(departure journal.Departure) string {
	const mostRenames = 20
	path, last := l.path, journal.LastContent(l.events)
	for range mostRenames {
		if last.To == "" || last.Position() <= departure.Seq || l.now.Exists() {
			break
		}
		path = last.To
		last = journal.LastContent(l.w.Journal.Latest(path))
	}
	return path
}

// isBack narrows a loss to the work that no restore, commit or recorded content has brought back.
// over says that nothing is left of it. onDisk says that the rest is on disk, from where it could go unrecorded again.
func (l *look) isBack(ctx context.Context, loss *Loss) (over, onDisk bool, err error) {
	base, baseStored := l.load(loss.Base)
	version, stored := l.load(loss.Version)
	if !stored || !baseStored {
		loss.Uncopied = true
		return loss.Seen.Before(l.purged), l.now == loss.Version, nil
	}
	work := newChange(base, version)
	for i, later := range l.states {
		if later.first.at <= loss.Seq {
			continue
		}
		// A restore has a part for each writer, and the last of them holds all.
		isLast := i == len(l.states)-1
		endsRestore := later.isRestored() && (isLast || !l.states[i+1].first.time.Equal(later.first.time))
		if later.version == loss.Version || endsRestore || isLast {
			if content, found := l.load(later.version); found {
				work = work.without(content, exact)
			}
		}
	}
	work = l.withoutSettled(work, loss.Seq)
	if work, err = l.commits.notIn(ctx, l.path, work, loss.Departure); err != nil {
		return false, false, err
	}
	if work.base.Version != loss.Base {
		l.keep(work.base)
		loss.Base = work.base.Version
	}
	if loss.Uncopied || work.isEmpty() {
		return !loss.Uncopied, false, nil
	}
	now, err := snapshot.Read(l.w.Repo.Named(loss.Now))
	if err != nil || !work.without(now, exact).isEmpty() {
		return false, false, nil // what cannot be read holds nothing
	}
	return loss.Now != l.path, true, nil
}

// withoutSettled takes out of some work that left at a position the lines that were replaced then, if an overlap of the
// file has been settled since. Whoever did that has seen both sides, and chosen.
func (l *look) withoutSettled(work change, left journal.Position) change {
	settles := func(event journal.Event) bool { return event.Kind == journal.Resolve && event.Position() > left }
	next := slices.IndexFunc(l.states, func(one state) bool { return one.first.at > left })
	if next < 0 || !slices.ContainsFunc(l.events, settles) {
		return work
	}
	if after, found := l.load(l.states[next].version); found {
		return work.without(after, rewritten)
	}
	return work
}

func (s state) isRestored() bool {
	return s.by != nil && (s.by.Restored || s.by.Kind == journal.Restore)
}

// mayBeForgotten reports whether judging the file afresh would bring up no loss that has been dealt with.
func (l *look) mayBeForgotten() bool {
	return len(l.watched.Departures) == 0 && l.w.Now.Sub(l.watched.LastLoss) > journal.LastCopyLifetime &&
		l.w.Now.Sub(l.watched.Dismissed) > dismissalLifetime
}
