package undo

import (
	"context"
	"math"
	"time"

	"github.com/cotenant/cotenant/internal/content/lines"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
)

// A SavedFile is a file as it was at some time.
type SavedFile struct {
	snapshot.File
	Time time.Time
}

// Restore puts a copy back, after saving what it replaces.
// With merging, only what was uncommitted in the copy comes back.
func Restore(ctx context.Context, w *workspace.Workspace, path string, saved SavedFile, merging bool) error {
	b, err := begin(ctx, w, journal.Restore)
	if err != nil {
		return err
	}
	defer b.end()
	if err := b.hold(ctx, []string{path}); err != nil {
		return err
	}
	now, err := landing.Read(w, path)
	if err != nil {
		return err
	}
	if merging && now.Exists() {
		err = b.addMerged(ctx, newPast(ctx, w, path), path, saved, now)
	} else {
		b.add(path, now, saved.File)
	}
	if err != nil {
		return err
	}
	for _, edit := range b.draft.Edits() {
		if w.Config.Files.Ledgers.Match(path) && lines.FirstLost(now.Content, edit.After.Content) > 0 {
			w.Console.Warn(
				"%s is a ledger, and this copy lacks some of its entries; restoring it again brings them back",
				w.Paths.Shown(path))
		}
	}
	return b.apply(ctx, false, nil)
}

// addMerged brings back what was uncommitted in a copy, each line as its writer's.
func (b *batch) addMerged(ctx context.Context, past *past, path string, saved SavedFile, now snapshot.File) error {
	base, err := past.committedUnder(ctx, path, saved)
	if err != nil {
		return err
	}
	onto := func(file snapshot.File) (snapshot.File, error) {
		if !now.Exists() {
			return file, nil
		}
		return landing.Change{Path: path, Base: base, Wanted: file}.Onto(ctx, b.w, now)
	}
	merged, err := onto(saved.File)
	if landing.Collided(err) != nil {
		return failure.New(failure.Conflict,
			"%s has changed since that copy, in the same place; nothing was changed", b.w.Paths.Shown(path)).
			Show(lines.Unified("committed", "on disk now", base.Content, now.Content, failure.LongestDiff)).
			Show(lines.Unified("committed", "the copy", base.Content, saved.Content, failure.LongestDiff)).
			AskThePerson().Fix("make the change again by hand; without --merge, the copy replaces the whole file")
	}
	if err != nil || merged.Version == now.Version {
		return err
	}
	event := b.event(path)
	event.Parts = partsOf(b.w, path, saved, versions{base, now, merged}, onto)
	b.draft.Replace(now, merged, event)
	return nil
}

// A past knows what HEAD has held of some paths. It asks git once for each commit.
type past struct {
	w     *workspace.Workspace
	paths []string
	moves git.HeadMoves
	blobs map[string]map[string]git.Blob
}

func newPast(ctx context.Context, w *workspace.Workspace, paths ...string) *past {
	return &past{w, paths, w.Repo.HeadMoves(ctx), map[string]map[string]git.Blob{}}
}

func (p *past) fileAt(ctx context.Context, commit, path string) (snapshot.File, error) {
	if p.blobs[commit] == nil {
		blobs, err := p.w.Repo.BlobsAt(ctx, commit, p.paths)
		if err != nil {
			return snapshot.File{}, err
		}
		p.blobs[commit] = blobs
	}
	return p.w.CheckedOut(ctx, path, p.blobs[commit][path])
}

// committedUnder returns what HEAD had when a copy was made.
// Of several possible contents, it picks the one most like the copy.
func (p *past) committedUnder(ctx context.Context, path string, saved SavedFile) (base snapshot.File, err error) {
	heads := p.moves.At(saved.Time)
	if len(heads) == 0 {
		head, _ := p.w.Repo.Head(ctx) // "" before the first commit
		heads = []string{head}
	}
	least := math.MaxInt
	for _, head := range heads {
		file, err := p.fileAt(ctx, head, path)
		if err != nil {
			return base, err
		}
		distance := 0
		for _, h := range lines.Diff(lines.Split(file.Content), lines.Split(saved.Content)) {
			distance += h.OldEnd - h.OldStart + h.NewEnd - h.NewStart
		}
		if distance < least {
			base, least = file, distance
		}
	}
	return base, nil
}
