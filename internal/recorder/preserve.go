package recorder

import (
	"fmt"
	"time"

	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// Preserve durably keeps content that is about to be destroyed, and returns the version to restore.
func Preserve(w *workspace.Workspace, path string, file snapshot.File, reason string) (snapshot.Version, error) {
	if !file.Exists() {
		return file.Version, nil
	}
	keep := func() (snapshot.Version, error) {
		if file.Oversized() {
			return w.Store.KeepLarge(w.Repo.Abs(path))
		}
		return file.Version, w.Store.Keep(file)
	}
	version, err := keep()
	if err == nil {
		err = w.Journal.AddCopy(journal.Copy{Time: time.Now(), Path: path, Version: version, Writer: w.Writer, Reason: reason, Discarded: true})
	}
	if err == nil && !w.Store.Renew(version) { // a prune took it before it was listed
		_, err = keep()
	}
	if err != nil {
		return version, fmt.Errorf("cannot save a copy of %q first: %w", w.Paths.Typed(path), err)
	}
	return version, nil
}

// PreserveOnDisk is Preserve for whatever is at each path now.
func PreserveOnDisk(w *workspace.Workspace, paths []string, reason string) error {
	for _, path := range paths {
		file, err := snapshot.Read(w.Repo.Abs(path))
		if err == nil {
			_, err = Preserve(w, path, file, reason)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
