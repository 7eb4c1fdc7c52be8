package workspace

import (
	"context"
	"iter"
	"slices"

	"github.com/cotenant/cotenant/internal/content/merge"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/workspace/config"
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
	// A stored snapshot saves a git call, and needs no conversion, because these very bytes were once on disk.
	if version := snapshot.OfBlob(blob); w.Store.Has(version) {
		if file, err := w.Store.Get(version); err == nil {
			return file, nil
		}
	}
	content, err := w.Repo.CheckedOut(ctx, path, blob)
	return snapshot.NewFile(content, blob.Mode), err
}

// RecentContents yields what a file holds on disk, and then what it lately held, newest first.
func (w *Workspace) RecentContents(path string) iter.Seq[[]byte] {
	const mostEvents = 100
	return func(yield func([]byte) bool) {
		if file, err := snapshot.Read(w.Repo.Named(path)); err == nil && !yield(file.Content) {
			return
		}
		history := w.Journal.History(path)
		for _, event := range slices.Backward(history[max(0, len(history)-mostEvents):]) {
			if file, err := w.Store.Get(event.Before); err == nil && event.HasContent() && !yield(file.Content) {
				return
			}
		}
	}
}

// Merges returns the rules by which this tree's files merge.
func (w *Workspace) Merges() merge.Rules {
	return merge.Rules{Repo: w.Repo, KindOf: w.mergeKind, Counters: w.Journal}
}

func (w *Workspace) mergeKind(path string) merge.Kind {
	switch w.Config.KindOf(path) {
	case config.Ledger:
		return merge.Ledger
	case config.Changelog:
		return merge.Changelog
	case config.Manifest:
		return merge.Manifest
	default:
		return merge.Text
	}
}

// ConvertsBack reports whether git would store a blob's checked-out content as that same blob.
func (w *Workspace) ConvertsBack(ctx context.Context, path string, blob git.Blob) bool {
	file, err := w.CheckedOut(ctx, path, blob)
	if err != nil || file.ID != blob.ID { // git has converted the content, and so can convert it back
		return true
	}
	id, err := w.Repo.Hash(ctx, path, file.Content)
	return err != nil || id == blob.ID
}
