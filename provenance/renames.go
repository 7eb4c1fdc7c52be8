package provenance

import (
	"context"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace"
)

// findRenames replaces each added entry that git takes for a rename. Git sees a rename only when given both paths.
func findRenames(ctx context.Context, w *workspace.Workspace, entries []git.Entry) error {
	if !slices.ContainsFunc(entries, func(e git.Entry) bool { return e.Staged == 'A' }) {
		return nil
	}
	whole, err := w.Repo.Status(ctx, git.StatusOptions{Renames: true})
	if err != nil {
		return err
	}
	for i, entry := range entries {
		if renamed, _ := whole.Find(entry.Path); renamed.RenamedFrom != "" {
			entries[i] = renamed
		}
	}
	return nil
}

// halves returns a rename as the journal has it: a new file and, unless its place is taken again, a deleted one.
func halves(w *workspace.Workspace, renamed git.Entry) []git.Entry {
	added := renamed
	added.RenamedFrom, added.Head = "", git.Blob{}
	if disk.Exists(w.Repo.Named(renamed.RenamedFrom)) {
		return []git.Entry{added}
	}
	return []git.Entry{
		added, {Path: renamed.RenamedFrom, Staged: renamed.Staged, Unstaged: renamed.Unstaged, Head: renamed.Head},
	}
}

// creditBothHalves makes a rename the work of whoever changed either of its paths.
func creditBothHalves(ctx context.Context, w *workspace.Workspace, files ...*attribution.File) error {
	for _, file := range files {
		if file.RenamedFrom == "" {
			continue
		}
		both, err := attribution.Inspect(ctx, w, halves(w, file.Entry))
		if err != nil {
			return err
		}
		file.Steps, file.Collisions = both[0].Steps, both[0].Collisions
		for _, deleted := range both[1:] {
			file.Steps = append(file.Steps, deleted.Steps...)
		}
	}
	return nil
}
