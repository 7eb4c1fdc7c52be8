package recorder

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Preserve durably keeps content that is about to be destroyed, and returns the version to restore.
func Preserve(w *workspace.Workspace, path string, file snapshot.File, reason string) (snapshot.Version, error) {
	versions, err := preserve(context.Background(), w, []string{path}, reason, func(string) (snapshot.File, error) {
		return file, nil
	})
	return versions[0], err
}

// PreserveAll is Preserve for several files.
func PreserveAll(ctx context.Context, w *workspace.Workspace, files map[string]snapshot.File, reason string) error {
	_, err := preserve(ctx, w, slices.Sorted(maps.Keys(files)), reason, func(path string) (snapshot.File, error) {
		return files[path], nil
	})
	return err
}

// PreserveOnDisk is Preserve for whatever is at each path now.
func PreserveOnDisk(ctx context.Context, w *workspace.Workspace, paths []string, reason string) error {
	_, err := preserve(ctx, w, lists.Distinct(paths), reason, func(path string) (snapshot.File, error) {
		return snapshot.Read(w.Repo.Abs(path))
	})
	return err
}

func preserve(
	ctx context.Context, w *workspace.Workspace, paths []string, reason string,
	read func(path string) (snapshot.File, error),
) ([]snapshot.Version, error) {
	versions, errs, snapshots := make([]snapshot.Version, len(paths)), make([]error, len(paths)), w.Snapshots()
	defer snapshots.Finish()
	keep := func(i int) {
		file, err := read(paths[i])
		switch err = cmp.Or(err, ctx.Err()); {
		case err != nil || !file.Exists():
		case file.Oversized():
			versions[i], err = w.Store.KeepLarge(w.Repo.Abs(paths[i]), snapshots.IsPrivate(paths[i]))
		default:
			file.Private = snapshots.IsPrivate(paths[i])
			versions[i], err = file.Version, w.Store.Keep(file)
		}
		if err != nil {
			errs[i] = fmt.Errorf("cannot save a copy of %q first: %w", w.Paths.Typed(paths[i]), err)
		}
	}
	lists.InParallel(len(paths), keep)
	var copies []journal.Copy
	for i, version := range versions {
		if version.Exists() {
			copies = append(copies, journal.Copy{
				Time: time.Now(), Path: paths[i], Version: version, Writer: w.Writer, Reason: reason, Discarded: true,
			})
		}
	}
	if err := cmp.Or(errs...); err != nil || len(copies) == 0 {
		return versions, err
	}
	err := w.Journal.AddCopies(copies...)
	for i, version := range versions {
		if version.Exists() && !w.Store.Renew(version) { // a prune removed the snapshot before the copy was listed
			keep(i)
		}
	}
	if err == nil {
		err = w.Store.Sync(lists.Filter(versions, snapshot.Version.Exists))
	}
	if err != nil {
		err = fmt.Errorf("cannot save a copy of %q first: %w", w.Paths.Typed(copies[0].Path), err)
	}
	return versions, cmp.Or(err, cmp.Or(errs...))
}
