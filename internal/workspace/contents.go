package workspace

import (
	"context"

	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/snapshot"
)

// FileAt returns a path's content in a commit, as it would be checked out.
func (w *Workspace) FileAt(ctx context.Context, commit, path string) (snapshot.File, error) {
	blobs, err := w.Repo.BlobsAt(ctx, commit, []string{path})
	if err != nil {
		return snapshot.File{}, err
	}
	return w.CheckedOut(ctx, path, blobs[path])
}

// CheckedOut returns a blob as it would be checked out at path.
func (w *Workspace) CheckedOut(ctx context.Context, path string, blob git.Blob) (snapshot.File, error) {
	if !blob.Exists() || blob.Mode == git.ModeSubmodule {
		return snapshot.File{}, nil
	}
	// A hit needs no git call, and means that these very bytes were once on disk.
	if file, err := w.Store.Get(snapshot.OfBlob(blob)); err == nil && !file.Oversized() {
		return file, nil
	}
	content, err := w.Repo.CheckedOut(ctx, path, blob)
	return snapshot.NewFile(content, blob.Mode), err
}
