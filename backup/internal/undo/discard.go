package undo

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cotenant/cotenant/internal/owners/attribution"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/weave"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/tree/adoption"
	"github.com/cotenant/cotenant/internal/tree/branches"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/tree/rules"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// DiscardOptions says whose changes to take back, and where.
type DiscardOptions struct {
	Paths  []string // as typed
	Take   bool     // everybody's
	Likely bool     // the caller's likely ones too, even where no path names them
	DryRun bool
}

// Discard takes back the caller's uncommitted changes under some paths, after a snapshot.
func Discard(ctx context.Context, request console.Request, options DiscardOptions) (*Result, error) {
	take, dryRun := options.Take, options.DryRun
	if len(options.Paths) == 0 && request.For == "" {
		return nil, failure.New(failure.Usage, "name the files whose changes are to go").
			Fix("for example: cotenant discard notes.txt")
	}
	w, paths, err := landing.OpenPaths(ctx, request, options.Paths)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	b, err := begin(ctx, w, journal.Discard)
	if err != nil {
		return nil, err
	}
	defer b.end()
	b.takesAll = take
	if err := w.CheckNotNested(ctx, paths...); err != nil {
		return nil, err
	}
	status, err := w.Repo.Status(ctx, git.StatusOptions{Paths: paths})
	if err != nil {
		return nil, err
	}
	stack := w.Journal.StackOf(w.Writer)
	erased, err := attribution.InspectErased(ctx, w, status, paths, attribution.Anybody)
	if err != nil {
		return nil, err
	}
	status = attribution.WithFiles(status, erased)
	mustExist := func(path string) bool { return !stack.Touches(path) }
	if err := w.CheckExist(status, lists.Filter(paths, mustExist)); err != nil {
		return nil, err
	}
	if status, err = branches.Overlay(ctx, w, status, paths); err != nil {
		return nil, err
	}
	if err := b.hold(ctx, git.Paths(status.Entries)); err != nil {
		return nil, err
	}
	files, err := attribution.Inspect(ctx, w, status.Entries)
	if err == nil && !take {
		files, err = b.withoutOthersRenames(ctx, files)
	}
	if err != nil {
		return nil, err
	}
	var claims []journal.Event
	names := attribution.NewNames(ctx, w, paths)
	if options.Likely && !take {
		if claims, err = adoption.Disputed(w.Writer).Assume(ctx, w, files, names); err != nil {
			return nil, err
		}
	}
	if err := b.checkBranch(ctx, status.Head, files, take); err != nil {
		return nil, err
	}
	var left []string
	operation := w.Repo.Operation(ctx)
	for _, file := range files {
		if file.Submodule {
			b.gap("%s: a repository of its own; discard inside it", w.Paths.Typed(file.Path))
			continue
		}
		merged := operation != "" && !file.Untracked && file.Staged != '.'
		if merged && !take && !b.stagedByName(file) {
			if err := b.discardBesideMerge(ctx, file, operation); err != nil {
				return nil, err
			}
			continue
		} else if merged {
			b.gap("the %s stays in progress, without the changes to %s", operation, w.Paths.Typed(file.Path))
		}
		b.inDoubt[file.Path] = file.InDoubtFor(w.Writer)
		takesLikely := names.Undoes(file.Path, b.inDoubt[file.Path], options.Likely)
		rest, err := b.discardFile(ctx, file, take, takesLikely, dryRun)
		if err != nil {
			return nil, err
		}
		if from := file.OldPath(); from != "" && !rest && !git.NewPathSet(paths).Covers(from) {
			b.gap("%s, which was renamed to %s, stays deleted unless it is named too",
				w.Paths.Typed(from), w.Paths.Typed(file.Path))
		}
		if rest && len(file.Steps) > 0 {
			left = append(left, file.Path)
		}
		if others := file.Credit().Besides(w.Writer); rest && others != "" {
			b.gap("%s: changes by %s stay", w.Paths.Typed(file.Path), others)
		}
	}
	b.mentionLikely("discard --likely", paths)
	if b.isEmpty() && len(left) > len(b.onlyLikely) {
		w.Console.Note("none of these changes is known to be yours; "+
			"to discard everybody's, after a snapshot: cotenant discard --take %s", w.Paths.Arguments(left...))
	}
	if !dryRun && len(claims) > 0 { // or the discard would look like a change to somebody else's lines
		recorder.Record(ctx, w, claims...)
	}
	err = b.apply(ctx, dryRun, nil)
	if err == nil && take && !dryRun {
		b.giveUp(ctx, erased)
	}
	return &b.result, err
}

// giveUp records that the erased work in some files has been discarded too, which changes nothing on disk.
func (b *batch) giveUp(ctx context.Context, erased []*attribution.File) {
	for _, file := range erased {
		event := b.event(file.Path)
		event.Before, event.After = file.Current().Version, file.Current().Version
		recorder.Record(ctx, b.w, event)
		b.w.Console.Note("the work that had been taken out of %s is given up", b.w.Paths.Typed(file.Path))
	}
}

