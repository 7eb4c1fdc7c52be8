package recorder

import (
	"context"
	"errors"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/workspace"
)

// MarkErasures marks the events that take a file back to HEAD's content over a neighbour's work, and lists their paths.
// head is the commit that was checked out when they began, or "" for the present one. Each event gets that too.
func MarkErasures(ctx context.Context, w *workspace.Workspace, head string, events ...*journal.Event) {
	if head == "" && len(events) > 0 {
		head, _ = w.Repo.Head(ctx) // it is asked for again if an erasure depends on it
	}
	for _, event := range events {
		event.Head = head
	}
	paths, err := attribution.MarkErasures(ctx, w, head, events...)
	w.Console.WarnIfUnjournalled(errors.Join(err, w.Journal.ListErasures(paths...)))
}

func markErasuresOf(ctx context.Context, w *workspace.Workspace, call journal.Call, findings []attribution.Finding) {
	events := make([]*journal.Event, len(findings))
	for i := range findings {
		events[i] = &findings[i].Event
	}
	MarkErasures(ctx, w, call.Head, events...)
}
