package recorder

import (
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/record"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// recordRepositories notes who made the repositories that a call has left, so that they may remove them again.
func recordRepositories(w *workspace.Workspace, call journal.Call) {
	for _, path := range call.Creates {
		if disk.IsDir(w.Repo.Abs(path + "/.git")) {
			w.Console.WarnIfUnjournalled(record.Save(attribution.MakerFile(w, path), attribution.Making(call, path)))
		}
	}
}
