package vanished

import (
	"context"
	"maps"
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

// A Loss is a file's content that held uncommitted work, and can be restored.
type Loss struct {
	Path    string
	Version snapshot.Version
	Writers []string // of the work that is gone; "" is the unknown writer
	Seen    time.Time
	Noticed time.Time
}

// Few is how many files a hook or an overview confirms. It leaves the rest on the list.
const Few = 200

// lifetime is how long a loss stays on the list. Its copy is kept at least as long.
const lifetime = 7 * 24 * time.Hour

// ByCall returns the other writers' work that left the disk during a call that could not be judged.
// It also puts that work on the list that Find returns.
func ByCall(ctx context.Context, w *workspace.Workspace, call journal.Call, events []journal.Event) (losses []Loss) {
	gone := departedIn(w, call, events)
	if len(gone) == 0 {
		return nil
	}
	paths := slices.Sorted(maps.Keys(gone))
	for _, loss := range confirm(ctx, w, paths[:min(len(paths), Few)], gone) {
		if slices.Equal(loss.Writers, []string{w.Writer}) {
			delete(gone, loss.Path)
			continue
		}
		loss.Writers = slices.DeleteFunc(loss.Writers, w.Owns)
		losses = append(losses, loss)
	}
	if len(losses) > 0 {
		w.Console.WarnIfUnjournalled(w.Journal.ChangeWatched(func(watched *journal.Watched) {
			maps.Copy(gone, watched.Gone) // an earlier loss of the same file holds what the later one lacks
			watched.Gone = gone
		}))
	}
	return losses
}

// departedIn returns the contents that a call replaced without naming their files, unless they were all the caller's.
func departedIn(w *workspace.Workspace, call journal.Call, events []journal.Event) map[string]journal.Departure {
	gone := map[string]journal.Departure{}
	for _, event := range events {
		before, unnamed := call.Before[event.Path], call.Anywhere && !call.Names(event.Path)
		if before.Exists() && unnamed && event.Writer == w.Writer {
			gone[event.Path] = journal.Departure{
				Version: before, Seq: call.Position(), Seen: call.Started, Noticed: w.Now,
			}
		}
	}
	for _, event := range events {
		if event.To != "" { // its content has only moved
			delete(gone, event.Path)
		}
	}
	maps.DeleteFunc(gone, func(path string, departure journal.Departure) bool {
		return w.Config.Files.Generated.Match(path) || allBy(w, path, departure)
	})
	return gone
}

// allBy reports whether the caller made a file from nothing, and alone brought it to a content.
func allBy(w *workspace.Workspace, path string, departure journal.Departure) bool {
	at := departure.Version
	for _, event := range slices.Backward(w.Journal.Latest(path)) {
		switch {
		case event.Position() > departure.Seq:
		case !w.Owns(event.Writer) || event.After != at:
			return false
		case !event.Before.Exists():
			return true
		default:
			at = event.Before
		}
	}
	return false
}

// confirm returns the losses among some paths of gone, and deletes the other paths from gone.
func confirm(
	ctx context.Context, w *workspace.Workspace, paths []string, gone map[string]journal.Departure,
) (losses []Loss) {
	committed, _ := w.Repo.BlobsAt(ctx, "HEAD", paths) // an unborn branch has none
	var suspects []suspect
	for _, path := range paths {
		suspects = append(suspects, suspect{
			Path: path, Base: snapshot.OfBlob(committed[path]), Version: gone[path].Version,
		})
	}
	confirmed := git.PathSet{}
	for _, lost := range confirmSuspects(ctx, w, suspects) {
		departure := gone[lost.Path]
		writers := lost.writers(w, departure.Seq)
		losses = append(losses, Loss{lost.Path, lost.Version, writers, departure.Seen, departure.Noticed})
		confirmed[lost.Path] = true
	}
	for _, path := range paths {
		if !confirmed[path] {
			delete(gone, path)
		}
	}
	return losses
}

// Find returns the work that has vanished, looking closely at no more than limit files.
// uncommitted is the whole tree's changes.
func Find(ctx context.Context, w *workspace.Workspace, uncommitted []*attribution.File, limit int) []Loss {
	recorder.FollowRenames(ctx, w) // work that has only moved has not vanished
	s := newSearch(w)
	s.look(uncommitted, limit)
	s.addKnown()
	paths := slices.Sorted(maps.Keys(s.gone))
	paths = slices.DeleteFunc(paths[:min(len(paths), limit)], func(path string) bool {
		over := dealtWith(w, path, s.gone[path]) || wasRenamed(w, path, s.gone[path].Version, uncommitted)
		if over {
			delete(s.gone, path)
		}
		return over
	})
	losses := confirm(ctx, w, paths, s.gone)
	s.save()
	return losses
}

// A search goes on from where the last one stopped, so that none has to read every file's history.
type search struct {
	w          *workspace.Workspace
	was        journal.Watched // as the last search left it
	candidates []string        // the paths that have held uncommitted work
	until      time.Time       // of the last event of the timeline whose path is a candidate
	settled    git.PathSet     // the candidates that need no further look
	gone       map[string]journal.Departure
}

func newSearch(w *workspace.Workspace) *search {
	const mostEvents = 4000
	s := &search{w: w, was: w.Journal.Watched(), settled: git.PathSet{}, gone: map[string]journal.Departure{}}
	s.candidates, s.until = slices.Concat(s.was.Paths, recorder.Sighted(w)), s.was.Until
	for _, event := range w.Journal.NewSince(s.was.Until, mostEvents) {
		if s.until = event.Time; event.Path != "" && event.Kind != journal.Read {
			s.candidates = append(s.candidates, event.Path)
		}
	}
	s.candidates = lists.Distinct(s.candidates)
	return s
}

// look finds new departures: in all uncommitted files, and in up to limit candidates that are now clean or missing.
func (s *search) look(uncommitted []*attribution.File, limit int) {
	note := func(path string, departure journal.Departure) {
		departure.Noticed = s.w.Now
		s.gone[path] = departure
	}
	changedOnDisk := git.PathSet{}
	for _, file := range uncommitted {
		changedOnDisk[file.Path] = file.Unstaged != 'D' && file.Staged != 'D'
		if departure, found := beforeReset(file); found {
			note(file.Path, departure)
		} else if departure, found := beforeStaleSave(s.w, file); found {
			note(file.Path, departure)
		}
	}
	for _, path := range s.candidates {
		if changedOnDisk[path] || len(s.settled) >= limit {
			continue
		}
		s.settled[path] = true
		if departure, found := lastSeen(s.w, path); found {
			note(path, departure)
		}
	}
}

// addKnown adds the departures of earlier searches, with the times at which they were first noticed.
func (s *search) addKnown() {
	for path, departure := range s.was.Gone {
		if later, found := s.gone[path]; !found || later.Version == departure.Version {
			s.gone[path] = departure
		}
	}
	maps.DeleteFunc(s.gone, func(_ string, departure journal.Departure) bool {
		return s.w.Now.Sub(departure.Noticed) > lifetime
	})
}

// save stores where the next search is to go on. That only saves work, so a caller that may not write says nothing.
func (s *search) save() {
	unsettled := func(path string) bool { return !s.settled[path] }
	still := lists.Filter(s.candidates, unsettled)
	if s.until.Equal(s.was.Until) && slices.Equal(still, s.was.Paths) && maps.Equal(s.gone, s.was.Gone) {
		return
	}
	_ = s.w.Journal.ChangeWatched(func(now *journal.Watched) {
		for path, departure := range now.Gone { // a hook may have added some meanwhile
			if _, known := s.was.Gone[path]; !known {
				s.gone[path] = departure
			}
		}
		now.Paths = lists.Distinct(append(still, lists.Filter(now.Paths, unsettled)...))
		now.Until, now.Gone = s.until, s.gone
	})
}
