package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/casualties"
	"github.com/cotenant/cotenant/internal/workspace"
)

// mostNamed is how many losses a notice names one by one.
const mostNamed = casualties.MostNamed

// toldLosses is what a writer's last prompt found of its work.
type toldLosses struct {
	Versions map[string]string `json:"versions"` // the losses that the writer has been told of, by path
	Looked   time.Time         `json:"looked"`
	// Outstanding is the files that held uncommitted work of the writer, or that are still to be looked at.
	Outstanding []string `json:"outstanding,omitempty"`
}

// describeNewLosses tells the caller, once, of its work that has vanished or that somebody has replaced.
func describeNewLosses(ctx context.Context, w *workspace.Workspace, status *git.Status) ([]string, error) {
	if w.Repo.Outside { // nothing there tells a lost change from a later edit
		return nil, nil
	}
	file := w.Journal.WriterFile(w.Writer, "losses")
	before, _, _ := record.Load[toldLosses](file) // without it something is said twice
	changed, unchanged, err := inspectChanged(ctx, w, status, before.Looked)
	if err != nil {
		return nil, err
	}
	now := toldLosses{Versions: map[string]string{}, Looked: w.Now}
	var untold []vanished.Loss
	losses, err := vanished.Find(ctx, w, slices.Concat(changed, unchanged), vanished.Few)
	if err != nil {
		return nil, err
	}
	for _, loss := range slices.Backward(losses) { // a file's latest loss stands for all of them
		if !slices.ContainsFunc(loss.Writers, w.Owns) || loss.MayBeMeant() || now.Versions[loss.Path] != "" {
			continue
		}
		// The same content can vanish twice.
		name := fmt.Sprint(loss.Version.ID, "@", loss.Seq)
		if now.Versions[loss.Path] = name; before.Versions[loss.Path] != name {
			untold = append(untold, loss)
		}
	}
	slices.Reverse(untold)
	isUnlisted := func(path string) bool { return now.Versions[path] == "" }
	unlisted := lists.Filter(workedOn(w, before.Outstanding), isUnlisted)
	var replaced []vanished.Loss
	if replaced, now.Outstanding, err = findReplaced(ctx, w, unlisted, changed, unchanged); err != nil {
		return nil, err
	}
	return append(describeOwnLosses(ctx, w, untold), describeReplaced(w, replaced)...), record.Save(file, now)
}

// workedOn adds the files of the caller's last turn to those that held its work before.
func workedOn(w *workspace.Workspace, outstanding []string) []string {
	for _, turn := range w.Journal.Turns(w.Writer, w.Journal.Turn(w.Writer)-1) {
		outstanding = append(outstanding, turn.Paths...)
	}
	return lists.Distinct(outstanding)
}

// findReplaced looks at the caller's work in some files. It also returns those that the next prompt must look at.
// changed and unchanged are the uncommitted files, by whether they were written since the last prompt.
func findReplaced(
	ctx context.Context, w *workspace.Workspace, paths []string, changed, unchanged []*attribution.File,
) (replaced []vanished.Loss, outstanding []string, err error) {
	asBefore := git.NewPathSet(attribution.Paths(unchanged))
	due := lists.Filter(paths, func(path string) bool { return !asBefore[path] })
	due = due[:min(len(due), vanished.Few)]
	replaced, err = vanished.Replaced(ctx, w, due, slices.Concat(changed, unchanged))
	settled := git.NewPathSet(due)
	for _, file := range changed {
		if slices.ContainsFunc(file.Credit().Writers, w.Owns) {
			delete(settled, file.Path)
		}
	}
	for _, loss := range replaced {
		settled[loss.Path] = true
	}
	return replaced, lists.Filter(paths, func(path string) bool { return !settled[path] }), err
}

// inspectChanged lists the uncommitted files, but reads the histories only of those that have changed since a time.
// What the others lost is on the list of vanished work already, and reading thousands would slow every prompt.
func inspectChanged(
	ctx context.Context, w *workspace.Workspace, status *git.Status, since time.Time,
) (changed, unchanged []*attribution.File, err error) {
	const clockTick = 2 * time.Second // of the coarsest file system
	clockSteppedBack := since.After(w.Now)
	var entries []git.Entry
	for _, entry := range status.Entries {
		written := disk.LastChange(w.Repo.Abs(entry.Path))
		if !clockSteppedBack && !written.IsZero() && written.Add(clockTick).Before(since) {
			unchanged = append(unchanged, &attribution.File{Entry: entry})
		} else {
			entries = append(entries, entry)
		}
	}
	changed, err = attribution.InspectRecent(ctx, w, attribution.WithoutLitter(ctx, w, entries))
	return changed, unchanged, err
}

// describeOwnLosses tells a writer how to bring its vanished work back.
func describeOwnLosses(ctx context.Context, w *workspace.Workspace, losses []vanished.Loss) (rows []string) {
	for _, loss := range losses[:min(len(losses), mostNamed)] {
		rows = append(rows, fmt.Sprintf("Your uncommitted change to %s is gone from the disk; this restores it: %s",
			w.Paths.Shown(loss.Path), casualties.RestoreCommand(ctx, w, loss)))
	}
	if len(losses) > mostNamed {
		rows = append(rows,
			"So are more; to see all that can be brought back: cotenant backup restore --vanished --dry-run")
	}
	return rows
}

// describeReplaced tells a writer of its changes that others have rewritten or removed, perhaps on purpose.
func describeReplaced(w *workspace.Workspace, losses []vanished.Loss) (rows []string) {
	for _, loss := range losses[:min(len(losses), mostNamed)] {
		const row = "Your uncommitted change to %s is gone: somebody replaced it. Unless that was meant: %s"
		restore := w.Paths.Offer("backup restore --merge", loss.Path) + " " + text.Short(loss.Version.ID)
		rows = append(rows, fmt.Sprintf(row, w.Paths.Shown(loss.Path), restore))
	}
	if len(losses) > mostNamed {
		rows = append(rows, "So are your changes to more files; their copies are in: cotenant backup list")
	}
	return rows
}
