package overlaps

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// mostChecked bounds the files that are replayed after one call, which a hook must finish in time.
const mostChecked = 50

// TellOfCall tells the active neighbours whose uncommitted lines a command of the caller has changed.
// It returns what the caller should be told, or "". events are those of the command.
func TellOfCall(ctx context.Context, w *workspace.Workspace, events []journal.Event) (string, error) {
	suspects := sharedPaths(w, events)
	if len(suspects) == 0 {
		return "", nil
	}
	status, err := branches.Status(ctx, w, git.StatusOptions{Paths: suspects}) // what the caller's branch stands on is committed
	if err != nil {
		return "", err
	}
	files, err := attribution.Inspect(ctx, w, status.Entries)
	if err != nil {
		return "", err
	}
	erased, err := attribution.InspectErased(ctx, w, status, suspects, attribution.Anybody)
	if err != nil {
		return "", err
	}
	changed := map[string][]string{} // the paths, by neighbour
	var paths []string
	for _, inspected := range slices.Concat(files, erased) {
		file, err := Of(ctx, inspected)
		if err != nil {
			return "", err
		}
		for _, name := range file.overwritten(w, events) {
			changed[name], paths = append(changed[name], file.Path), append(paths, file.Path)
		}
	}
	if len(paths) == 0 {
		return "", nil
	}
	neighbours := slices.Sorted(maps.Keys(changed))
	for _, name := range neighbours {
		w.Console.WarnIfUnjournalled(w.Journal.Tell(name, fmt.Sprintf(
			"cotenant: A command of %s has changed lines that you have not committed. "+
				"To see both versions: cotenant resolve %s",
			writer.Label(w.Writer), absolute(w, changed[name]))))
	}
	paths = lists.Distinct(paths)
	look := w.Paths.Offer("resolve", paths[:min(len(paths), 20)]...)
	told := fmt.Sprintf("that command changed lines of %s that %s not committed, and they have been told; "+
		"to see both versions: %s",
		text.Some(w.Paths.AllTyped(paths), 5), have(neighbours), look)
	isLikely := func(path string) bool {
		return slices.ContainsFunc(events, func(e journal.Event) bool {
			return e.Path == path && e.Likely && !e.Unsure
		})
	}
	if likely := lists.Filter(paths, isLikely); len(likely) > 0 {
		told += "\nThey cannot commit until you confirm that it was your command, and not the person: " +
			w.Paths.Offer("adopt", likely...)
	}
	return told, nil
}

func have(names []string) string {
	if len(names) == 1 {
		return writer.Labels(names) + " has"
	}
	return writer.Labels(names) + " have"
}

// absolute spells the first few of some paths for a writer who may stand anywhere.
func absolute(w *workspace.Workspace, paths []string) string {
	var files []string
	for _, path := range paths[:min(len(paths), 10)] {
		files = append(files, w.Repo.Abs(path))
	}
	return text.Quote(files...)
}

func isNeighbour(w *workspace.Workspace, name string) bool {
	return !w.ActsFor(name) && w.IsActive(w.Heir(name))
}

// sharedPaths lists the events' files that an active neighbour has written too. It spares most calls a git process.
func sharedPaths(w *workspace.Workspace, events []journal.Event) (paths []string) {
	if len(events) == 0 || w.Repo.Outside || len(w.ActiveOthers()) == 0 {
		return nil
	}
	for _, event := range events {
		if event.Writer != w.Writer || w.Config.Communal(event.Path) || len(paths) == mostChecked {
			continue
		}
		var names []string
		for _, earlier := range w.Journal.History(event.Path) {
			names = append(names, earlier.Writer)
		}
		if slices.ContainsFunc(lists.Distinct(names), func(name string) bool { return isNeighbour(w, name) }) {
			paths = append(paths, event.Path)
		}
	}
	return lists.Distinct(paths)
}

// overwritten names the neighbours whose lines of the file one of some events was the next to change.
func (f File) overwritten(w *workspace.Workspace, events []journal.Event) (names []string) {
	isOfCall := func(step *weave.Step) bool {
		return step.Writer == w.Writer && slices.ContainsFunc(events, step.SameChange)
	}
	for _, overlap := range f.Overlaps {
		for _, side := range overlap.Sides {
			later := overlap.After(side.Writer)
			changedBefore := slices.ContainsFunc(later, func(step *weave.Step) bool {
				return step.By(w.Writer) && !isOfCall(step)
			})
			if isNeighbour(w, side.Writer) && slices.ContainsFunc(later, isOfCall) && !changedBefore {
				names = append(names, side.Writer)
			}
		}
	}
	return lists.Distinct(names)
}