func (b *batch) stagedByName(file *attribution.File) bool {
	staging, _ := b.w.Journal.Stagings().Of(git.Change{Path: file.Path, New: file.Index})
	byName := staging.How == journal.Named || staging.How == journal.Taken
	return byName && !file.Conflicted
}

// discardBesideMerge takes back the caller's own edits to a file that an unfinished merge has changed too.
// The merge's changes must stay, as git would record it as done without them.
func (b *batch) discardBesideMerge(ctx context.Context, file *attribution.File, operation string) error {
	woven, err := file.Weave(ctx)
	if err != nil {
		return err
	}
	rest, err := woven.Discard(rules.OwnLines(ctx, b.w, false))
	var contested *weave.Contested
	inseparable := errors.As(err, &contested) || rest.Sole
	nothingOwn := err == nil && !rest.Found
	if file.Conflicted || inseparable || nothingOwn {
		return failure.New(failure.Refused,
			"%s is part of the %s in progress, which would be recorded without it; nothing was discarded",
			b.w.Paths.Shown(file.Path), operation).
			Fix("to give it up: git %s --abort", operation).
			Fix("to go on without that file's changes: cotenant discard --take %s", b.w.Paths.Arguments(file.Path))
	}
	if err == nil {
		b.takeBack(ctx, file, rest.Rendering)
		b.gap("%s: the %s's changes stay", b.w.Paths.Typed(file.Path), operation)
	}
	return rules.ExplainParting(ctx, b.w, file, err, "discarded")
}

// discardFile reports whether changes remain in the file.
func (b *batch) discardFile(ctx context.Context, file *attribution.File, take, likely, dryRun bool) (bool, error) {
	woven, err := file.WeaveToUndo(ctx)
	if err != nil {
		return false, err
	}
	rest := weave.Part{Sole: true}
	if !take {
		rest, err = b.withoutOwn(ctx, file, woven, likely)
	}
	if err != nil {
		return false, err
	}
	if len(rest.Likely) > 0 {
		b.onlyLikely = append(b.onlyLikely, file.Path)
	}
	onlyStaged := !rest.Found && len(rest.Others)+len(rest.Likely) == 0 && file.Credit().Only(b.w.Writer)
	switch {
	case rest.Sole:
		committed, err := file.Committed(ctx)
		if err != nil {
			return false, err
		}
		if rest.Version != committed.Version { // else its hunks tell later commands which of equal lines went
			rest.Rendering = weave.Rendering{File: committed}
		}
	case onlyStaged:
		rest.File, rest.Sole = file.Current(), true
	case !rest.Found:
		return true, nil
	}
	b.takeBack(ctx, file, rest.Rendering)
	return !rest.Sole, b.unstage(ctx, file, take, rest.Sole, dryRun)
}

// withoutOwn returns a file without the caller's changes, or a refusal.
func (b *batch) withoutOwn(
	ctx context.Context, file *attribution.File, woven *weave.Weave, likely bool,
) (weave.Part, error) {
	rest, err := woven.Discard(rules.OwnLines(ctx, b.w, likely))
	if renamer := woven.Renamer(); renamer != nil && renamer.Writer == b.w.Writer && !rest.Sole {
		// The others' lines would go with the file's new name.
		split := woven.Split(b.w.Writer, likely)
		err = &weave.Contested{Changes: slices.Concat(split.Collisions, split.Others, split.Likely)}
	}
	err = rules.ExplainParting(ctx, b.w, file, err, "discarded")
	if failure.Is(err, failure.Conflict) || failure.Is(err, failure.Corrupt) {
		return rest, failure.From(err).
			Fix("to discard theirs too, after a snapshot: cotenant discard --take %s", b.w.Paths.Arguments(file.Path))
	}
	return rest, err
}

// unstage takes back what is staged too, unless it may be another writer's. whole says that no change stays on disk.
func (b *batch) unstage(ctx context.Context, file *attribution.File, take, whole, dryRun bool) error {
	if file.Staged == '.' {
		return nil
	}
	staging, seen := b.w.Journal.Stagings().Of(git.Change{Path: file.Path, New: file.Index})
	staged, err := b.w.CheckedOut(ctx, file.Path, file.Index)
	if err != nil {
		return err
	}
	written := slices.ContainsFunc(file.Steps, func(step *weave.Step) bool {
		stagedByTheMove := step.From != "" && step.Before.ID == staged.ID // as by git mv, before an edit in the same call
		return step.After.ID == staged.ID || stagedByTheMove
	})
	isOwn := whole && written
	if seen {
		isOwn = b.w.Owns(staging.Writer)
	}
	if !take && !isOwn {
		b.gap("%s: what is staged stays, as it is not known to be yours", b.w.Paths.Typed(file.Path))
		return nil
	}
	if !dryRun && staged.Version != file.Current().Version {
		if _, err := recorder.Preserve(b.w, file.Path, staged, "staged before a discard"); err != nil {
			return err
		}
	}
	b.entries = append(b.entries, git.Change{Path: file.Path, Old: cmp.Or(file.Index, file.Head), New: file.Head})
	return nil
}
