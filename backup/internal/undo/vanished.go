package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/store/snapshot"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/writer"
)

// VanishedOptions chooses the vanished work to bring back.
type VanishedOptions struct {
	Paths  []string // from the root of the tree; none is all of it
	DryRun bool
	// Rewritten also brings back the lines that seem to have been changed or removed on purpose.
	Rewritten bool
}

// RestoreVanished brings back the changes that left the disk unasked, and keeps what has been written since.
// What it cannot bring back is among the result's gaps. It returns the losses that are not changes, and leaves them.
func RestoreVanished(
	ctx context.Context, w *workspace.Workspace, options VanishedOptions,
) (result *Result, others []vanished.Loss, err error) {
	b, err := begin(ctx, w, journal.Restore)
	if err != nil {
		return nil, nil, err
	}
	defer b.end()
	losses, err := vanished.FindAll(ctx, w)
	if err != nil {
		return nil, nil, err
	}
	named, byPath := git.NewPathSet(options.Paths), map[string][]vanished.Loss{}
	var paths, doubtful, rewritten, unnamed []string
	for _, loss := range losses {
		isNamed := named.Covers(loss.Path) || named.Covers(loss.Now)
		switch {
		case len(options.Paths) > 0 && !isNamed:
			if !loss.Rewritten {
				unnamed = append(unnamed, loss.Now)
			}
		case loss.Rewritten && !options.Rewritten:
			rewritten = append(rewritten, loss.Now)
		case loss.Kind != vanished.Change:
			others = append(others, loss)
		case loss.Superseded:
			b.gap("%s: another version was staged; this saves the file, and puts that version back: %s %s",
				w.Paths.Typed(loss.Now), w.Paths.Offer("backup restore", loss.Path), text.Short(loss.Version.ID))
		case loss.Doubtful && !isNamed:
			doubtful = append(doubtful, loss.Now)
		default:
			paths, byPath[loss.Now] = append(paths, loss.Now), append(byPath[loss.Now], loss)
		}
	}
	paths = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(file string) bool {
		_, err := landing.Read(w, file)
		denied := errors.Is(err, fs.ErrPermission) // which must not keep the other files away
		if denied {
			b.gap("%s: it cannot be read; mend its permissions, and run this again", w.Paths.Typed(file))
		}
		return denied
	})
	if err := b.hold(ctx, paths); err != nil {
		return nil, nil, err
	}
	var comebacks []comeback
	for _, file := range paths {
		comeback, err := b.planComeback(ctx, file, byPath[file])
		if err != nil {
			return nil, nil, err
		}
		comebacks = append(comebacks, comeback)
		if len(comeback.complete) < len(byPath[file]) { // it has been named already
			rewritten = slices.DeleteFunc(rewritten, func(other string) bool { return other == file })
		}
	}
	restored := b.addComebacks(comebacks)
	for _, file := range doubtful {
		b.gap("%s: it had been deleted, perhaps by accident; to delete it again: %s",
			w.Paths.Typed(file), w.Paths.Offer("backup restore --vanished", file))
	}
	b.describeRewritten(lists.Distinct(rewritten), options.Paths)
	if err = b.apply(ctx, options.DryRun, nil); err == nil && !options.DryRun {
		w.Console.WarnIfUnjournalled(vanished.NoteRestored(w, restored))
	}
	if w.Writer == writer.Person { // an agent is not to give up the work of others
		b.offerDismissal(options, len(losses) > 0, lists.Distinct(unnamed))
	}
	return &b.result, others, err
}

// describeRewritten names the files whose lines only the caller can tell from lost ones.
// A week's corrections touch many files, so they share one gap. asked holds the paths that the caller gave.
func (b *batch) describeRewritten(files, asked []string) {
	switch {
	case len(files) == 0:
		return
	case len(files) == 1:
		asked = files
	case len(asked) == 0:
		asked = []string{"."}
	}
	b.gap("%s: some lines were changed or removed, perhaps on purpose; this shows them, and without --dry-run brings them back: %s",
		text.Some(b.w.Paths.AllTyped(files), len(files)), b.w.Paths.Offer("backup restore --vanished --rewritten --dry-run", asked...))
}

// offerDismissal says how to give up the losses that were meant. unnamed lists those that the options left out.
func (b *batch) offerDismissal(options VanishedOptions, anyLoss bool, unnamed []string) {
	paths := b.w.Paths
	dismiss := paths.Offer("backup dismiss", ".")
	if len(unnamed) > 0 && !options.DryRun {
		b.result.Notes = append(b.result.Notes, fmt.Sprintf("work has also left %s; if all of that was meant: %s",
			text.Some(paths.AllTyped(unnamed), 5), dismiss))
	} else if anyLoss && options.DryRun && len(options.Paths) == 0 {
		b.result.Notes = append(b.result.Notes,
			"to bring back only some files, name them after --vanished; to give up the rest then: "+dismiss)
	}
}

