package landing

import (
	"slices"

	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/workspace"
)

// fitToVolume checks swaps where two of their paths, or one of them and another file's, may be one file.
// It refuses to write over a file that is known by another name and is not leaving. It notes which deletions only
// make way for the same file under a new spelling.
func fitToVolume(w *workspace.Workspace, swaps []swap) error {
	if !w.Repo.IgnoresCase() {
		return nil
	}
	byFold := map[string][]*swap{}
	for i := range swaps {
		folded := disk.Fold(swaps[i].Path)
		byFold[folded] = append(byFold[folded], &swaps[i])
	}
	for i := range swaps {
		write := &swaps[i]
		if write.Source == "" {
			continue
		}
		var leaving []string
		for _, other := range byFold[disk.Fold(write.Path)] {
			switch {
			case other == write || !w.Repo.IsSameName(write.Path, other.Path):
			case other.Source == "":
				other.Successor, leaving = write.Source, append(leaving, other.Path)
			default:
				return oneFile(w, write.Path, other.Path).
					Fix("name only one of them; if a commit has both, rename one where case matters, or drop one " +
						"with git rm --cached")
			}
		}
		isFile := !disk.IsDir(w.Repo.Abs(write.Path))
		if name := w.Repo.Name(write.Path); isFile && w.Repo.IsAlias(write.Path) && !slices.Contains(leaving, name) {
			return oneFile(w, write.Path, name).
				Fix("give %s another name, commit that if git tracks it, and run the command again", w.Paths.Shown(name))
		}
	}
	return nil
}

func oneFile(w *workspace.Workspace, a, b string) *failure.Error {
	return failure.New(failure.Conflict, "%s and %s would be one file, as this volume ignores case; nothing was changed",
		w.Paths.Shown(a), w.Paths.Shown(b)).About(a, b)
}
