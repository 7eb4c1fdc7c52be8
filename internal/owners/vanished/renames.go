package vanished

import (
	"sync"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// renames knows the contents of the new files, to which a missing file with no history may have been renamed.
type renames struct {
	w      *workspace.Workspace
	bySize func() map[int64]func() map[string]bool // the ids, which are read only for a size that is asked about
}

func newRenames(w *workspace.Workspace, uncommitted map[string]*attribution.File) *renames {
	return &renames{w, sync.OnceValue(func() map[int64]func() map[string]bool {
		paths, bySize := map[int64][]string{}, map[int64]func() map[string]bool{}
		for path, file := range uncommitted {
			if !file.Head.Exists() || file.RenamedFrom != "" {
				size := w.Stamp(path).Size
				paths[size] = append(paths[size], path)
			}
		}
		for size, alike := range paths {
			bySize[size] = sync.OnceValue(func() map[string]bool {
				ids := map[string]bool{}
				for _, path := range alike {
					now, _ := snapshot.Read(w.Repo.Named(path)) // what cannot be read holds nothing
					ids[now.ID] = true
				}
				return ids
			})
		}
		return bySize
	})}
}

// has reports whether a new file has a content. Empty files are all alike, so they tell nothing.
func (r *renames) has(version snapshot.Version) bool {
	old, err := r.w.Store.Get(version)
	if err != nil || len(old.Content) == 0 {
		return false
	}
	ids := r.bySize()[int64(len(old.Content))]
	return ids != nil && ids()[version.ID]
}
