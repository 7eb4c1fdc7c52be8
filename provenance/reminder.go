package provenance

import (
	"context"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
	"github.com/cotenant/cotenant/provenance/internal/cochange"
)

// RemindOfRelated notes each changed file that was left out of a commit, yet nearly always goes with the committed
// files. The committed paths start at the repository's root. Only what [Related] has learnt is used.
func RemindOfRelated(ctx context.Context, caller Caller, committed []string) {
	const often, nearlyAlways = 3, 0.8
	out := console.New(caller)
	caller.Messages = nil // the commit has already warned of any problem with the settings
	w, err := workspace.Open(ctx, caller)
	if err != nil || !disk.Exists(cochange.File(w)) || len(committed) > 30 {
		return
	}
	model, err := cochange.Load(w)
	if err != nil {
		out.Warn("%v; learn it again with: cotenant related --rebuild %s",
			err, w.Paths.Arguments(committed[:min(1, len(committed))]...))
		return
	}
	goesWith := map[string]string{}
	for _, path := range committed {
		for _, companion := range model.Companions(path) {
			goesAlong := companion.Together >= often && companion.Score >= nearlyAlways
			if goesAlong && !slices.Contains(committed, companion.Path) {
				goesWith[companion.Path] = path
			}
		}
	}
	if len(goesWith) == 0 {
		return
	}
	if status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: slices.Collect(maps.Keys(goesWith))}); err == nil {
		for _, entry := range status.Entries {
			out.Note("%s has changed too and nearly always goes with %s, but is not in this commit",
				w.Paths.Shown(entry.Path), w.Paths.Shown(goesWith[entry.Path]))
		}
	}
}
