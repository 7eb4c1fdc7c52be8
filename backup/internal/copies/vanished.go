package copies

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cotenant/cotenant/backup/internal/undo"
	"github.com/cotenant/cotenant/internal/owners/recorder"
	"github.com/cotenant/cotenant/internal/owners/safety"
	"github.com/cotenant/cotenant/internal/owners/vanished"
	"github.com/cotenant/cotenant/internal/store/journal"
	"github.com/cotenant/cotenant/internal/system/disk"
	"github.com/cotenant/cotenant/internal/system/failure"
	"github.com/cotenant/cotenant/internal/system/git"
	"github.com/cotenant/cotenant/internal/system/lists"
	"github.com/cotenant/cotenant/internal/system/text"
	"github.com/cotenant/cotenant/internal/tree/landing"
	"github.com/cotenant/cotenant/internal/workspace"
	"github.com/cotenant/cotenant/internal/workspace/console"
)

// RestoreVanished brings back the work that left the disk unasked, at or below some paths or anywhere.
// The options' paths are as typed. If some work stays away, it returns a Conflict and the result, whose gaps name that.
func RestoreVanished(ctx context.Context, request console.Request, options undo.VanishedOptions) (*undo.Result, error) {
	w, paths, err := landing.OpenPaths(ctx, request, options.Paths)
	if err != nil {
		return nil, err
	}
	options.Paths = paths
	safety.CheckAll(ctx, w, ".")
	result, whole, err := undo.RestoreVanished(ctx, w, options)
	if err != nil {
		return nil, err
	}
	var removed []vanished.Loss
	var output []string
	for _, loss := range whole {
		typed, restore := w.Paths.Typed(loss.Path), w.Paths.Offer("backup restore", loss.Path)
		switch {
		case loss.Kind == vanished.Repository:
			result.Gaps = append(result.Gaps, fmt.Sprintf("%s: the repository was removed or damaged; to bring it back: %s", typed, restore))
		case loss.Kind == vanished.Overwritten:
			result.Gaps = append(result.Gaps, fmt.Sprintf(
				"%s: it was overwritten; this saves it, and puts the older file back: %s %s",
				typed, restore, text.Short(loss.Version.ID)))
		case loss.Kind == vanished.Output && len(paths) == 0:
			output = append(output, loss.Path)
		case options.DryRun:
			result.Paths = append(result.Paths, loss.Path)
			result.Diff += text.Name(loss.Path) + ": comes back whole\n"
		default:
			removed = append(removed, loss)
		}
	}
	if err := putRemovedBack(ctx, w, removed, result); err != nil {
		return result, err
	}
	if result.Paths = append([]string{}, lists.Distinct(result.Paths)...); len(paths) == 0 {
		result.Notes = slices.Concat(describeKeptCommits(ctx, w), describeRemovedWorktrees(ctx, w),
			describeEarlierRepository(w), result.Notes)
	}
	if len(output) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf(
			"build output is gone: %s; to bring one back, or a directory of them: %s",
			text.Some(w.Paths.AllTyped(output), 5), w.Paths.Offer("backup restore --vanished", output[0])))
	}
	if len(result.Gaps) == 0 {
		return result, nil
	}
	outcome := "did not come back"
	if options.DryRun {
		outcome = "would not come back"
	}
	return result, failure.New(failure.Conflict, "some vanished work %s", outcome).
		Fix("if a file is right as it is, take it off the list: cotenant backup dismiss PATH")
}

// putRemovedBack streams the safety net's copies into place, and adds each to the result's paths or gaps.
func putRemovedBack(ctx context.Context, w *workspace.Workspace, losses []vanished.Loss, result *undo.Result) error {
	var restored []journal.Copy
	var written []string
	for _, loss := range losses {
		if err := (keeper{w, loss.Path}).bringBack(ctx, loss); err != nil {
			result.Gaps = append(result.Gaps, fmt.Sprintf("%s: %v", w.Paths.Typed(loss.Path), err))
			continue
		}
		result.Paths, restored = append(result.Paths, loss.Path), append(restored, journal.Copy{
			Path: loss.Path, Version: loss.Version,
		})
		if loss.Version.Mode != git.ModeSymlink {
			written = append(written, w.Repo.Abs(loss.Path))
		}
	}
	w.Console.WarnIfUnjournalled(vanished.NotePutBack(w, restored...))
	return syncRestored(written)
}

// bringBack writes a removed file. What stands there is as committed, or has appeared just now, and is saved first.
func (k keeper) bringBack(ctx context.Context, loss vanished.Loss) error {
	file := k.w.Repo.Abs(k.path)
	if disk.IsDir(file) {
		return errors.New("it has become a directory; move that aside, and run this again")
	} else if !disk.Exists(file) {
		return k.create(loss.Version)
	}
	temp, err := k.writeBeside(loss.Version)
	if err != nil {
		return err
	}
	if err = recorder.PreserveOnDisk(ctx, k.w, []string{k.path}, "before a restore"); err == nil {
		err = disk.Rename(temp, file)
	}
	return errors.Join(err, disk.Remove(temp))
}

// describeKeptCommits says how to get back the branches, tags and stashes that lately left, and are still away.
// Most were removed on purpose, and they are no part of any file, so they are neither restored nor a gap.
func describeKeptCommits(ctx context.Context, w *workspace.Workspace) (notes []string) {
	const mostNamed = 5
	log, _ := w.Repo.Git("log", "--walk-reflogs", "-n", "200", "--date=unix", "--format=%H %gd %gs", safety.KeptRef, "--").
		Line(ctx) // it fails if nothing was ever kept
	var ids []string
	refs, popped := map[string]string{}, w.Journal.Popped()
	for line := range strings.Lines(log) {
		var id, ref string
		var second int64
		_, err := fmt.Sscanf(line, "%s "+safety.KeptRef+"@{%d} %s", &id, &second, &ref)
		if err == nil && refs[id] == "" && !popped[id] && time.Since(time.Unix(second, 0)) < journal.LastCopyLifetime {
			ids, refs[id] = append(ids, id), ref
		}
	}
	if len(ids) == 0 {
		return nil
	}
	alone, err := w.Repo.Git(slices.Concat([]string{"rev-list"}, ids, []string{"--not", "--all", "--"})...).Line(ctx)
	ids = lists.Filter(ids, func(id string) bool { return err != nil || strings.Contains(alone, id) })
	for _, id := range ids[:min(len(ids), mostNamed)] {
		what, command := "the branch "+refs[id], text.Quote("branch", refs[id], text.Short(id))
		if tag, isTag := strings.CutPrefix(refs[id], "refs/tags/"); isTag {
			what, command = "the tag "+tag, text.Quote("tag", tag, text.Short(id))
		} else if refs[id] == "refs/stash" {
			what, command = "a stash", text.Quote("stash", "store", text.Short(id))
		}
		notes = append(notes, fmt.Sprintf("%s was removed; unless that was meant: git %s", what, command))
	}
	if len(ids) > mostNamed {
		notes = append(notes, "so were more; to see them all: git reflog "+safety.KeptRef)
	}
	return notes
}

// Dismiss takes the vanished work at or below some paths off the list, and returns the files that had any.
func Dismiss(ctx context.Context, request console.Request, typed []string) ([]string, error) {
	w, paths, err := landing.OpenPaths(ctx, request, typed)
	if err != nil {
		return nil, err
	}
	safety.CheckAll(ctx, w, ".")
	losses, err := vanished.FindAll(ctx, w)
	if err != nil {
		return nil, err
	}
	return vanished.Dismiss(w, losses, git.NewPathSet(paths))
}
