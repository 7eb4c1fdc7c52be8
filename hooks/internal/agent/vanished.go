package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// outstanding is the paths where a writer had uncommitted work at its last prompt, or that are still to be looked at.
type outstanding struct {
	Paths []string `json:"paths"`
}

const (
	// mostChecked bounds the files that one prompt looks at. The next one goes on with the rest.
	mostChecked = 1000
	mostNamed   = 8
)

// vanishedRows tells a writer of the files that have lost its change without a commit.
func vanishedRows(ctx context.Context, w *workspace.Workspace, dirty recorder.Dirty) ([]string, error) {
	if w.Repo.Outside { // nothing there tells a lost change from a later edit
		return nil, nil
	}
	file := w.Journal.WriterFile(w.Writer, "outstanding")
	before, _, _ := record.Load[outstanding](file)
	var paths []string
	for _, turn := range w.Journal.Turns(w.Writer, w.Journal.Turn(w.Writer)-1) {
		paths = append(paths, turn.Paths...)
	}
	seen := map[string]bool{}
	paths = slices.DeleteFunc(append(before.Paths, paths...), func(path string) bool { repeated := seen[path]; seen[path] = true; return repeated })
	var still outstanding
	var suspects []vanished.Suspect
	for i, path := range paths {
		if i == mostChecked || len(suspects) == vanished.Few {
			still.Paths = slices.Concat(paths[i:], still.Paths)
			break
		}
		last := lastOwnChange(w, path)
		if holds, err := holdsOwnWork(ctx, w, dirty, last, path); err != nil {
			return nil, err
		} else if holds {
			still.Paths = append(still.Paths, path)
		} else if (last.Kind.DirectEdit() || last.Kind == journal.Set) && !last.Unsure {
			suspects = append(suspects, vanished.Suspect{Path: path, Base: last.Before, Version: last.After})
		}
	}
	gone := vanished.Confirm(ctx, w, suspects)
	var rows []string
	for _, lost := range gone[:min(len(gone), mostNamed)] {
		rows = append(rows, fmt.Sprintf("Your uncommitted change to %s is gone from the disk; this restores it: %s", w.Paths.Shown(lost.Path), restoreCommand(w, lost.Path, lost.Version)))
	}
	if len(gone) > mostNamed {
		rows = append(rows, "So are more; to see all that can be brought back: cotenant backup restore --vanished --dry-run")
		still.Paths = slices.DeleteFunc(still.Paths, func(path string) bool { return !dirty.Status.Touches(path) }) // that covers them
	}
	return rows, record.Save(file, still)
}

func restoreCommand(w *workspace.Workspace, path string, version snapshot.Version) string {
	return fmt.Sprintf("cotenant backup restore --merge %s %s", w.Paths.Arguments(path), text.Short(version.ID))
}

func lastOwnChange(w *workspace.Workspace, path string) (last journal.Event) {
	for _, event := range w.Journal.Latest(path) {
		switch {
		case w.Owns(event.Writer):
			last = event
		case event.Kind == journal.Adopt && slices.Contains(event.Among, w.Writer):
			last = journal.Event{}
		}
	}
	return last
}

func holdsOwnWork(ctx context.Context, w *workspace.Workspace, dirty recorder.Dirty, last journal.Event, path string) (bool, error) {
	entry, listed := dirty.Status.Find(path)
	if !listed || last.HasContent() && last.Path != "" && last.After == dirty.Versions[path] {
		return listed, nil
	}
	inspected, err := attribution.InspectAny(ctx, w, entry)
	return err == nil && slices.Contains(inspected.Credit().Writers, w.Writer), err
}

// tellOverwritten tells a writer at once that a command of its own, which could not be judged, took others' work off the disk.
func tellOverwritten(ctx context.Context, w *workspace.Workspace, call journal.Call, events []journal.Event) {
	losses := vanished.ByCall(ctx, w, call, events)
	var rows []string
	for _, loss := range losses[:min(len(losses), mostNamed)] {
		rows = append(rows, fmt.Sprintf("Uncommitted work by %s left %s during that command. Unless that was meant, this brings it back: %s",
			writer.Labels(loss.Writers), w.Paths.Shown(loss.Path), restoreCommand(w, loss.Path, loss.Version)))
	}
	if len(losses) > mostNamed {
		rows = append(rows, "So did work in more files. This brings all of it back: cotenant backup restore --vanished")
	}
	if len(rows) > 0 {
		tell(w, w.Writer, signed(rows))
	}
}
