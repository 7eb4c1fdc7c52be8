package copies

import (
	"maps"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/workspace"
)

// storedSpellings lists the names under which copies of some files or folders are kept, on a volume that ignores case.
// Only the journal still knows how a deleted, untracked file was spelled.
func storedSpellings(w *workspace.Workspace, paths ...string) []string {
	if !w.Repo.IgnoresCase() {
		return nil
	}
	byFold, found := map[string]string{}, map[string]bool{}
	for _, path := range paths {
		byFold[disk.Fold(path)] = path
	}
	consider := func(name string) {
		for ; name != ""; name = name[:max(0, strings.LastIndexByte(name, '/'))] {
			if path, alike := byFold[disk.Fold(name)]; alike && !found[name] && w.Repo.IsSameName(path, name) {
				found[name] = true
			}
		}
	}
	for events := range w.Journal.Histories {
		consider(events[len(events)-1].Path)
	}
	for _, net := range safety.Touching(w, ".") {
		for _, one := range net.Copies() {
			consider(one.Path)
		}
	}
	for saved := range w.Journal.AllCopies {
		consider(saved[0].Path)
	}
	return slices.Sorted(maps.Keys(found))
}
