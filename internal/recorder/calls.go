package recorder

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lists"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Begin notes how the files that a call may write stand before it runs.
// Only a call that may write anywhere, or names a directory, costs a git call.
func Begin(ctx context.Context, w *workspace.Workspace, call journal.Call) (journal.Call, error) {
	if earlier, open := w.Journal.Call(w.Writer, call.ID); open {
		if _, err := Finish(ctx, w, earlier, false); err != nil {
			return call, err
		}
	}
	w.Console.WarnIfUnjournalled(finishKilled(ctx, w))
	call.Writer, call.Turn = w.Writer, w.Touch(nil).Turn
	// Taken before any file is read, so that every event at or before it is in what the call sees.
	call.Seq, call.Started = w.Journal.NextPosition(), time.Now()
	call.Scanned = call.Anywhere || slices.ContainsFunc(call.Named, func(path string) bool { return disk.IsDir(w.Repo.Abs(path)) })
	reason := ""
	if call.Anywhere {
		reason = "before " + call.Note
	}
	var err error
	if call.Before, call.Head, err = survey(ctx, w, call, call.Named, reason); err != nil {
		return call, err
	}
	if call.RunsVCS && !call.Scanned { // it may commit
		call.Head, _ = w.Repo.Head(ctx)
	}
	return call, w.Journal.SaveCall(call)
}

// survey stores the present versions of files, and of the dirty files in a scanned call's reach.
func survey(ctx context.Context, w *workspace.Workspace, call journal.Call, files []string, reason string) (map[string]snapshot.Version, string, error) {
	versions, head := map[string]snapshot.Version{}, ""
	if call.Scanned {
		reach := call.Named
		if call.Anywhere {
			reach = nil
		}
		dirty, err := Scan(ctx, w, reach, reason)
		if err != nil {
			return nil, "", err
		}
		versions, head = dirty.Versions, dirty.Status.Head
	}
	for _, path := range files {
		if _, seen := versions[path]; seen {
			continue
		}
		// Observing settles a killed write now, while the file still shows whether it was made.
		if now, err := w.Journal.Observe(path, w.Repo.Abs(path), func(string) []journal.Event { return nil }); err == nil {
			w.Console.WarnIfUnjournalled(w.Store.Put(now.File))
			versions[path] = now.File.Version
		}
	}
	return versions, head, nil
}

// Finish records what a call changed and closes it. Unless it is known to have run, the changes are at most likely.
func Finish(ctx context.Context, w *workspace.Workspace, call journal.Call, ran bool) ([]journal.Event, error) {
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
	return nil
}
