package recorder

import (
	"context"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A HookWatch finds what the hooks of a commit do to its files in the shared tree.
type HookWatch struct {
	w      *workspace.Workspace
	call   journal.Call // never saved, as nothing but this process could tell that the hooks had run
	stamps map[string]workspace.Stamp
}

// WatchHooks must be called before the scan that Finish is given.
func WatchHooks(w *workspace.Workspace, event string, committing []string) *HookWatch {
	watch := &HookWatch{w: w, stamps: map[string]workspace.Stamp{}}
	if len(committing) == 0 {
		return watch
	}
	watch.call = journal.Call{
		Writer: w.Writer, Kind: journal.Run, Note: "the " + event + " hook", ByHook: true, Anywhere: true,
		Seq: w.Journal.NextPosition(), Started: time.Now(), Before: map[string]snapshot.Version{},
	}
	for _, path := range committing {
		watch.stamps[path] = w.Stamp(path)
	}
	return watch
}

// Finish journals the changes since a scan that was made before the hooks ran.
func (h *HookWatch) Finish(ctx context.Context, before Dirty) {
	for path, stamp := range h.stamps {
		if version, scanned := before.Versions[path]; scanned && h.w.Stamp(path) != stamp {
			h.call.Before[path] = version
		}
	}
	if len(h.call.Before) > 0 {
		h.call.Turn, h.call.Read = h.w.Touch(nil).Turn, before.read
		_, err := Settle(ctx, h.w, h.call, true)
		h.w.Console.WarnIfUnjournalled(err)
	}
}