// A comeback is what a restore makes of one file.
type comeback struct {
	path        string
	now, merged snapshot.File
	parts       []journal.Event
	complete    []vanished.Loss // the losses that merged holds whole
}

// planComeback brings a file's losses back, the latest first, as each earlier one may be a part of a later one.
func (b *batch) planComeback(ctx context.Context, path string, losses []vanished.Loss) (comeback, error) {
	w := b.w
	now, err := landing.Read(w, path)
	c := comeback{path: path, now: now, merged: now}
	if err != nil {
		b.gap("%s: %v", w.Paths.Typed(path), err)
		return c, nil
	}
	for _, loss := range slices.Backward(losses) {
		base, baseErr := w.Store.Get(loss.Base)
		version, versionErr := w.Store.Get(loss.Version)
		if loss.Uncopied || baseErr != nil || versionErr != nil {
			b.gap("%s: no copy holds all of the work that left it; to see what there is: %s",
				w.Paths.Typed(path), w.Paths.Offer("backup list", loss.Path))
		}
		if baseErr != nil || versionErr != nil || loss.Base == loss.Version {
			continue
		}
		before := c.merged
		after, complete, err := landing.Change{Path: path, Base: base, Wanted: version}.Reapply(ctx, w, before)
		if err != nil {
			return c, err
		}
		if !complete {
			b.describeCollision(loss)
		} else if !loss.Uncopied {
			c.complete = append(c.complete, loss)
		}
		if after.Version != before.Version {
			c.merged, c.parts = after, append(c.parts, b.partsOfLoss(ctx, loss, version, versions{base, before, after})...)
			if len(losses) > 1 {
				w.Snapshot(path, after)
			}
		}
	}
	return c, nil
}

func (b *batch) describeCollision(loss vanished.Loss) {
	paths := b.w.Paths
	if !loss.Version.Exists() {
		b.gap("%s: it had been deleted or renamed, and has changed since, so it stays", paths.Typed(loss.Now))
		return
	}
	b.gap("%s: it has changed since, in the same place; this saves it, and puts the whole of the older file back: "+
		"cotenant backup restore %s %s", paths.Typed(loss.Now), paths.Arguments(loss.Path), text.Short(loss.Version.ID))
}

// partsOfLoss returns the events that give one loss's lines back to their writers.
func (b *batch) partsOfLoss(ctx context.Context, loss vanished.Loss, saved snapshot.File, v versions) []journal.Event {
	onto := func(file snapshot.File) (snapshot.File, error) {
		merged, _, err := landing.Change{Path: loss.Now, Base: v.base, Wanted: file}.Reapply(ctx, b.w, v.now)
		return merged, err
	}
	parts := partsOf(b.w, loss.Path, SavedFile{saved, loss.Seen}, v, onto)
	if len(parts) == 0 {
		parts = []journal.Event{{Kind: journal.Restore, Before: v.now.Version, After: v.merged.Version}}
	}
	// The history may have been shortened since the loss was found.
	if len(parts) == 1 && len(parts[0].Writers()) == 0 && len(loss.Writers) == 1 {
		parts[0].Writer = loss.Writers[0]
	}
	return parts
}

// addComebacks plans the files that have a place to go, and returns the losses that this makes good.
// They come in the order of their paths.
func (b *batch) addComebacks(comebacks []comeback) (restored []vanished.Loss) {
	leaving, arriving := git.PathSet{}, git.PathSet{}
	for _, c := range comebacks {
		leaving[c.path] = c.now.Exists() && !c.merged.Exists()
	}
	for _, c := range comebacks {
		if c.merged.Version == c.now.Version {
			restored = append(restored, c.complete...)
			continue
		}
		isDirectory := disk.IsDir(b.w.Repo.Abs(c.path)) && !b.empties(c.path, leaving)
		if isDirectory || arriving.Covers(path.Dir(c.path)) || landing.CheckParents(b.w, c.path, leaving) != nil {
			b.gap("%s: something else has taken its place, or its directory's; move that aside, and run this again",
				b.w.Paths.Typed(c.path))
			continue
		}
		event := b.event(c.path)
		event.Parts, arriving[c.path] = c.parts, c.merged.Exists()
		b.draft.Replace(c.now, c.merged, event)
		restored = append(restored, c.complete...)
		if !c.merged.Exists() {
			b.result.Deleted = append(b.result.Deleted, c.path)
		}
	}
	return restored
}
