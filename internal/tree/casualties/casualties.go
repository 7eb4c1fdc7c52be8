// Package casualties tells a writer what of others' left the disk during its command, and how to bring that back.
package casualties

import (
	"context"
	"fmt"

	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// MostNamed is how many losses a notice names one by one.
const MostNamed = 8

// RestoreCommand merges a loss back where it can. Otherwise it puts the older file back, which saves the present one.
func RestoreCommand(ctx context.Context, w *workspace.Workspace, loss vanished.Loss) string {
	if landing.Collides(ctx, w, loss) {
		return w.Paths.Offer("backup restore", loss.Path) + " " + text.Short(loss.Version.ID)
	}
	return w.Paths.Offer("backup restore --vanished", loss.Path)
}

// Overwritten describes the others' uncommitted work that a command, which could not be judged, took off the disk.
func Overwritten(ctx context.Context, w *workspace.Workspace, call journal.Call, events []journal.Event) []string {
	losses, err := vanished.ByCall(ctx, w, call, events)
	w.Console.WarnIfUnjournalled(err)
	var rows []string
	for _, loss := range losses[:min(len(losses), MostNamed)] {
		const row = "Uncommitted work by %s left %s during that command. Unless that was meant, this brings it back: %s"
		whose, file := writer.Labels(loss.Writers), w.Paths.Shown(loss.Path)
		rows = append(rows, fmt.Sprintf(row, whose, file, RestoreCommand(ctx, w, loss)))
	}
	if len(losses) > MostNamed {
		rows = append(rows, "So did work in more files. This brings all of it back: cotenant backup restore --vanished")
	}
	return rows
}
