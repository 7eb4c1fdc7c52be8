package vanished

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// ByCall returns the other writers' work that left the disk during a call which could not be judged.
func ByCall(ctx context.Context, w *workspace.Workspace, call journal.Call, events []journal.Event) ([]Loss, error) {
	var paths []string
	for _, event := range events {
		before, unjudged := call.Before[event.Path], call.Unjudged || call.Anywhere && !call.Names(event.Path)
		mayHaveLost := before.Exists() && unjudged && event.Writer == w.Writer && event.To == ""
		if mayHaveLost && !allBy(w, event.Path, before, call.Position()) {
			paths = append(paths, event.Path)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	paths = lists.Distinct(paths)
	losses, err := FindIn(ctx, w, paths[:min(len(paths), Few)])
	var others []Loss
	for _, loss := range losses {
		loss.Writers = lists.Filter(loss.Writers, func(name string) bool { return !w.Owns(name) })
		if loss.Kind == Change && !loss.Rewritten && loss.Version == call.Before[loss.Path] && len(loss.Writers) > 0 {
			others = append(others, loss)
		}
	}
	return others, err
}

// allBy reports whether the caller made a file from nothing, and alone brought it to the content it had at a position.
func allBy(w *workspace.Workspace, path string, content snapshot.Version, at journal.Position) bool {
	for _, event := range slices.Backward(w.Journal.Latest(path)) {
		switch {
		case event.Position() > at:
		case !w.Owns(event.Writer) || event.MayBeSave || event.After != content:
			return false
		case !event.Before.Exists():
			return true
		default:
			content = event.Before
		}
	}
	return false
}
