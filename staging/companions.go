package staging

import (
	"context"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/cochange"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

func remindOfCompanions(ctx context.Context, w *workspace.Workspace, committed []string) {
	const often, nearlyAlways = 3, 0.8
	if !disk.Exists(cochange.File(w)) || len(committed) > 30 {
		return
	}
	model, err := cochange.Load(w)
	if err != nil {
		w.Console.Warn("%v; learn it again with: cotenant related --rebuild %s", err, w.Paths.Arguments(committed[:min(1, len(committed))]...))
		return
	}
	goesWith := map[string]string{}
	for _, path := range committed {
		for _, companion := range model.Companions(path) {
			if companion.Together >= often && companion.Score >= nearlyAlways && !slices.Contains(committed, companion.Path) {
				goesWith[companion.Path] = path
			}
		}
	}
	if len(goesWith) == 0 {
		return
	}
	if status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: slices.Collect(maps.Keys(goesWith))}); err == nil {
		for _, entry := range status.Entries {
			w.Console.Note("%s has changed too and nearly always goes with %s, but is not in this commit", w.Paths.Shown(entry.Path), w.Paths.Shown(goesWith[entry.Path]))
		}
	}
}
