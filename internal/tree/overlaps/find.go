package overlaps

import (
	"context"
	"maps"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A File is one file with some of its overlaps.
type File struct {
	*attribution.File
	Overlaps []weave.Overlap
	woven    *weave.Weave
}

// Of returns all of a file's overlaps. A change to lines of a branch that its writer has stacked on is none.
func Of(ctx context.Context, file *attribution.File) (File, error) {
	found, err := ignoringBranches(ctx, file)
	if err == nil {
		found.Overlaps, err = withoutStacked(ctx, file.Workspace(), file.Path, found.Overlaps)
	}
	return found, err
}

func ignoringBranches(ctx context.Context, file *attribution.File) (File, error) {
	// The lines of a file that has moved away are in the new one.
	if file.Submodule || file.Conflicted || len(file.Events) == 0 || file.MovedAway() {
		return File{File: file}, nil
	}
	woven, err := file.Weave(ctx)
	if err != nil {
		return File{}, err
	}
	return File{file, woven.Disputes(), woven}, nil
}

// IsWhole reports whether the file is not text, so that its overlap is all of it.
func (f File) IsWhole() bool { return f.woven.IsWhole() }

// Find returns the files that have overlaps at some places, with those overlaps. No places means the whole tree.
func Find(ctx context.Context, w *workspace.Workspace, places []Place) ([]File, error) {
	inspected, err := inspect(ctx, w, places)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, one := range inspected {
		here := lists.Filter(places, func(place Place) bool { return git.PathSet{place.Path: true}.Covers(one.Path) })
		isNamed := slices.ContainsFunc(here, func(place Place) bool { return place.Path == one.Path })
		// A file that one writer alone has changed needed no replay to attribute, and needs none now.
		if !isNamed && one.Woven() == nil {
			continue
		}
		file, err := Of(ctx, one)
		if err == nil && isNamed {
			err = file.check(w, here)
		}
		if err != nil {
			return nil, err
		}
		if len(places) > 0 {
			file.Overlaps = lists.Filter(file.Overlaps, func(o weave.Overlap) bool { return anyCovers(here, o) })
		}
		if len(file.Overlaps) > 0 {
			files = append(files, file)
		}
	}
	return files, nil
}

// inspect attributes the changed files at some places. A named file counts even if it is as in HEAD,
// since one writer may have deleted all that an ended one added.
func inspect(ctx context.Context, w *workspace.Workspace, places []Place) ([]*attribution.File, error) {
	named := git.PathSet{}
	for _, place := range places {
		if !isKnown(ctx, w, place.Path) {
			return nil, failure.New(failure.General, "%s does not exist; nothing was changed",
				w.Paths.Shown(place.Path)).
				Fix("see the overlaps there are: cotenant resolve")
		}
		if place.First > 0 && disk.IsDir(w.Repo.Abs(place.Path)) {
			return nil, failure.New(failure.Usage, "%s is a folder, which has no lines", w.Paths.Shown(place.Path))
		}
		named[place.Path] = true
	}
	paths := slices.Sorted(maps.Keys(named))
	if err := w.CheckNotNested(ctx, paths...); err != nil {
		return nil, err
	}
	status, err := branches.Status(ctx, w, git.StatusOptions{Paths: paths})
	if err != nil {
		return nil, err
	}
	stack := w.Journal.StackOf(w.Writer)
	clean := lists.Filter(paths, func(path string) bool {
		return !status.Touches(path) && !stack.Touches(path) && w.Journal.HasHistory(path) && !w.Repo.Ignores(ctx,
			path)
	})
	entries := slices.Clone(status.Entries)
	if len(clean) > 0 {
		committed, _ := w.Repo.BlobsAt(ctx, "HEAD", clean) // an unborn branch has none
		for _, path := range clean {
			entries = append(entries, git.Change{Path: path, Old: committed[path], New: committed[path]}.Entry())
		}
	}
	files, err := attribution.Inspect(ctx, w, entries)
	if err != nil {
		return nil, err
	}
	erased, err := attribution.InspectErased(ctx, w, status, paths, attribution.Present(w))
	return append(files, lists.Filter(erased, func(file *attribution.File) bool { return !named[file.Path] })...), err
}

// check refuses a named file that cannot be told apart, and lines of it that have no overlap.
func (f File) check(w *workspace.Workspace, places []Place) error {
	name := w.Paths.Shown(f.Path)
	if f.Conflicted {
		return failure.New(failure.Conflict, "git left a conflict in %s, which is no overlap; nothing was changed",
			name).
			About(f.Path).Fix("edit the file, and then: %s", w.Paths.Offer("add", f.Path))
	}
	if f.woven != nil && f.woven.Lost != nil {
		return missingSnapshot(w, f.Path)
	}
	for _, place := range places {
		if place.First > 0 && !slices.ContainsFunc(f.Overlaps, place.covers) {
			return failure.New(failure.General, "%s has no overlap at %s; nothing was changed", name,
				Lines(place.First, place.Last)).
				About(f.Path).Fix("see those that it has: %s", w.Paths.Offer("resolve", f.Path))
		}
	}
	return nil
}

func missingSnapshot(w *workspace.Workspace, path string) error {
	return failure.New(failure.Corrupt,
		"a snapshot of %s is missing or damaged, so its versions cannot be told apart; nothing was changed",
		w.Paths.Shown(path)).About(path).
		Fix("see what is left of it: %s", w.Paths.Offer("backup list", path)).
		Fix("to commit it as it is, with everybody's lines: %s", w.Paths.Offer("commit -m MESSAGE --take", path))
}
