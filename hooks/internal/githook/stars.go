package githook

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/cotenant/cotenant/hooks/internal/options"
	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
)

// classifyStars marks as swept what the person's "git add *" or "git add DIR/*" has taken.
// The shell has expanded the star, so only its trace is left: the command names all that a directory shows.
// Somebody could type a short list of that kind, so it must also name an unchanged path or take a writer's work.
// An agent's star is seen by the guard.
func (h *hook) classifyStars(
	ctx context.Context, sorted options.Pathspecs, staged []git.Change, hows map[string]journal.How,
) error {
	if h.w.Named() {
		return nil
	}
	byDir := map[string][]string{}
	for _, name := range slices.Concat(sorted.Files, sorted.Directories) {
		byDir[path.Dir(name)] = append(byDir[path.Dir(name)], name)
	}
	for dir, names := range byDir {
		const fewest = 3 // two names are as likely to have been typed
		if len(names) < fewest || !h.areAllOf(dir, names) {
			continue
		}
		named := git.NewPathSet(names)
		taken := lists.Filter(staged, func(change git.Change) bool { return named.Covers(change.Path) })
		isUnchanged := func(name string) bool {
			return !slices.ContainsFunc(git.ChangedPaths(taken), git.PathSet{name: true}.Covers)
		}
		swept := slices.ContainsFunc(names, isUnchanged)
		if !swept {
			files, err := attribution.Inspect(ctx, h.w, git.Entries(taken))
			if err != nil {
				return err
			}
			swept = slices.ContainsFunc(files, func(file *attribution.File) bool {
				return len(attribution.Claimants(h.w, file)) > 0
			})
		}
		for _, change := range taken {
			if swept {
				hows[change.Path] = journal.Swept
			}
		}
	}
	return nil
}

// areAllOf reports whether some paths are exactly what a star matches in a directory.
func (h *hook) areAllOf(dir string, paths []string) bool {
	entries, _ := os.ReadDir(h.w.Repo.Abs(dir)) // nor could the shell have read it
	var shown []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			shown = append(shown, path.Join(dir, entry.Name()))
		}
	}
	return slices.Equal(lists.Distinct(shown), lists.Distinct(paths))
}
