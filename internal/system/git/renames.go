package git

import (
	"context"
	"slices"
)

// Renames returns the new path of each file that was renamed between two commits, by its old path.
// Like a merge, it finds none if merge.renames or diff.renames turns the search off.
func (r *Repo) Renames(ctx context.Context, settings Settings, from, to string) (map[string]string, error) {
	key := "merge.renames"
	if _, set := settings.Last(key); !set {
		key = "diff.renames"
	}
	if settings.IsOff(key) {
		return nil, nil
	}
	call := r.Git("diff-tree", "-r", "-z", "--name-status", "--find-renames", "--diff-filter=R", from, to)
	fields, err := call.Fields(ctx)
	renames := map[string]string{}
	for rename := range slices.Chunk(fields, 3) { // status, old path, new path
		if len(rename) == 3 {
			renames[rename[1]] = rename[2]
		}
	}
	return renames, err
}
