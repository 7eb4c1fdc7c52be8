package undo

import (
	"context"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// lastRewind is what --undo takes back.
type lastRewind struct {
	Time   time.Time        `json:"time"`
	Seq    journal.Position `json:"seq,omitempty"` // taken before it landed
	Events []journal.Event  `json:"events"`
}

func lastRewindFile(w *workspace.Workspace) string { return w.Journal.WriterFile(w.Writer, "rewind") }

// nextRewindFile holds a rewind that is about to land. If that rewind fails, the previous rewind can still be undone.
func nextRewindFile(w *workspace.Workspace) string {
	return w.Journal.WriterFile(w.Writer, "rewind-next")
}

func (b *batch) rememberRewind(events []journal.Event) error {
	if err := b.settleRewind(); err != nil {
		return err
	}
	return record.SaveDurably(nextRewindFile(b.w), lastRewind{time.Now(), b.w.Journal.NextPosition(), events})
}

// settleRewind records a waiting rewind as the last rewind if it has landed, and otherwise forgets it.
func (b *batch) settleRewind() error {
	next, _, _ := record.Load[lastRewind](nextRewindFile(b.w)) // a damaged one cannot be undone anyway
	for _, planned := range next.Events {
		if slices.ContainsFunc(b.w.Journal.History(planned.Path), func(e journal.Event) bool {
			isOwnRewind := e.Kind == journal.Rewind && e.Writer == b.w.Writer
			return isOwnRewind && e.Position() >= journal.PositionOr(next.Seq, next.Time)
		}) {
			return disk.Rename(nextRewindFile(b.w), lastRewindFile(b.w))
		}
	}
	return record.Discard(nextRewindFile(b.w))
}

// UndoRewind takes the caller's last rewind back. Changes made since then stay.
func UndoRewind(ctx context.Context, request console.Request, dryRun bool) (*Result, error) {
	w, _, err := landing.OpenAnywhere(ctx, request, nil)
	if err != nil {
		return nil, err
	}
	return undoRewindAcross(ctx, w, dryRun)
}

func undoRewind(ctx context.Context, w *workspace.Workspace, dryRun bool) (*Result, error) {
	b, err := begin(ctx, w, journal.Restore)
	if err != nil {
		return nil, err
	}
	defer b.end()
	if err := b.settleRewind(); err != nil {
		return nil, err
	}
	last, found, err := record.Load[lastRewind](lastRewindFile(w))
	if err != nil {
		return nil, err
	} else if !found {
		return nil, failure.New(failure.General, "%s has no rewind to undo", writer.Label(w.Writer))
	}
	var paths []string
	for _, event := range last.Events {
		paths = append(paths, event.Path)
	}
	if err := b.hold(ctx, paths); err != nil {
		return nil, err
	}
	b.note = "undo of a rewind"
	for _, event := range last.Events {
		if err := b.unrewindFile(ctx, event); err != nil {
			return nil, err
		}
	}
	if err := b.apply(ctx, dryRun, nil); err != nil || dryRun {
		return &b.result, err
	}
	return &b.result, disk.Remove(lastRewindFile(w))
}

func (b *batch) unrewindFile(ctx context.Context, rewound journal.Event) error {
	path := rewound.Path
	now, err := landing.Read(b.w, path)
	if err != nil || now.Version == rewound.Before {
		return err
	}
	change := landing.Change{Path: path, Base: now}
	change.Wanted, err = b.w.Store.Get(rewound.Before)
	if err == nil && now.Version != rewound.After {
		change.Base, err = b.w.Store.Get(rewound.After)
	}
	if err != nil {
		return failure.New(failure.Corrupt,
			"a snapshot of %s is missing or damaged; nothing was changed", b.w.Paths.Shown(path))
	}
	err = b.draft.Merge(ctx, change, b.event(path))
	if landing.Collided(err) == nil {
		return err
	}
	base := change.Base.Content
	return failure.New(failure.Conflict,
		"%s has changed since the rewind, in the same place; nothing was changed", b.w.Paths.Shown(path)).
		Show(lines.Unified("after the rewind", "on disk now", base, now.Content, failure.LongestDiff)).
		Show(lines.Unified("after the rewind", "before it", base, change.Wanted.Content, failure.LongestDiff)).
		AskThePerson().Fix("the earlier content is kept: cotenant backup list %s", b.w.Paths.Arguments(path))
}
