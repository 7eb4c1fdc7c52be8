package staging

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cotenant/cotenant/internal/attribution"
	"github.com/cotenant/cotenant/internal/disk"
	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/rules"
	"github.com/cotenant/cotenant/internal/text"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A selection is the changed files that a command's paths stand for.
type selection struct {
	entries   []git.Entry
	unchanged []string
	head      string
}

// selectNamed resolves typed paths to changed files, and refuses a sweep.
func selectNamed(ctx context.Context, w *workspace.Workspace, typed []string, verb string) (*selection, error) {
	var paths, patterns, sweeps []string
	for _, name := range typed {
		if name == ":/" || name == ":" {
			paths, sweeps = append(paths, "."), append(sweeps, name)
			continue
		}
		path, err := w.Paths.Relative(name)
		if err != nil {
			return nil, err
		}
		if err := w.CheckNotNested(ctx, path); err != nil {
			return nil, err
		}
		paths = append(paths, path)
		if path == "." || filepath.Clean(name) == "." {
			sweeps = append(sweeps, name)
		}
	}
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: paths})
	if err != nil {
		return nil, err
	}
	chosen := &selection{head: status.Head}
	var swept []git.Entry
	for i, path := range paths {
		entry, listed := status.Find(path)
		under := status.Under(path)
		switch {
		case listed:
			chosen.entries = append(chosen.entries, entry)
			if !entry.Submodule && !disk.IsDir(w.Repo.Abs(path)) { // a file has taken a directory's place
				chosen.entries = append(chosen.entries, under...)
			}
		case len(under) > 0:
			swept = append(swept, under...)
		case !disk.Exists(w.Repo.Abs(path)) && strings.ContainsAny(typed[i], "*?["):
			patterns, sweeps = append(patterns, path), append(sweeps, typed[i])
		default:
			chosen.unchanged = append(chosen.unchanged, path)
		}
	}
	if len(patterns) > 0 {
		matched, err := w.Repo.Status(ctx, git.StatusOptions{Paths: patterns, Globs: true})
		if err != nil {
			return nil, err
		}
		swept = append(swept, matched.Entries...)
		if len(matched.Entries) == 0 {
			chosen.unchanged = append(chosen.unchanged, patterns...)
		}
	}
	if err := errors.Join(checkKnown(ctx, w, chosen.unchanged), checkSweep(ctx, w, swept, sweeps, verb)); err != nil {
		return nil, err
	}
	chosen.entries = append(chosen.entries, swept...)
	slices.SortFunc(chosen.entries, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	chosen.entries = slices.Compact(chosen.entries)
	return chosen, nil
}

// stagedOnly reports whether the index holds a version of a file that is neither committed nor on disk.
func stagedOnly(entry git.Entry) bool {
	return entry.Staged != '.' && entry.Unstaged != '.' && entry.Index.Exists()
}

// checkKnown tells a clean file from a typo or an ignored one.
func checkKnown(ctx context.Context, w *workspace.Workspace, unchanged []string) error {
	if len(unchanged) == 0 {
		return nil
	}
	tracked, err := w.Repo.IndexBlobs(ctx, unchanged...)
	if err != nil {
		return err
	}
	for _, path := range unchanged {
		switch {
		case tracked[path].Exists() || disk.IsDir(w.Repo.Abs(path)):
		case disk.Exists(w.Repo.Abs(path)):
			return failure.New(failure.General, "%s is ignored by git; nothing was changed", w.Paths.Shown(path)).
				Fix("to track it anyway: git add -f %s", w.Paths.Pathspecs(path))
		default:
			return failure.New(failure.General, "%s does not exist, and git does not track it; nothing was changed", w.Paths.Shown(path)).
				Fix("see what has changed: cotenant status")
		}
	}
	return nil
}

func checkSweep(ctx context.Context, w *workspace.Workspace, swept []git.Entry, sweeps []string, verb string) error {
	files, err := attribution.Inspect(ctx, w, swept)
	if err != nil || len(files) == 0 || len(sweeps) == 0 && rules.KnownToBe(w.Writer, files) {
		return err
	}
	what := "a directory with changes not known to be yours"
	if len(sweeps) > 0 {
		what = strconv.Quote(sweeps[0])
	}
	own := rules.OwnPaths(w, files)
	return rules.Sweep(w, failure.New(failure.Refused, "%s is a sweep of %s; nothing was changed", what, text.Count(len(files), "file")).
		Show(rules.ListOwners(w, files)).Fix("name the files that you mean: cotenant %s %s", verb, w.Paths.Arguments(own...)))
}
