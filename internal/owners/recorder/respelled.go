package recorder

import (
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/workspace"
)

// withNewSpellings adds the names that a call's files have now, where those differ only in case or normalisation.
// Before "git mv README.md Readme.md", both of its words were the one file README.md.
func withNewSpellings(w *workspace.Workspace, call journal.Call) (_ journal.Call, added []string) {
	if !w.Repo.IgnoresCase() {
		return call, nil
	}
	moves := map[string]string{}
	maps.Copy(moves, call.Moves)
	for _, old := range call.Named {
		if name := w.Repo.Name(old); name != old && !slices.Contains(call.Named, name) {
			moves[name], added = old, append(added, name)
		}
	}
	call.Moves = moves
	return call.Naming(added), added
}
