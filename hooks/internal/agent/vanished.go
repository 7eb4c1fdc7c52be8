package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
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
	Looked   time.Time         `json:"looked"` // when the writer's last prompt looked for losses
}

// newLosses returns the vanished work that is the caller's, and that the caller has not been told of.
func newLosses(ctx context.Context, w *workspace.Workspace, status *git.Status) ([]vanished.Loss, error) {
	if w.Repo.Outside { // nothing there tells a lost change from a later edit
		return nil, nil
	}
	file := w.Journal.WriterFile(w.Writer, "losses")
	before, _, _ := record.Load[toldLosses](file) // without it something is said twice
	uncommitted, err := inspectChanged(ctx, w, status, before.Looked)
	if err != nil {
		return nil, err
	}
	now := toldLosses{map[string]string{}, w.Now}
	var untold []vanished.Loss
	for _, loss := range vanished.Find(ctx, w, uncommitted, vanished.Few) {
		if !slices.ContainsFunc(loss.Writers, w.Owns) {
			continue
		}
		if now.Versions[loss.Path] = loss.Version.ID; before.Versions[loss.Path] != loss.Version.ID {
			untold = append(untold, loss)
		}
	}
	return untold, record.Save(file, now)
}

// inspectChanged lists the uncommitted files, but reads the histories only of those that have changed since a time.
// What the others lost is on the list of vanished work already, and reading thousands would slow every prompt.
func inspectChanged(
	ctx context.Context, w *workspace.Workspace, status *git.Status, since time.Time,
) ([]*attribution.File, error) {
	const clockTick = 2 * time.Second // of the coarsest file system
	clockSteppedBack := since.After(w.Now)
	var changed []git.Entry
	var unchanged []*attribution.File
	for _, entry := range status.Entries {
		written := disk.LastChange(w.Repo.Abs(entry.Path))
		if !clockSteppedBack && !written.IsZero() && written.Add(clockTick).Before(since) {
			unchanged = append(unchanged, &attribution.File{Entry: entry})
		} else {
			changed = append(changed, entry)
		}
	}
	files, err := attribution.InspectRecent(ctx, w, attribution.WithoutLitter(ctx, w, changed))
	return append(files, unchanged...), err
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
