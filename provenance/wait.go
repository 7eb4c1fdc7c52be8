package provenance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// Wait returns once nobody holds the paths and none has changed for quietFor.
// A directory stands for the uncommitted files under it. The caller's Timeout bounds the wait.
func Wait(ctx context.Context, caller Caller, paths []string, quietFor time.Duration) error {
	w, relative, err := landing.OpenPaths(ctx, caller, paths)
	if err != nil {
		return err
	}
	for _, path := range relative {
		if !disk.Exists(w.Repo.Abs(path)) {
			w.Console.Note("%s does not exist", w.Paths.Shown(path))
		}
	}
	watch := &watcher{
		w: w, paths: relative, quietFor: quietFor, stamps: map[string]workspace.Stamp{}, moved: map[string]time.Time{},
	}
	var reason atomic.Pointer[string]
	whom := func() string { return *cmp.Or(reason.Load(), new(string)) }
	pause := min(max(quietFor/4, 20*time.Millisecond), 200*time.Millisecond)
	return w.Console.Wait(ctx, whom, func(bounded context.Context) error {
		for {
			busy, err := watch.look(ctx)
			if err != nil || busy == "" {
				return err
			}
			reason.Store(&busy)
			if err := console.Pause(bounded, pause); err != nil {
				return err
			}
		}
	})
}

type watcher struct {
	w        *workspace.Workspace
	paths    []string
	quietFor time.Duration
	stamps   map[string]workspace.Stamp
	moved    map[string]time.Time
}

// look says what is keeping the paths busy, or returns "".
func (v *watcher) look(ctx context.Context) (string, error) {
	files := v.paths
	if slices.ContainsFunc(files, func(path string) bool { return disk.IsDir(v.w.Repo.Abs(path)) }) {
		status, err := v.w.Repo.Status(ctx, git.StatusOptions{Paths: files})
		if err != nil {
			return "", err
		}
		files = slices.Concat(files, git.Paths(status.Entries))
	}
	live, busy := attribution.NewLiveness(v.w, true), ""
	for _, path := range files {
		stamp := v.w.Stamp(path)
		before, seen := v.stamps[path]
		changed := seen && before != stamp
		datedInFuture := !seen && stamp.Changed.After(time.Now())
		if changed || datedInFuture {
			v.moved[path] = time.Now()
		} else if !seen {
			v.moved[path] = stamp.Changed
		}
		v.stamps[path] = stamp
		if _, reason := live.Why(path, v.w.Journal.Latest(path)); reason != "" {
			busy = fmt.Sprintf("%s (%s)", v.w.Paths.Shown(path), reason)
		} else if busy == "" && time.Since(v.moved[path]) < v.quietFor {
			busy = fmt.Sprintf("whoever is writing %s", v.w.Paths.Shown(path))
		}
	}
	return busy, nil
}
