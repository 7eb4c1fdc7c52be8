package ui

import (
	"context"
	"net/url"
	"sync"
	"time"

	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/provenance"
)

// These are the least pauses between two looks. A slow look makes them longer, to leave the machine to the writers.
const (
	busyPause = time.Second
	idlePause = 3 * time.Second
)

// A watcher looks at the tree for as long as any page asks. All pages share its looks.
type watcher struct {
	caller provenance.Caller
	wanted chan struct{}

	mutex  sync.Mutex
	latest reading
	next   chan struct{} // closed when latest is replaced
}

// A reading is the outcome of a look.
type reading struct {
	view    *view // from the last look that worked; nil before it
	problem string
	due     time.Time // when the next look may begin
}

func newWatcher(caller provenance.Caller) *watcher {
	return &watcher{caller: caller, wanted: make(chan struct{}, 1), next: make(chan struct{})}
}

func (w *watcher) wake() {
	select {
	case w.wanted <- struct{}{}:
	default:
	}
}

func (w *watcher) read() (latest reading, next <-chan struct{}) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.latest, w.next
}

func (w *watcher) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.wanted:
		}
		last, _ := w.read()
		now := w.lookOnce(ctx, last)
		w.mutex.Lock()
		close(w.next)
		w.latest, w.next = now, make(chan struct{})
		w.mutex.Unlock()
		_ = console.Pause(ctx, time.Until(now.due)) // the loop sees the context end
	}
}

func (w *watcher) lookOnce(ctx context.Context, last reading) reading {
	began := time.Now()
	fresh, err := look(ctx, w.caller)
	if err != nil && last.problem == "" { // a file may have gone while it was read
		fresh, err = look(ctx, w.caller)
	}
	took := time.Since(began)
	switch {
	case err != nil:
		return reading{last.view, explain(err), time.Now().Add(max(idlePause, 4*took))}
	case last.view != nil && last.view.Version == fresh.Version:
		return reading{view: last.view, due: time.Now().Add(max(idlePause, 4*took))}
	}
	return reading{view: fresh, due: time.Now().Add(max(busyPause, 2*took))}
}

// An update answers a page that has seen some version of the view.
type update struct {
	View    *view  `json:"view,omitempty"` // unless it is that version
	Problem string `json:"trouble,omitempty"`
	Late    int    `json:"late"` // for how many seconds the next look has been due
}

// view answers a page within a second, however long a look takes, so that silence means that the server has stopped.
// A request without "since" waits for a view.
func (s *Server) view(ctx context.Context, query url.Values) (update, error) {
	since := query.Get("since")
	var enough <-chan time.Time
	if query.Has("since") {
		enough = time.After(time.Second)
	}
	s.watcher.wake()
	latest, next := s.watcher.read()
	// While no page was open, nothing was looked at.
	isOld := time.Since(latest.due) > idlePause
	if latest.view == nil || latest.view.Version == since || isOld {
		select {
		case <-next:
			latest, _ = s.watcher.read()
			isOld = false
		case <-enough:
		case <-ctx.Done():
			return update{}, ctx.Err()
		}
	}
	answer := update{Problem: latest.problem}
	if latest.view != nil {
		answer.Late = max(0, int(time.Since(latest.due).Seconds()))
		if latest.view.Version != since && !isOld {
			answer.View = latest.view
		}
	}
	return answer, nil
}
