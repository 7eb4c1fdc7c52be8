package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// mostNamed is how many losses a notice names one by one.
const mostNamed = 8

// toldLosses is the vanished work that a writer has been told of: the lost content's id, by path.
type toldLosses struct {
	Versions map[string]string `json:"versions"`
}

// newLosses returns the vanished work that is the caller's, and that the caller has not been told of.
func newLosses(ctx context.Context, w *workspace.Workspace, status *git.Status) ([]vanished.Loss, error) {
	if w.Repo.Outside { // nothing there tells a lost change from a later edit
		return nil, nil
	}
	uncommitted, err := attribution.InspectRecent(ctx, w, attribution.WithoutLitter(ctx, w, status.Entries))
	if err != nil {
		return nil, err
	}
	file := w.Journal.WriterFile(w.Writer, "losses")
	before, _, _ := record.Load[toldLosses](file) // without it something is said twice
	now := toldLosses{map[string]string{}}
	var untold []vanished.Loss
	for _, loss := range vanished.Find(ctx, w, uncommitted, vanished.Few) {
		if !slices.ContainsFunc(loss.Writers, w.Owns) {
			continue
		}
		if now.Versions[loss.Path] = loss.Version.ID; before.Versions[loss.Path] != loss.Version.ID {
			untold = append(untold, loss)
		}
	}
	if !maps.Equal(now.Versions, before.Versions) {
		err = record.Save(file, now)
	}
	return untold, err
}

// describeOwnLosses tells a writer how to bring its vanished work back.
func describeOwnLosses(w *workspace.Workspace, losses []vanished.Loss) (rows []string) {
	for _, loss := range losses[:min(len(losses), mostNamed)] {
		rows = append(rows, fmt.Sprintf("Your uncommitted change to %s is gone from the disk; this restores it: %s",
			w.Paths.Shown(loss.Path), restoreCommand(w, loss)))
	}
	if len(losses) > mostNamed {
		rows = append(rows,
			"So are more; to see all that can be brought back: cotenant backup restore --vanished --dry-run")
	}
	return rows
}

func restoreCommand(w *workspace.Workspace, loss vanished.Loss) string {
	return fmt.Sprintf("cotenant backup restore --merge %s %s",
		w.Paths.Arguments(loss.Path), text.Short(loss.Version.ID))
}

// tellOverwritten tells a writer at once that its command, which could not be judged, took others' work off the disk.
func tellOverwritten(ctx context.Context, w *workspace.Workspace, call journal.Call, events []journal.Event) {
	losses := vanished.ByCall(ctx, w, call, events)
	var rows []string
	for _, loss := range losses[:min(len(losses), mostNamed)] {
		const row = "Uncommitted work by %s left %s during that command. Unless that was meant, this brings it back: %s"
		whose, file := writer.Labels(loss.Writers), w.Paths.Shown(loss.Path)
		rows = append(rows, fmt.Sprintf(row, whose, file, restoreCommand(w, loss)))
	}
	if len(losses) > mostNamed {
		rows = append(rows, "So did work in more files. This brings all of it back: cotenant backup restore --vanished")
	}
	if len(rows) > 0 {
		tell(w, w.Writer, signed(rows))
	}
}
