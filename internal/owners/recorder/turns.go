package recorder

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/workspace"
)

// OpenTurn starts the caller's next turn, after a snapshot of everybody's uncommitted work.
// turn gives the task and the boundary, and may give a lowest number.
func OpenTurn(ctx context.Context, w *workspace.Workspace, turn journal.Turn) (int, Dirty, error) {
	w.Console.WarnIfUnjournalled(SettleOwn(ctx, w))
	dirty, err := Scan(ctx, w, nil, "at a checkpoint")
	if err != nil {
		return 0, dirty, err
	}
	w.Touch(nil)
	turn.Task, turn.Time, turn.Head = w.Storable(turn.Task), time.Now(), dirty.Status.Head
	number, err := w.Journal.OpenTurn(w.Writer, turn, int(w.Config.Backup.MaxTurns))
	if err == nil {
		note := strings.TrimSpace(fmt.Sprintf("turn %d %s", number, turn.Task.Label))
		w.Console.WarnIfUnjournalled(w.Journal.Announce(journal.Event{
			Time: turn.Time, Kind: journal.Checkpoint, Writer: w.Writer, Turn: number, Note: note,
		}))
	}
	return number, dirty, err
}
