package undo

import (
	"context"
	"fmt"
	"time"

	"github.com/cotenant/cotenant/internal/failure"
	"github.com/cotenant/cotenant/internal/git"
	"github.com/cotenant/cotenant/internal/journal"
	"github.com/cotenant/cotenant/internal/lines"
	"github.com/cotenant/cotenant/internal/ownership"
	"github.com/cotenant/cotenant/internal/snapshot"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A Copy is a file as it was at some time.
type Copy struct {
	snapshot.File
	Time time.Time
}

// Restore puts a file back, after saving what it replaces. With merge, only what was uncommitted in the copy comes back.
func Restore(ctx context.Context, w *workspace.Workspace, path string, saved Copy, merge bool) error {
	b, err := begin(ctx, w, journal.Restore)
	if err != nil {
		return err
	}
	defer b.end()
	if err := b.hold(ctx, []string{path}); err != nil {
		return err
	}
	now, err := b.Read(path)
	if err != nil {
		return err
	}
	file := saved.File
	if merge && now.Exists() && now.ID != saved.ID {
		if file, err = b.mergeCopy(ctx, path, saved, now); err != nil {
			return err
		}
		b.likely = file.ID != saved.ID // the copy may have held other writers' lines too
	}
	if w.Config.Files.Ledgers.Match(path) && lines.FirstLost(now.Content, file.Content) > 0 {
		w.Warn("%s is a ledger, and this copy lacks some of its entries; restoring it again brings them back", w.Shown(path))
	}
	b.add(path, now, ownership.Rendering{File: file})
	return b.apply(ctx, false, nil)
}

func (b *batch) mergeCopy(ctx context.Context, path string, saved Copy, now snapshot.File) (snapshot.File, error) {
	then, _ := b.Repo.Resolve(ctx, fmt.Sprintf("HEAD@{%s}", saved.Time.UTC().Format("2006-01-02 15:04:05 -0700")))
	if then == "" { // there is no reflog
		then, _ = b.Repo.Head(ctx)
	}
	base, err := b.FileAt(ctx, then, path)
	if err != nil || base.ID == now.ID {
		return saved.File, err
	}
	merged, clean, err := b.Merge(ctx, path, base.Content, now.Content, saved.Content)
	if err != nil {
		return snapshot.File{}, err
	}
	if !clean || now.Oversized() || now.Mode == git.ModeSymlink || saved.Mode == git.ModeSymlink {
		return snapshot.File{}, failure.New(failure.Conflict, "%s has changed since that copy, in the same place; nothing was changed", b.Shown(path)).
			Show(lines.Unified("committed", "on disk now", base.Content, now.Content, 30)).
			Show(lines.Unified("committed", "the copy", base.Content, saved.Content, 30)).
			AskThePerson().Fix("make the change again by hand; without --merge, the copy replaces the whole file")
	}
	return snapshot.NewFile(merged, now.Mode), nil
}
