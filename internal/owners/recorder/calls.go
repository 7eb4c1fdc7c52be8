package recorder

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// start gives a call its writer and its place in the journal, after finishing an earlier one of the same id.
func start(ctx context.Context, w *workspace.Workspace, call journal.Call) (journal.Call, error) {
	var err error
	if earlier, open := w.Journal.Call(w.Writer, call.ID); open {
		_, err = Finish(ctx, w, earlier, false)
	}
	w.Console.WarnIfUnjournalled(finishKilled(ctx, w))
	call.Writer, call.Turn = w.Writer, w.Touch(nil).Turn
	// Take the position before reading any file, so that the call sees the result of every event up to that position.
	call.Seq, call.Started = w.Journal.NextPosition(), time.Now()
	call.Scanned = call.Anywhere || slices.ContainsFunc(call.Named, func(path string) bool {
		return disk.IsDir(w.Repo.Abs(path))
	})
	return call, err
}

// open saves a call with the files as they stand before it.
func open(ctx context.Context, w *workspace.Workspace, call journal.Call, before Dirty) (journal.Call, error) {
	followRenamesTo(ctx, w, before.Versions)
	call.Before, call.Head = before.Versions, ""
	if call.Scanned {
		call.Head = before.Status.Head
	} else if call.RunsVCS { // it may commit
		call.Head, _ = w.Repo.Head(ctx)
	}
	call.Read, call.Opened = before.read, time.Now()
	return call, w.Journal.SaveCall(call)
}

// survey stores the present versions of files, and of the dirty files in a scanned call's reach.
func survey(ctx context.Context, w *workspace.Workspace, call journal.Call, files []string) (found Dirty, err error) {
	found = noneDirty()
	if call.Scanned {
		reach := call.Named
		if call.Anywhere {
			reach = nil
		}
		found, err = Scan(ctx, w, reach, "")
	}
	return observe(w, found, files), err
}

// observe adds the present versions of files to those that were found, and stores them.
func observe(w *workspace.Workspace, found Dirty, files []string) Dirty {
	files = lists.Filter(files, func(path string) bool { _, seen := found.Versions[path]; return !seen })
	versions, snapshots := make([]*snapshot.Version, len(files)), w.Snapshots()
	defer snapshots.Finish()
	lists.InParallel(len(files), func(i int) {
		// Observing settles a killed write now, while the file still shows whether it was made.
		noEvents := func(string) []journal.Event { return nil }
		if now, err := w.Journal.Observe(files[i], w.Repo.Named(files[i]), noEvents); err == nil {
			snapshots.Put(files[i], now.File)
			version := now.File.Version
			versions[i] = &version
		}
	})
	if len(files) > 0 {
		found.read = time.Now()
	}
	for i, version := range versions {
		if version != nil {
			found.Versions[files[i]] = *version
		}
	}
	return found
}

// Finish records what a call changed and closes it. Unless it is known to have run, the changes are at most likely.
func Finish(ctx context.Context, w *workspace.Workspace, call journal.Call, ran bool) ([]journal.Event, error) {
	CheckNets(ctx, w, call, true)
	events, err := Settle(ctx, w, call, ran)
	if err != nil {
		return nil, err
	}
	return events, w.Journal.CloseCall(call)
}

// finishKilled closes the runs that were killed, which would otherwise stay suspects for the files that they named.
func finishKilled(ctx context.Context, w *workspace.Workspace) error {
	for _, call := range w.Journal.Calls() {
		if call.Killed {
			if _, err := Finish(ctx, w, call, false); err != nil {
				return errors.Join(err, w.Journal.CloseCall(call))
			}
		}
	}
	return nil
}

// SettleOwn records what the caller's open calls have changed so far, for a command run from inside one.
func SettleOwn(ctx context.Context, w *workspace.Workspace) error {
	w.Console.WarnIfUnjournalled(finishKilled(ctx, w))
	own := lists.Filter(w.Journal.Calls(), func(call journal.Call) bool { return call.Writer == w.Writer })
	for i, call := range slices.Backward(own) {
		call.Calling = i == len(own)-1
		if _, err := Settle(ctx, w, call, call.RunsVCS && call.Calling); err != nil {
			return err
		}
	}
	FollowRenames(ctx, w)
	return nil
}
