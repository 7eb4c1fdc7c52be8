package vanished

import (
	"cmp"
	"context"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A search goes on from where the last one stopped, so that none has to read every file's history.
type search struct {
	w           *workspace.Workspace
	was         journal.Watched // as the last search left it
	uncommitted map[string]*attribution.File
	partial     bool      // uncommitted is not known
	final       bool      // no later search can judge again, so open calls are not waited for
	candidates  []string  // the paths that have held uncommitted work
	until       time.Time // of the last event of the timeline whose path is a candidate
}

func newSearch(w *workspace.Workspace, uncommitted []*attribution.File) *search {
	s := &search{w: w, was: w.Journal.Watched(), uncommitted: byPath(uncommitted)}
	s.candidates, s.until = s.was.Paths, s.was.Until
	return s
}

func byPath(files []*attribution.File) map[string]*attribution.File {
	found := make(map[string]*attribution.File, len(files))
	for _, file := range files {
		found[file.Path] = file
	}
	return found
}

func (s *search) addCandidates(limit int) {
	const mostEvents = 4000
	paths := slices.Concat(s.candidates, recorder.Sighted(s.w))
	for _, event := range s.w.Journal.NewSince(s.was.Until, mostEvents) {
		if s.until = event.Time; event.Path != "" && event.Kind != journal.Read {
			paths = append(paths, event.Path)
		}
	}
	for path, file := range s.uncommitted {
		if len(file.Events) > 0 {
			paths = append(paths, path)
		}
	}
	if limit == All {
		for events := range s.w.Journal.Histories {
			paths = append(paths, events[len(events)-1].Path)
		}
		for saved := range s.w.Journal.AllCopies {
			paths = append(paths, saved[0].Path)
		}
	}
	s.candidates = lists.Distinct(paths)
}

// choose returns the paths to look at closely: up to limit each of those with known losses, those that are no longer
// uncommitted, and the uncommitted ones that may have lost something.
func (s *search) choose(limit int) []string {
	// Only a restore shows rewritten lines, and most files that the person edits have some.
	isKnown := func(path string) bool {
		return slices.ContainsFunc(s.was.Files[path].Departures, func(d journal.Departure) bool { return limit == All || !d.Rewritten })
	}
	known := lists.Filter(lists.Distinct(s.was.Departed()), isKnown)
	var clean, dirty []string
	for _, path := range s.candidates {
		if isKnown(path) {
			continue
		}
		if s.uncommitted[path] == nil {
			clean = append(clean, path)
		} else {
			dirty = append(dirty, path)
		}
	}
	if len(clean) > limit { // thousands of removed ignored files must not keep a writer's work from being looked at
		clean = s.withHistoryFirst(clean, limit)
	}
	due := make([]bool, len(dirty))
	lists.InParallel(len(dirty), func(i int) { due[i] = limit == All || s.mayHaveLost(s.uncommitted[dirty[i]]) })
	var suspected []string
	for i, path := range dirty {
		if due[i] && len(suspected) < limit {
			suspected = append(suspected, path)
		}
	}
	return slices.Concat(known[:min(len(known), limit)], clean[:min(len(clean), limit)], suspected)
}

// withHistoryFirst returns at least count of some paths, first those that a writer has changed.
func (s *search) withHistoryFirst(paths []string, count int) []string {
	var first, rest []string
	for _, path := range paths {
		if len(first) == count {
			break
		} else if s.w.Journal.HasHistory(path) {
			first = append(first, path)
		} else {
			rest = append(rest, path)
		}
	}
	return append(first, rest...)
}

// mayHaveLost is a quick look at an uncommitted file, which reads no content.
// A file that was not inspected has not changed since the last search.
func (s *search) mayHaveLost(file *attribution.File) bool {
	if file.Steps == nil && len(file.Events) == 0 {
		return false
	}
	all := statesOf(file.Events, s.w.Journal.Copies(file.Path))
	switch {
	case len(all) == 0:
		return false
	case len(file.Events) > 0:
		all.see(file.Current().Version, sighting{}, nil)
	case s.changedSince(file.Path, all[len(all)-1].last.time):
		return true
	}
	return len(all.suspects(s.was.Files[file.Path].Judged, snapshot.OfBlob(file.Head))) > 0
}

func (s *search) changedSince(path string, seen time.Time) bool {
	return changedAt(s.w, path).Add(clockTick).After(seen)
}

// run looks at some paths closely, and stores what it finds.
func (s *search) run(ctx context.Context, paths []string) ([]Loss, error) {
	if s.w.Repo.Outside { // nothing there tells a lost change from a later edit
		return nil, nil
	}
	slices.Sort(paths)
	looks := make([]*look, len(paths))
	lists.InParallel(len(paths), func(i int) { looks[i] = s.newLook(paths[i]) })
	var losses []Loss
	for i, path := range paths {
		if looks[i] == nil { // a file that cannot be read does not show that its work is back
			for _, departure := range s.was.Files[path].Departures {
				losses = append(losses, Loss{Departure: departure, Path: path, Now: path})
			}
		}
	}
	looks = lists.Filter(looks, func(l *look) bool { return l != nil })
	since, asked := s.w.Now, []string{}
	for _, l := range looks {
		if began, needsGit := l.earliest(); needsGit {
			since, asked = slices.MinFunc([]time.Time{since, began}, time.Time.Compare), append(asked, l.path)
			asked = append(asked, l.formerPaths()...)
		}
	}
	known, firstOpenCall, moved := newCommits(ctx, s.w, asked, since), s.firstOpenCall(), newRenames(s.w, s.uncommitted)
	errs := make([]error, len(looks))
	lists.InParallel(len(looks), func(i int) {
		looks[i].commits = known
		errs[i] = looks[i].run(ctx, firstOpenCall, moved)
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	for _, l := range looks {
		losses = append(losses, l.losses...)
	}
	s.save(looks)
	return byRepository(s.w, losses), nil
}

// firstOpenCall is the position after which an unseen change may still turn out to be a call's.
func (s *search) firstOpenCall() journal.Position {
	first := journal.Position(math.MaxInt64)
	for _, call := range s.w.Journal.Calls() {
		if !s.final && attribution.MayBeRunning(s.w, call) {
			first = min(first, call.Position())
		}
	}
	return first
}

// save stores where the next search is to go on. That only saves work, so a caller that may not write says nothing.
func (s *search) save(looks []*look) {
	settled, changed := git.PathSet{}, map[string]journal.WatchedFile{}
	for _, l := range looks {
		isClean := !l.isUncommitted && !s.partial && l.waitsAt == 0
		// A departure is remembered by itself. A copy by the safety net stays a candidate while it is news.
		isNews := func(loss Loss) bool { return !loss.MayBeMeant() && s.w.Now.Sub(loss.Noticed) < 24*time.Hour }
		settled[l.path] = isClean && (len(l.watched.Departures) > 0 || !slices.ContainsFunc(l.losses, isNews))
		if isClean && l.mayBeForgotten() {
			l.watched = journal.WatchedFile{}
		}
		if !reflect.DeepEqual(l.watched, s.was.Files[l.path]) {
			changed[l.path] = l.watched
		}
	}
	unsettled := func(path string) bool { return !settled[path] }
	still := lists.Filter(s.candidates, unsettled)
	if s.until.Equal(s.was.Until) && slices.Equal(still, s.was.Paths) && len(changed) == 0 {
		return
	}
	_ = s.w.Journal.ChangeWatched(func(now *journal.Watched) {
		for path, file := range changed {
			if reflect.DeepEqual(now.Files[path], s.was.Files[path]) { // else another command knows better
				now.Files[path] = file
			}
		}
		maps.DeleteFunc(now.Files, func(_ string, file journal.WatchedFile) bool {
			return file.Judged == 0 && len(file.Departures) == 0 && file.Dismissed.IsZero()
		})
		now.Paths, now.Until = lists.Distinct(append(still, lists.Filter(now.Paths, unsettled)...)), s.until
	})
}
